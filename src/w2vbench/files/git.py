"""A user's git repository, which is only ever read."""

import os
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from w2vbench.messages import InputError, without_control_codes

# git sets these for hooks and for `git rebase --exec`. They would point our own checkouts at the user's index.
VARIABLES_OF_A_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_SHORT_HASH = 10


def short(commit: str) -> str:
    return commit[:_SHORT_HASH]


@dataclass(frozen=True)
class Repository:
    top: Path

    @classmethod
    def holding(cls, folder: Path) -> Self:
        return cls(Path(_git(folder, "rev-parse", "--show-toplevel")))

    def commit(self, ref: str) -> str:
        """Return the full hash of a ref."""
        try:
            return _git(self.top, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        except InputError:
            raise InputError(
                f"{self.top} has no commit, branch or tag named {ref!r}; check the spelling, or fetch it"
            ) from None

    def title(self, commit: str) -> str:
        subject = _git(self.top, "log", "-1", "--no-show-signature", "--format=%s", commit, "--")
        return f"{short(commit)} ({without_control_codes(subject)})"

    def tracks(self, folder: Path) -> bool:
        return bool(_git(folder, "ls-files"))

    def has_file(self, commit: str, path: Path) -> bool:
        return bool(_git(self.top, "ls-tree", commit, "--", str(path)))

    def has_changes(self) -> bool:
        return bool(_git(self.top, "status", "--porcelain", "--untracked-files=no"))

    def is_ancestor(self, older: str, newer: str) -> bool:
        return not self.commits(older, [newer])

    def commits(self, newest: str, without: Iterable[str]) -> list[str]:
        """Return the commits that lead to `newest` but to none of the others, parents first."""
        return _git(
            self.top, "rev-list", "--topo-order", "--reverse", newest, "--not", *without, "--"
        ).split()

    def best_splits(self, bad: str, good: Iterable[str]) -> list[str]:
        """Return the commits that `git bisect` could try next, the most informative first."""
        lines = _git(self.top, "rev-list", "--bisect-all", bad, "--not", *good, "--").splitlines()
        return [commit for line in lines if (commit := line.split()[0]) != bad]

    def before(self, commits: list[str]) -> str | None:
        """Return the commit that these build on: the first that is not among them, by first parents from the last."""
        line = _git(
            self.top, "rev-list", "--first-parent", f"--max-count={len(commits) + 1}", commits[-1], "--"
        )
        return next((commit for commit in line.split() if commit not in commits), None)

    def check_out(self, commit: str, folder: Path) -> None:
        """Check a commit out in a shared clone. A worktree would leave a trace in the user's .git after a kill."""
        _git(self.top, "clone", "--shared", "--no-checkout", "--origin=origin", ".", str(folder))
        _git(folder, "fetch", "--update-shallow", "origin", commit)  # a shallow repository lends nothing
        _git(folder, "checkout", "--detach", commit)
        _git(folder, "submodule", "update", "--init", "--recursive")


def listed_files(folder: Path, *flags: str) -> list[Path]:
    """Return what `git ls-files` lists under a folder, which is nothing outside a repository."""
    try:
        return [folder / name for name in _git(folder, "ls-files", "-z", *flags).split("\0") if name]
    except InputError:
        return []


def _git(folder: Path, *words: str) -> str:
    environment = {name: value for name, value in os.environ.items() if name not in VARIABLES_OF_A_REPOSITORY}
    command = ["git", "--no-optional-locks", "-C", str(folder), *words]  # or `status` would rewrite the index
    try:
        done = subprocess.run(command, capture_output=True, env=environment, check=False)
    except FileNotFoundError:
        raise InputError("git is not installed; install it to compare commits") from None
    if done.returncode:
        raise InputError(f"git {words[0]} failed in {folder}: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout).strip()
