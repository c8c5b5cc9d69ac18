"""One run's own folder: its logs, its journal, and what it takes to resume it."""

import hashlib
import secrets
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Annotated, Any

from filelock import FileLock, Timeout
from pydantic import BaseModel, PlainSerializer, ValidationError

from w2vbench.files.masking import masked, masked_words
from w2vbench.files.writing import atomic_write, writing_to
from w2vbench.machine import Machine
from w2vbench.messages import InputError
from w2vbench.store.journal import Journal
from w2vbench.store.output_folder import OutputFolder


def _without_secrets(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Only Spark's flags take settings and URLs."""
    return dict(flags) | {
        name: masked(value) if isinstance(value, str) else masked_words(value)
        for name, value in flags.items()
        if name in ("spark_conf", "spark_master", "spark_stage")
    }


class Unfinished(BaseModel):
    """A run keeps this note from its first training until it is complete."""

    flags: Annotated[dict[str, Any], PlainSerializer(_without_secrets)]
    gate_flags: dict[str, Any] | None = None  # the first release did not note them
    machine: Machine
    saved_part: Path | None = None  # what an interrupted run saved, which the whole will replace


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.journal = Journal(path)
        self._note = path / "unfinished"
        self._lock = FileLock(path / ".lock")

    @classmethod
    def new(cls, output: OutputFolder) -> "RunFolder":
        """Nothing is written before `claim`."""
        return cls(output.runs / f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}")

    @classmethod
    def of_search(cls, output: OutputFolder, kind: str, search: object, last_file: str) -> "RunFolder":
        """A search that was killed finds its folder again. One that ended has its last file, and is not reused."""
        key = hashlib.sha256(ascii(search).encode()).hexdigest()[:12]
        places = (output.runs / f"{kind}-{key}-{number}" for number in count(1))
        folder = cls(next(place for place in places if not (place / last_file).exists()))
        if not folder.claim():
            raise InputError(f"this search is already running, in {folder.path}; wait for it to end")
        return folder

    @classmethod
    def resumable(cls, output: OutputFolder, flags: Mapping[str, Any]) -> "RunFolder | None":
        """Claim the latest unfinished run that had these flags, if no process is still at it."""
        for folder, note in cls._unfinished(output):
            if _without_secrets(flags).items() <= _without_secrets(note.flags).items() and folder.claim():
                return folder
        return None

    @classmethod
    def _unfinished(cls, output: OutputFolder) -> Iterator[tuple["RunFolder", Unfinished]]:
        for path in sorted(output.runs.glob("*/unfinished"), reverse=True):
            folder = cls(path.parent)
            if note := folder.note():
                yield folder, note

    def claim(self) -> bool:
        """Make it ours until this process ends."""
        with writing_to(self.path.parent.parent, "choose another --output-dir"):
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire(timeout=0)
            except Timeout:
                return False
        return True

    def note(self) -> Unfinished | None:
        try:
            return Unfinished.model_validate_json(self._note.read_bytes())
        except (OSError, ValidationError):
            return None

    def mark_unfinished(self, note: Unfinished) -> None:
        with atomic_write(self._note) as file:
            file.write(note.model_dump_json().encode())

    def mark_finished(self) -> None:
        self._note.unlink(missing_ok=True)
