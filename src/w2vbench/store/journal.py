"""A run's results so far, on disk after every round, so that no way of ending the run loses them."""

import os
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from w2vbench.files.writing import writing_to
from w2vbench.store.output_folder import OUTPUT_REMEDY
from w2vbench.store.record import Record, Skip

_ENTRY: TypeAdapter[Record | Skip] = TypeAdapter(Record | Skip)


class Journal:
    """It also remembers its lines, so that the run can still be saved when the disk fails it."""

    def __init__(self, run_folder: Path) -> None:
        self.path = run_folder / "journal.jsonl"
        self.own: dict[str, bytes] = {}  # the latest line of each training that this process wrote
        self._on_disk: dict[str, bytes] = {}

    def write(self, entry: Record | Skip) -> None:
        self.own[entry.name] = line = _ENTRY.dump_json(entry)
        # One appending write, so that processes need no lock. The first newline ends a line that was torn.
        # Only a buffered file goes on after a short write, and so learns of the error.
        with writing_to(self.path, OUTPUT_REMEDY), self.path.open("ab", buffering=len(line) + 2) as file:
            file.write(b"\n" + line + b"\n")
            file.flush()
            os.fsync(file.fileno())

    def read(self) -> list[Record | Skip]:
        """The latest entry of each training."""
        for line in self.path.read_bytes().split(b"\n") if self.path.exists() else []:
            with suppress(ValidationError):
                self._on_disk[parse_entry(line).name] = line
        return list(map(parse_entry, (self._on_disk | self.own).values()))


def parse_entry(line: bytes) -> Record | Skip:
    return _ENTRY.validate_json(line)
