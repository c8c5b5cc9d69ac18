"""Two builds of a Python framework, with the same version of everything else."""

from collections.abc import Callable
from typing import NamedTuple

from w2vbench.errors import InputError
from w2vbench.frameworks.contract import Framework
from w2vbench.frameworks.python_trainer import PythonTrainer

# Builds a side with these pins, which are the lines of a constraints file. With none, it is built as it asks.
Build = Callable[[str], Framework]


class DependenciesClashError(InputError):
    pass


class Builds(NamedTuple):
    base: Framework
    head: Framework
    pins: str


def on_same_dependencies(build_base: Build, build_head: Build) -> Builds:
    """The head gets the base's versions. If it cannot take them, the base gets the head's."""
    pins = _pins_of(base := build_base(""))
    try:
        return Builds(base, build_head(pins), pins)
    except InputError as of_head:
        if not pins:
            raise
        pins = _pins_of(head := build_head(""))
        try:
            return Builds(build_base(pins), head, pins)
        except InputError as of_base:
            raise DependenciesClashError(
                f"neither side can be installed with the other's dependencies.\n"
                f"The head: {of_head}\nThe base: {of_base}"
            ) from None


def _pins_of(framework: Framework) -> str:
    return framework.pins() if isinstance(framework, PythonTrainer) else ""
