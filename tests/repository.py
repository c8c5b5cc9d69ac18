"""A real git repository, made for a test."""

import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Repository:
    folder: Path

    @classmethod
    def new(cls, folder, branch="main"):
        folder.mkdir()
        cls(folder).git("init", "--initial-branch", branch)
        return cls(folder)

    def git(self, *words):
        author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        return subprocess.check_output(["git", *author, *map(str, words)], cwd=self.folder, text=True).strip()

    def commit(self, files):
        for name, text in files.items():
            (self.folder / name).write_text(text)
        self.git("add", "--all")
        self.git("commit", "--message", "Change")
