"""What an interpreter has installed, found without importing any of it."""

import functools
import subprocess
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from w2vbench.frameworks.contract import UnavailableError


def installed_version(distributions: Sequence[str], install: str, interpreter: Path | None = None) -> str:
    """The version of the first of these Python packages that is installed."""
    if found := _first_installed(distributions, interpreter):
        return found.version
    pip = f"{interpreter} -m pip" if interpreter else "pip"
    raise UnavailableError(
        f"the {distributions[0]} package is not installed", f"run `{pip} install {install}`"
    )


def is_installed(distribution: str, interpreter: Path | None) -> bool:
    return _first_installed([distribution], interpreter) is not None


def dependency_versions(distributions: Sequence[str], interpreter: Path | None) -> dict[str, str]:
    """The versions of the packages that the first installed one asks for, its extras aside."""
    package = _first_installed(distributions, interpreter)
    return {
        canonicalize_name(asked.name): found.version
        for asked in map(Requirement, (package and package.requires) or [])
        if (not asked.marker or asked.marker.evaluate({"extra": ""}))
        and (found := _first_installed([asked.name], interpreter))
    }


def pins_beside(distributions: Sequence[str], interpreter: Path | None) -> str:
    """A constraints file that holds every other installed package to its version."""
    own = set(map(canonicalize_name, distributions))
    found = list(metadata.distributions(path=_import_path(interpreter)))
    versions = {
        canonicalize_name(one.name): one.version for one in reversed(found) if one.name
    }  # the first counts
    return "".join(f"{name}=={versions[name]}\n" for name in sorted(versions.keys() - own))


def release_installed(distributions: Sequence[str], interpreter: Path | None) -> str | None:
    """A requirement that gives the same code again, unless it was installed from a folder, a file or a URL."""
    found = _first_installed(distributions, interpreter)
    return f"{found.name}=={found.version}" if found and not found.read_text("direct_url.json") else None


def _first_installed(names: Sequence[str], interpreter: Path | None) -> metadata.Distribution | None:
    path = _import_path(interpreter)
    return next((found for name in names for found in metadata.distributions(name=name, path=path)), None)


@functools.cache
def _import_path(interpreter: Path | None) -> list[str]:
    if interpreter is None:
        return sys.path
    ask = [str(interpreter), "-c", "import sys; print(*sys.path[1:], sep='\\n')"]
    try:
        return subprocess.run(ask, capture_output=True, text=True, check=True, timeout=60).stdout.splitlines()
    except (OSError, subprocess.SubprocessError) as error:
        raise UnavailableError(f"{interpreter} is not a Python interpreter", "check the path") from error
