"""The suite in an environment of its own, used from a folder far from the checkout."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.user import CHECKOUT, QUICK, User


def call(*words, cwd=None, **environment):
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("PYTEST_", "PYTHON"))
    }
    return subprocess.run(
        list(map(str, words)), cwd=cwd, env=inherited | environment, capture_output=True, text=True
    )


def succeed(*words, **options):
    done = call(*words, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_of_checkout(target):
    """With changes that are not committed yet."""
    litter = shutil.ignore_patterns(".git", ".venv", ".tox", ".*_cache", "__pycache__", "dist", "persistent")
    return shutil.copytree(CHECKOUT, target, ignore=litter)


@dataclass
class Installed:
    environment: Path

    @classmethod
    def from_requirement(cls, requirement, folder):
        succeed(sys.executable, "-m", "venv", "--without-pip", folder)
        pip = ("-m", "uv", "pip", "install", "--python", folder / "bin/python", "--system-certs")
        succeed(sys.executable, *pip, "--constraint", CHECKOUT / "constraints.txt", requirement)
        return cls(folder)

    def run(self, folder, *flags):
        return succeed(self.environment / "bin/w2vbench", "run", *QUICK, *flags, cwd=folder)

    def check_that_gensim_runs(self, folder):
        output = self.run(folder, "-m", "not dl4j")
        assert (folder / "persistent/report.html").stat().st_size > 1_000_000
        assert "\nnot run: originalc, tensorflow, spark, " in output
        assert User(folder).records()["gensim"]["rounds"][0]["quality"]["heldout"] > 0.7
