"""What the harness asks of a profiler."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, NamedTuple

from w2vbench.frameworks.contract import Command, RunUntimed
from w2vbench.messages import InputError
from w2vbench.profiling.samples import Sample


class Recording(NamedTuple):
    samples: list[Sample]
    cpu_s: float  # that the training took, whether or not the profiler saw it


class Profiler(ABC):
    """Its files go into the training's work folder, and are removed with it."""

    name: ClassVar[str]
    # What it cannot see, and what to do about that.
    blind_spot: ClassVar[str]

    def __init__(self, run: RunUntimed) -> None:
        self._run = run

    @abstractmethod
    def require_usable(self) -> None:
        """Raise an `InputError` that says what to install or to allow."""

    @abstractmethod
    def around(self, command: Command) -> Command:
        """The same training, recorded. It ends with the training's exit status."""

    @abstractmethod
    def read(self, folder: Path, cpu_s: float) -> Recording:
        """`cpu_s` is that of the training and the profiler together."""

    def _try_out(self, argv: Sequence[str], remedy: str) -> None:
        try:
            self._run(f"trying {self.name}", Command(argv), None)
        except InputError as error:
            raise InputError(f"{self.name} cannot profile here. {remedy}\n{error}") from error

    def _printed_by(self, argv: Sequence[str], folder: Path) -> str:
        """Through a file, since a log keeps only the two ends of a long output."""
        self._run(f"reading the recording of {self.name}", in_shell('"$@" >printed', Command(argv)), folder)
        return (folder / "printed").read_text("utf-8", errors="replace")


def in_shell(script: str, command: Command) -> Command:
    """The script runs the command as "$@", so the shell never interprets its words."""
    return replace(command, argv=["sh", "-c", script, "sh", *command.argv])
