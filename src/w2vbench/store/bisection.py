"""What a bisection has settled, kept on disk after each step so that a killed search goes on."""

from enum import StrEnum
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from w2vbench.files.writing import atomic_write
from w2vbench.messages import InputError
from w2vbench.store.record import Finding, Saved


class Mark(StrEnum):
    GOOD = "good"
    BAD = "bad"
    SKIPPED = "skipped"  # it does not build or train
    CREEP = "creep"  # part of the regression came before it and part after, and neither is over the limit


class Bisection(Saved):
    setting: str  # the label of the one that regressed
    regression: Finding  # between the ends
    marks: dict[str, Mark]  # by commit, in the order of the steps; the ends come first

    def marked(self, mark: Mark) -> list[str]:
        return [commit for commit, given in self.marks.items() if given is mark]

    @classmethod
    def read(cls, path: Path) -> Self | None:
        try:
            return cls.model_validate_json(path.read_bytes()) if path.exists() else None
        except (OSError, ValidationError) as error:
            raise InputError(f"{path} cannot be read; delete it to start the search again") from error

    def write(self, path: Path) -> None:
        with atomic_write(path) as file:
            file.write(self.model_dump_json(indent=1).encode())
