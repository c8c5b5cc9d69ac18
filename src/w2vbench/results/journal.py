"""A run's results so far, on disk after every round, so that no way of ending the run loses them."""

import os
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from w2vbench.results.record import Record, Skip

_ENTRY: TypeAdapter[Record | Skip] = TypeAdapter(Record | Skip)


class Journal:
    def __init__(self, run_folder: Path) -> None:
        self.path = run_folder / "journal.jsonl"

    def write(self, entry: Record | Skip) -> None:
        # One appending write, so that processes need no lock. The first newline ends a line that was torn.
        with self.path.open("ab", buffering=0) as file:
            file.write(b"\n" + _ENTRY.dump_json(entry) + b"\n")
            os.fsync(file.fileno())

    def read(self) -> list[Record | Skip]:
        """The latest entry of each training."""
        latest = {}
        for line in self.path.read_bytes().split(b"\n") if self.path.exists() else []:
            try:
                entry = _ENTRY.validate_json(line)
            except ValidationError:
                continue
            latest[entry.name] = entry
        return list(latest.values())
