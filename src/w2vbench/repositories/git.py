"""A user's git repository, which is only ever read."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from w2vbench.masking import masked
from w2vbench.messages import InputError, without_control_codes

# git sets these for hooks and for `git rebase --exec`. They would point our own checkouts at the user's index.
VARIABLES_OF_A_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_SHORT_HASH = 10
_ABOUT_REMOTES = re.compile(r"(remote|http|credential|url|protocol)\.|core\.sshcommand")


def short(commit: str) -> str:
    return commit[:_SHORT_HASH]


@dataclass(frozen=True)
class Repository:
    top: Path

    @classmethod
    def holding(cls, folder: Path) -> Self:
        return cls(Path(_git(folder, "rev-parse", "--show-toplevel")))

    @classmethod
    def tracking(cls, folder: Path) -> Self | None:
        """Return the repository that has committed files under this folder, if there is one."""
        with suppress(InputError):
            if (repository := cls.holding(folder)).tracks(folder) and repository.commit("HEAD"):
                return repository
        return None

    def description(self) -> str:
        """Name the current commit by the nearest tag, as in v1.2-3-g0a1b2c3. Without a tag, return nothing."""
        with suppress(InputError):
            return _git(self.top, "describe", "--tags")
        return ""

    def commit(self, ref: str) -> str:
        """Return the full hash of a ref."""
        try:
            return _git(self.top, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        except InputError:
            fetch = (
                "run `git fetch --unshallow`, since this clone is shallow" if self.is_shallow else "fetch it"
            )
            raise InputError(
                f"{self.top} has no commit, branch or tag named {ref!r}; check the spelling, or {fetch}"
            ) from None

    def title(self, commit: str) -> str:
        subject = _git(self.top, "log", "-1", "--no-show-signature", "--format=%s", commit, "--")
        return f"{short(commit)} ({without_control_codes(subject)})"

    def tracks(self, folder: Path) -> bool:
        return bool(_git(folder, "ls-files"))

    def has_file(self, commit: str, path: Path) -> bool:
        return bool(_git(self.top, "ls-tree", commit, "--", str(path)))

    def changes(self) -> list[str]:
        """Return a line for each tracked file that differs from the commit."""
        return _git(self.top, "status", "--porcelain", "--no-renames", "--untracked-files=no").splitlines()

    def has_changes(self) -> bool:
        return bool(self.changes())

    def is_ancestor(self, older: str, newer: str) -> bool:
        """Tell whether it is known to be one. A shallow clone may lack the commits between the two."""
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

    @property
    def is_shallow(self) -> bool:
        return self._own_path("shallow").exists()

    def check_out(self, commit: str, folder: Path) -> None:
        """Check a commit out, whole, in a repository that borrows our objects.

        A worktree would leave a trace in the user's .git after a kill, and a clone cannot borrow from a shallow one.
        """
        self._lend_objects(folder)
        settings = self._remote_settings()
        try:
            _git(folder, "checkout", "--detach", commit, settings=settings)
            if (folder / ".gitmodules").exists():
                _git(folder, "submodule", "init", settings=settings)
                shared = [one for one in settings if not one[0].startswith("remote.")]  # each has its own
                _git(folder, "submodule", "update", "--init", "--recursive", settings=shared)
            if missing := [line for line in Repository(folder).changes() if "D" in line.split()[0]]:
                raise InputError(f"{missing[0].split(maxsplit=1)[1]} is missing")  # git may exit with 0
        except InputError as error:
            raise InputError(
                f"cannot check out all of commit {short(commit)} of {self.top}: {masked(str(error))}\n"
                "A partial clone or a submodule needs its remote; check that it can be reached, or use a full clone"
            ) from None

    def lend_history(self, copy: Path) -> None:
        """Make a copy of some of the working files a repository at the current commit, with the same changes."""
        self._lend_objects(copy)
        _git(copy, "update-ref", "--no-deref", "HEAD", self.commit("HEAD"))
        _git(copy, "read-tree", "HEAD")
        missing = (path.relative_to(copy) for path in listed_files(copy, "--deleted"))
        not_copied = [path for path in missing if os.path.lexists(self.top / path)]
        _git(
            copy, "update-index", "--skip-worktree", "-z", "--stdin", feed=b"\0".join(map(bytes, not_copied))
        )

    def _lend_objects(self, folder: Path) -> None:
        hashes = _git(self.top, "rev-parse", "--show-object-format")
        _git(self.top, "init", f"--object-format={hashes}", str(folder))
        (folder / ".git/objects/info/alternates").write_bytes(bytes(self._own_path("objects")) + b"\n")
        if self.is_shallow:
            shutil.copyfile(self._own_path("shallow"), folder / ".git/shallow")
        tags = _git(self.top, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
        if tags:  # a build may take its version from them
            (folder / ".git/packed-refs").write_bytes(os.fsencode(tags) + b"\n")

    def _own_path(self, name: str) -> Path:
        return self.top / _git(self.top, "rev-parse", "--git-path", name)

    def _remote_settings(self) -> list[tuple[str, str]]:
        """Return the settings with which a checkout fetches a partial clone's files, and finds its submodules."""
        entries = _git(self.top, "config", "--local", "--includes", "--list", "-z").split("\0")
        pairs = [(key, value) for key, _, value in (entry.partition("\n") for entry in entries)]
        settings = [(key, value) for key, value in pairs if _ABOUT_REMOTES.match(key)]
        settings += [
            (f"remote.{name}.promisor", "true") for key, name in pairs if key == "extensions.partialclone"
        ]
        urls = {key: value for key, value in settings if re.fullmatch(r"remote\..+\.url", key)}
        origin = urls.get("remote.origin.url") or next(iter(urls.values()), str(self.top))
        settings.append(("remote.origin.url", origin))  # a relative submodule URL starts from there
        is_ruled = re.search(r"(?m)^protocol\.(file\.)?allow=", _git(self.top, "config", "--list"))
        if origin.startswith(("/", "file://")) and not is_ruled:  # its submodules are on this disk too
            settings.append(("protocol.file.allow", "always"))
        return settings


def listed_files(folder: Path, *flags: str) -> list[Path]:
    """Return what `git ls-files` lists under a folder, which is nothing outside a repository."""
    try:
        return [folder / name for name in _git(folder, "ls-files", "-z", *flags).split("\0") if name]
    except InputError:
        return []


def _git(
    folder: Path, *words: str, settings: Sequence[tuple[str, str]] = (), feed: bytes | None = None
) -> str:
    environment = {name: value for name, value in os.environ.items() if name not in VARIABLES_OF_A_REPOSITORY}
    # Through the environment, since they may hold a token, which no file or list of processes must show.
    for number, (key, value) in enumerate(settings, int(environment.get("GIT_CONFIG_COUNT") or 0)):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        environment["GIT_CONFIG_COUNT"] = str(number + 1)
    command = ["git", "--no-optional-locks", "-C", str(folder), *words]  # or `status` would rewrite the index
    try:
        done = subprocess.run(command, input=feed, capture_output=True, env=environment, check=False)
    except FileNotFoundError:
        raise InputError("git is not installed; install it to compare commits") from None
    if done.returncode:
        raise InputError(f"git {words[0]} failed in {folder}: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout).strip()
