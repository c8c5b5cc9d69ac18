"""Find the code that a user's command runs, from the paths and programs that its words name."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from w2vbench.repositories.code import file_hash, is_compiled, is_source, source_hash
from w2vbench.repositories.git import Repository, listed_files

_SETTINGS_FILES = (".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".properties")
_LIBRARIES = (".jar", ".so", ".pyz", ".class")


def code_of(
    command: Sequence[str], build: Sequence[str], folder: Path, search_path: str | None
) -> Iterator[object]:
    """Yield hashes of the code that a command can run. None depends on where `folder` is.

    What a build makes is left out in favour of its sources, since two builds seldom give the same bytes.
    """
    folder = folder.resolve()
    top = top_of(folder) if build else folder  # a build can reach all of its repository
    tracked = set(listed_files(top, "--cached"))
    roots = [top]
    for path, is_on_path in _named(command, folder, search_path):
        place = Path(os.path.normpath(path))
        if os.path.isdir(path):  # noqa: PTH112 (unlike Path's, it does not raise)
            roots += [place] if place.parent != place else []
        elif os.path.isfile(path) and (place in tracked or _is_code(path)):  # noqa: PTH113
            may_be_built = build and place not in tracked and not is_on_path
            if not (may_be_built and (place.is_relative_to(top) if tracked else is_compiled(path))):
                yield file_hash(path)
            if is_source(path) and not is_on_path:  # it can import its neighbours
                roots.append(place.parent)
            if path.name.startswith("python") and (path.parent.parent / "pyvenv.cfg").exists():
                yield sorted(one.name for one in path.parent.parent.glob("lib/*/site-packages/*.dist-info"))
    yield [file_hash(folder / piece) for piece in _pieces(build) if folder / piece in tracked]
    yield [source_hash(root) for root in dict.fromkeys(roots) if root == top or not root.is_relative_to(top)]


def top_of(folder: Path) -> Path:
    """Return the top of the repository that holds this folder, or else the folder itself."""
    repository = Repository.tracking(folder)
    return repository.top if repository else folder


def _pieces(words: Iterable[str]) -> list[str]:
    """Return each word, and each part of it that may be a path, as in a shell's line or in `--flag=a:b`."""
    pieces = (piece for word in words for piece in (word, *re.split(r"""[\s=:,;&|<>()'"]+""", word)))
    return list(dict.fromkeys(filter(None, pieces)))


def _named(command: Sequence[str], folder: Path, search_path: str | None) -> Iterator[tuple[Path, bool]]:
    """Yield each path that the words may name, and whether it was found on the PATH."""
    for piece in _pieces(command):
        if piece.startswith(("/", "./", "../", "{folder}")):
            yield folder / piece.replace("{folder}", str(folder)), False
        elif re.fullmatch(r"\w[\w.+-]*", piece) and (program := shutil.which(piece, path=search_path)):
            yield Path(program), True


def _is_code(path: Path) -> bool:
    """Tell a program, a script or its settings from data, and from what the trainer writes."""
    return is_source(path) or path.suffix in (*_SETTINGS_FILES, *_LIBRARIES) or os.access(path, os.X_OK)
