"""The TOML file or source folder behind a side, as it is now or as it was at a git commit."""

import hashlib
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from w2vbench.files.cache import cached_in_place
from w2vbench.files.writing import slug
from w2vbench.frameworks.registry import BY_NAME
from w2vbench.messages import InputError, Progress
from w2vbench.repositories.git import Repository, short


@dataclass(frozen=True)
class Source:
    """A side's source, `mine.toml` or `gensim@./checkout`, either of which may end in `@REF`."""

    framework: str | None  # None for a TOML file
    given_path: str
    ref: str | None = None

    @classmethod
    def of(cls, side: str) -> Self | None:
        """Parse a side. Return None if it names neither a file nor a folder, as `gensim@4.3.3` does."""
        name, _, spec = side.partition("@")
        framework = name if name in BY_NAME else None
        text, exists = (spec, os.path.isdir) if framework else (side, os.path.isfile)
        parts = text.split("@")
        for count in range(len(parts), 0, -1):  # a path may have an @ in it, and so may a ref
            source = cls(framework, "@".join(parts[:count]), "@".join(parts[count:]) or None)
            if source.given_path not in ("", framework) and exists(source.path):
                return source
        return None

    def __str__(self) -> str:
        return "@".join(filter(None, [self.framework, self.given_path, self.ref]))

    def at(self, ref: str | None) -> Self:
        return replace(self, ref=ref)

    def pinned(self) -> Self:
        """Return it with an absolute path and a full hash, so that it means the same anywhere and later."""
        return replace(self, given_path=str(self.path), ref=self.ref and self.commit())

    @property
    def path(self) -> Path:
        return Path(os.path.expanduser(self.given_path)).absolute()  # noqa: PTH111 (Path's raises on ~typo)

    @property
    def folder(self) -> Path:
        return self.path if self.framework else self.path.parent

    @property
    def repository(self) -> Repository:
        return Repository.holding(self.folder)

    def commit(self) -> str | None:
        """Return the commit of its ref, or else the one that is checked out, if it is kept in git."""
        if self.ref:
            return self.repository.commit(self.ref)
        try:
            return self.repository.commit("HEAD") if self.repository.tracks(self.folder) else None
        except InputError:
            return None

    def clean_commit(self) -> str | None:
        """Return the commit from which this very code can be built again, if there is one."""
        if not (commit := self.commit()):
            return None
        repository = self.repository
        is_in_it = self.framework or repository.has_file(commit, self._place_in(repository))
        return commit if is_in_it and (self.ref or not repository.has_changes()) else None

    def describe_commit(self) -> str | None:
        if not (commit := self.commit()):
            return None
        is_changed = not self.ref and self.repository.has_changes()
        return f"commit {self.repository.title(commit)}{' with uncommitted changes' if is_changed else ''}"

    def checked_out(self, build: Callable[[Path], None], progress: Progress) -> Path:
        """Return its path in a cached checkout of the ref, on which `build` is called once.

        A commit that has no such TOML file gets today's, so that one written now can search the past.
        """
        repository = self.repository
        commit = repository.commit(self.ref or "HEAD")
        inside = self._place_in(repository)

        def make(checkout: Path) -> None:
            progress(f"checking out {short(commit)}")
            repository.check_out(commit, checkout)
            if not (path := checkout / inside).exists():
                if self.framework:
                    raise InputError(f"commit {short(commit)} has no folder {inside}")
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(self.path, path)
            build(path)

        recipe = commit.encode() + os.fsencode(inside) + (b"" if self.framework else self.path.read_bytes())
        key = f"commits/{slug(repository.top.name)}-{short(commit)}-{hashlib.sha256(recipe).hexdigest()[:12]}"
        return cached_in_place(key, make, progress, _state_of) / inside

    def _place_in(self, repository: Repository) -> Path:
        folder = self.folder.resolve().relative_to(repository.top)
        return folder if self.framework else folder / self.path.name


def _state_of(checkout: Path) -> str:
    """Describe how a checkout differs from its commit, so that one that has lost a file is not used."""
    try:
        return ascii([(repository := Repository(checkout)).commit("HEAD"), repository.changes()])
    except InputError:
        return "damaged"
