"""The journal, to which a run adds each round as it ends."""

import os
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from w2vbench.files.writing import writing_to
from w2vbench.store.migrations import migrate_record
from w2vbench.store.record import Record, Round, Skip

OUTPUT_ADVICE = "fix that, or choose another --output-dir"


class _Continued(BaseModel):
    """A record without the rounds that the journal has already, so that the journal grows in step with them."""

    earlier_rounds: int
    record: Record


_LINE: TypeAdapter[Record | Skip | _Continued] = TypeAdapter(Record | Skip | _Continued)
_ENTRY: TypeAdapter[Record | Skip] = TypeAdapter(Record | Skip)


class Journal:
    """A run's results so far, on disk after every round, so that no way of ending the run loses them.

    It also remembers them, so that the run can still be saved when the disk fails it.
    """

    def __init__(self, run_folder: Path) -> None:
        self.path = run_folder / "journal.jsonl"
        self.own: dict[str, bytes] = {}  # the latest state of each entry that this process wrote
        self._on_disk: dict[str, Record | Skip] = {}
        self._written_rounds: dict[str, list[Round]] = {}

    def write(self, entry: Record | Skip) -> None:
        self.own[entry.name] = line = _ENTRY.dump_json(entry)
        rounds = list(getattr(entry, "rounds", ()))
        earlier = self._written_rounds.pop(entry.name, [])
        if isinstance(entry, Record) and earlier and rounds[: len(earlier)] == earlier:
            rest = entry.model_copy(update={"rounds": rounds[len(earlier) :]})
            line = _LINE.dump_json(_Continued(earlier_rounds=len(earlier), record=rest))
        # One appending write, so that processes need no lock. The first newline ends a line that was torn.
        # Only a buffered file goes on after a short write, and so learns of the error.
        with writing_to(self.path, OUTPUT_ADVICE), self.path.open("ab", buffering=len(line) + 2) as file:
            file.write(b"\n" + line + b"\n")
            file.flush()
            os.fsync(file.fileno())
        self._written_rounds[entry.name] = rounds

    def read(self) -> list[Record | Skip]:
        """Return the latest state of each entry."""
        for line in self.path.read_bytes().split(b"\n") if self.path.exists() else []:
            with suppress(ValidationError):
                self._take_in(_LINE.validate_json(line))
        return list((self._on_disk | {name: parse_entry(line) for name, line in self.own.items()}).values())

    def _take_in(self, entry: Record | Skip | _Continued) -> None:
        if isinstance(entry, _Continued):
            earlier = getattr(self._on_disk.get(entry.record.name), "rounds", [])
            entry.record.rounds[:0] = earlier[: entry.earlier_rounds]
            entry = entry.record
        self._on_disk[entry.name] = migrate_record(entry) if isinstance(entry, Record) else entry


def parse_entry(line: bytes) -> Record | Skip:
    return _ENTRY.validate_json(line)
