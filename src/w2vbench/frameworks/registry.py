"""The frameworks that we know by name, and the choice among them."""

from collections.abc import Sequence
from pathlib import Path

from w2vbench.errors import InputError, unknown_name
from w2vbench.frameworks.contract import Framework, Options, UnavailableError
from w2vbench.frameworks.custom import CustomFramework
from w2vbench.frameworks.gensim import Gensim
from w2vbench.frameworks.originalc import OriginalC

BUILT_IN: tuple[type[Framework], ...] = (Gensim, OriginalC)


def choose_frameworks(names: Sequence[str], files: Sequence[Path], options: Options) -> list[Framework]:
    """Those named, or else all; and those added by a file. What the user asked for must be able to run."""
    known = {adapter.name: adapter(options) for adapter in BUILT_IN}
    added = []
    for path in files:
        custom = CustomFramework(path, options)
        if custom.name in known:
            raise InputError(f"{path}: there already is a framework named {custom.name}; choose another name")
        known[custom.name] = custom
        added.append(custom.name)
    chosen = list(dict.fromkeys([*(names or known), *added]))
    implied = [OriginalC.name] if options.originalc_binary else []
    for name in [*names, *added, *implied]:
        if name not in known:
            raise unknown_name("framework", name, known)
        if problem := why_unavailable(known[name]):
            raise InputError(f"{name} cannot run: {problem}")
    return [known[name] for name in chosen]


def why_unavailable(framework: Framework) -> str | None:
    try:
        framework.version()
    except UnavailableError as error:
        return str(error)
    return None
