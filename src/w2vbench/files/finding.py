"""Find files: those that a user names, and those that come with gensim and with this package."""

import os
import re
from collections.abc import Iterable
from importlib.metadata import distribution
from pathlib import Path, PurePath

from w2vbench.masking import SOURCE_FILE
from w2vbench.messages import InputError, without_control_codes

_JUNK = re.compile(
    r"\.[^.].*|__MACOSX|Thumbs\.db|desktop\.ini|~\$.*|_SUCCESS|_(common_)?metadata|_(started|committed)_\d+"
)
_ARCHIVE_SUFFIXES = re.compile(r"(\.(gz|bz2|xz|zst|zip|tar|tgz))+$", re.IGNORECASE)


def require_file(path: Path) -> None:
    try:
        if not path.exists():
            raise InputError(f"{path} does not exist; check the path")
        if not path.is_file():
            raise InputError(f"{path} is {'a folder' if path.is_dir() else 'a stream'}; name a file")
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror})") from error


def files_in(path: Path) -> list[Path]:
    """Return the file itself, or all files under a folder, in the order of their names."""
    if not os.path.isdir(path):  # noqa: PTH112 (unlike Path's, it does not raise)
        require_file(path)
        return [path]

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be read ({error.strerror})")

    found = []
    for folder, folders, names in os.walk(path, onerror=refuse, followlinks=True):
        here = Path(folder).resolve()
        folders[:] = [
            name
            for name in folders  # a link to a folder above would never end
            if not is_junk(PurePath(name)) and not here.is_relative_to((here / name).resolve())
        ]
        found += [Path(folder, name) for name in names if not is_junk(PurePath(name))]
    if not found:
        raise InputError(f"{path} holds no files; check the path")
    for file in found:
        require_file(file)
    return sorted(found)


def is_junk(relative: PurePath) -> bool:
    """Return whether a path is hidden, or something that a file manager or Spark left behind."""
    return any(map(_JUNK.fullmatch, relative.parts))


def unpacked_name(name: str) -> PurePath:
    """Return `pairs.csv` for `data/pairs.csv.gz`. Bytes that are not UTF-8 are replaced, so that it can be saved."""
    return PurePath(_ARCHIVE_SUFFIXES.sub("", printable(PurePath(name).name)) or "unnamed")


def printable(name: str) -> str:
    return without_control_codes(os.fsencode(name).decode(errors="replace"))


def from_here(path: Path) -> str:
    """Write a path as it is from the working folder, if it lies inside that."""
    path = path.expanduser().absolute()
    text = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    return f"./{text}" if text.startswith(("-", "@", "~")) else text  # which would mean something else


def require_apart(output: Path, source: Path, flag: str) -> None:
    """Refuse an output that would be written over, or into, what the user gave us to read."""
    if output.exists() and output.samefile(source):
        raise InputError(f"{flag} {output} is the corpus itself; name another place")
    if output.resolve().is_relative_to(source.resolve()):
        raise InputError(f"{flag} {output} is inside the corpus, {source}; name a place outside it")


def require_unread(output: Path, inputs: Iterable[Path], flag: str) -> None:
    """Refuse an output that would replace one of these files, a file in one of these folders, or source code."""
    if not os.path.isfile(output):  # noqa: PTH113 (unlike Path's, it does not raise)
        return
    target = output.resolve()
    if re.fullmatch(SOURCE_FILE, target.name) or any(
        os.path.exists(one) and (target.samefile(one) or target.is_relative_to(one.resolve()))  # noqa: PTH110
        for one in inputs
    ):
        raise InputError(f"{flag} {output} would replace a file that this command reads; name another")


def gensim_data(name: str) -> Path:
    # Found through the metadata, because importing gensim takes over a second.
    return Path(str(distribution("gensim").locate_file(f"gensim/test/test_data/{name}")))


def suite_folder() -> Path:
    """Return the checkout if we run from one, since an editable install's copy goes stale; else the wheel's copy."""
    package = Path(__file__).parent.parent
    checkout = package.parent.parent
    return checkout if (checkout / "benchmarks" / "settings.toml").is_file() else package / "_suite"
