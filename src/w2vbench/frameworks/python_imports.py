"""Find the Python modules that a user's command imports from its environment, and not from beside its file."""

import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path

from w2vbench.frameworks.contract import UnavailableError
from w2vbench.frameworks.environments import import_path, installed_from_folders
from w2vbench.repositories.code import file_hash, source_hash

_PYTHON = re.compile(r"python[\d.]*")
_INSTALLED = {"site-packages", "dist-packages"}
_IMPORT = re.compile(rb"(?m)^\s*(?:from|import)\s+(\w+)")


@dataclass(frozen=True)
class PythonCommand:
    interpreter: Path
    module: str | None  # the package that follows -m
    script: Path | None

    @classmethod
    def of(cls, words: Sequence[str], search_path: str | None) -> "PythonCommand | None":
        """Read a command. Return None if it runs no Python, or if it says itself where the modules are."""
        pieces = [piece for word in words for piece in dict.fromkeys([word, *word.split()])]  # as in sh -c
        programs = (
            shutil.which(one, path=search_path) for one in pieces if _PYTHON.fullmatch(Path(one).name)
        )
        if not (program := next(filter(None, programs), None)) or any("PYTHONPATH=" in one for one in words):
            return None
        modules = (after.partition(".")[0] for before, after in pairwise(pieces) if before == "-m")
        scripts = (Path(one) for one in pieces if one.startswith("/") and one.endswith(".py"))
        script = next(filter(Path.is_file, scripts), None)
        try:
            import_path(Path(program))
        except UnavailableError:  # it only has Python's name
            return None
        return cls(Path(program), None if script else next(filter(str.isidentifier, modules), None), script)

    def own_modules(self) -> Iterator[Path]:
        """Yield the module that follows -m, and the imported ones whose changes no package's version would show."""
        if self.module:
            yield from islice(self._places(self.module), 1)
        else:
            yield from (place for place in self.imported_places() if not _INSTALLED.intersection(place.parts))

    def imported_places(self) -> Iterator[Path]:
        """Yield the sources of the modules that it names, or that its script and that script's neighbours import."""
        names = [self.module] if self.module else []
        if self.script:
            folder = self.script.parent
            found = {
                name.decode() for one in folder.glob("*.py") for name in _IMPORT.findall(one.read_bytes())
            }
            names = sorted(
                name for name in found - sys.stdlib_module_names if not any(_modules_in(folder, name))
            )
        for name in names:
            yield from self._places(name)

    def _places(self, name: str) -> Iterator[Path]:
        """Yield where the interpreter finds a module, and then where an installed one was copied from."""
        for folder in self._folders:
            yield from _modules_in(folder, name)

    @cached_property
    def _folders(self) -> list[Path]:
        projects = installed_from_folders(self.interpreter)
        sources = (folder for project in projects for folder in (project, project / "src"))
        return list(dict.fromkeys([*map(Path, import_path(self.interpreter)), *sources]))


def module_hash(place: Path) -> str | None:
    return source_hash(place) if place.is_dir() else file_hash(place)


def _modules_in(folder: Path, name: str) -> Iterator[Path]:
    return (
        path for path in (folder / name, folder / f"{name}.py") if any(path.glob("*.py")) or path.is_file()
    )
