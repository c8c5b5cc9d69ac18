"""A run's own folder: its logs, its journal, and what it takes to resume it."""

import os
import secrets
from collections.abc import Mapping
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from filelock import FileLock, Timeout
from pydantic import AfterValidator, BaseModel, PlainSerializer, TypeAdapter, ValidationError

from w2vbench.files.writing import OWNER_ONLY, atomic_write, writing_to
from w2vbench.machine import Machine
from w2vbench.masking import without_secrets
from w2vbench.messages import InputError
from w2vbench.store.journal import Journal
from w2vbench.store.migrations import migrate_flags
from w2vbench.store.output_folder import OutputFolder

T = TypeVar("T")


class Unfinished(BaseModel):
    """What --resume needs. A run keeps it from its first training until it is complete."""

    flags: Annotated[dict[str, Any], AfterValidator(migrate_flags), PlainSerializer(without_secrets)]
    gate_flags: dict[str, Any] | None = None  # None if it is not known
    machine: Machine
    saved_part: Path | None = None  # what an interrupted run saved, which the whole will replace


def _as_words(flags: Mapping[str, Any]) -> dict[str, list[str]]:
    """Spell flags alike, whether they were typed or were keywords, so that `--epochs 2` is `epochs=2`."""
    return {
        name: list(map(str, value if isinstance(value, list) else [value]))
        for name, value in without_secrets(flags).items()
    }


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.journal = Journal(path)
        self._unfinished = path / "unfinished"
        self._lock = FileLock(path / ".lock")

    @classmethod
    def new(cls, output: OutputFolder) -> Self:
        """Name a new folder. Nothing is written before `claim`."""
        return cls(output.runs / f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}")

    @classmethod
    def of_command(cls, output: OutputFolder, command: str, work: str, last_file: str, resume: bool) -> Self:
        """Claim a folder for this work. To resume is to take the latest, unless its `last_file` shows that it ended."""
        prefix, latest = output.latest_folder(command, work)
        if resume and output.has_unfinished(command, work, last_file):
            if not (folder := cls(output.runs / f"{prefix}{latest}")).claim():
                raise InputError(f"this {command} is already running, in {folder.path}; wait for it to end")
            return folder
        return next(
            filter(cls.claim, (cls(output.runs / f"{prefix}{number}") for number in count(latest + 1)))
        )

    @classmethod
    def change_key(cls, output: OutputFolder, command: str, old: str, new: str, last_file: str) -> None:
        """Make the unfinished folder of one key the latest of another, unless a process is still at it."""
        if output.has_unfinished(command, old, last_file):
            folder = cls.of_command(output, command, old, last_file, resume=True)
            prefix, latest = output.latest_folder(command, new)
            folder.path.rename(output.runs / f"{prefix}{latest + 1}")
            folder.release()

    @classmethod
    def resumable(cls, output: OutputFolder, flags: Mapping[str, Any]) -> Self | None:
        """Claim the latest unfinished run that had these flags, if no process is still at it."""
        wanted = _as_words(flags).items()
        for path in sorted(output.runs.glob("*/unfinished"), reverse=True):
            state = (folder := cls(path.parent)).unfinished()
            if state and wanted <= _as_words(state.flags).items() and folder.claim():
                return folder
        return None

    def claim(self) -> bool:
        """Create it, and lock it until this process ends. Return False if another process has it."""
        with writing_to(self.path.parent.parent, "choose another --output-dir"):
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire(timeout=0)
            except Timeout:
                return False
        return True

    def release(self) -> None:
        self._lock.release(force=True)

    def unfinished(self) -> Unfinished | None:
        try:
            return Unfinished.model_validate_json(self._unfinished.read_bytes())
        except (OSError, ValidationError):
            return None

    def mark_unfinished(self, state: Unfinished) -> None:
        with atomic_write(self._unfinished) as file:
            file.write(state.model_dump_json().encode())

    def read_state(self, name: str, shape: type[T]) -> T | None:
        """Read what a search has saved of its progress, if anything."""
        try:
            path = self.path / name
            return TypeAdapter(shape).validate_json(path.read_bytes()) if path.exists() else None
        except (OSError, ValidationError) as error:
            raise InputError(f"{path} cannot be read; delete it to start the search again") from error

    def write_state(self, name: str, state: T, shape: type[T]) -> None:
        self.write_text(name, TypeAdapter(shape).dump_json(state, indent=1).decode())

    def write_text(self, name: str, text: str) -> Path:
        with atomic_write(self.path / name) as file:
            if name.endswith(".log"):
                os.fchmod(file.fileno(), OWNER_ONLY)
            file.write(text.encode(errors="backslashreplace"))
        return self.path / name

    def mark_finished(self) -> None:
        self._unfinished.unlink(missing_ok=True)
