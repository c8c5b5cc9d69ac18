"""The output folder, and each run's own folder in it: its logs, its journal, and what it takes to resume it."""

import glob
import hashlib
import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, PlainSerializer, TypeAdapter, ValidationError

from w2vbench.files.masking import masked, masked_words
from w2vbench.files.writing import OWNER_ONLY, atomic_write, free_or_ours, slug, starts_with, writing_to
from w2vbench.machine import Machine
from w2vbench.messages import InputError
from w2vbench.options import Options
from w2vbench.store.record import Record, Round, Skip

T = TypeVar("T")
OUTPUT_ADVICE = "fix that, or choose another --output-dir"
# How the files that we name start, in every release. The 2017 tool's own report has its keys in another order.
OUR_MARKDOWN = rb"### w2vbench: "
_OUR_PAGE = rb"\s*<!doctype html>.{0,400}<title>word2vec benchmark</title>"
_OUR_2017_REPORT = (
    rb'{\n    "platform": .*\n    "frameworks": .*"systeminfo": .*"trainingparams": .*"command": '
)
_CHECKING_S = 60  # from a child's last output until its vectors are in their place


def files_read(options: Options) -> list[Path]:
    """List the files and folders that these options name as inputs."""

    def paths(value: object) -> list[Path]:
        if isinstance(value, list | tuple):
            return [path for one in value for path in paths(one)]
        return [value.expanduser()] if isinstance(value, Path) else []

    return paths([value for name, value in options if name != "output_dir"])


@dataclass(frozen=True)
class OutputFolder:
    root: Path
    _vectors: dict[str, Path] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(cls, options: Options) -> Self:
        return cls(options.output_dir.expanduser().absolute())

    @property
    def history(self) -> Path:
        return self.root / "history"

    @property
    def report(self) -> Path:
        return free_or_ours(self.root / "report.html", partial(starts_with, _OUR_PAGE))

    @property
    def ab_markdown(self) -> Path:
        return free_or_ours(self.root / "ab.md", partial(starts_with, OUR_MARKDOWN))

    def report_2017(self, platform: str) -> Path:
        return free_or_ours(
            self.root / f"{slug(platform)}-report.json", partial(starts_with, _OUR_2017_REPORT)
        )

    def vectors(self, training_id: str) -> Path:
        """Return where a training's vectors are kept. They are large, so they replace those of its previous run."""
        if training_id not in self._vectors:
            usual = self.root / "vectors" / f"{training_id}.txt"
            note = usual.with_name(f".{usual.name}.not-ours")  # or this run's journal would vouch for it
            with suppress(OSError):
                if not usual.exists():
                    note.unlink(missing_ok=True)
                elif not self._wrote(training_id, usual):
                    note.touch()
            self._vectors[training_id] = free_or_ours(
                usual, lambda path: not (path == usual and note.exists()) and self._wrote(training_id, path)
            )
        return self._vectors[training_id]

    def _wrote(self, training_id: str, vectors: Path) -> bool:
        """Tell whether a round of ours wrote the file as it is now. Its format has no place for a signature."""
        facts = vectors.stat()
        for log in sorted(self.runs.glob(f"*/{glob.escape(training_id)}-round*.log"), reverse=True):
            journal = Journal(log.parent).path
            if journal.exists() and f"/{log.name}".encode() in journal.read_bytes():
                if facts.st_mtime <= journal.stat().st_mtime:
                    return True
            elif 0 < facts.st_ctime - log.stat().st_mtime < _CHECKING_S:  # it was cut off while being scored
                return True
        return False

    @property
    def runs(self) -> Path:
        return self.root / "runs"

    def latest_folder(self, command: str, work: str) -> tuple[str, int]:
        """Return how the names of this work's folders start, and the highest number that follows, or 0."""
        prefix = f"{command}-{hashlib.sha256(work.encode()).hexdigest()[:12]}-"
        numbers = (path.name.removeprefix(prefix) for path in self.runs.glob(f"{prefix}*"))
        return prefix, max(map(int, filter(str.isdecimal, numbers)), default=0)

    def has_unfinished(self, command: str, work: str, last_file: str) -> bool:
        prefix, latest = self.latest_folder(command, work)
        return bool(latest) and not (self.runs / f"{prefix}{latest}" / last_file).exists()

    def folders(self) -> list[Path]:
        """List all the folders that runs write into."""
        return [
            self.root,
            self.root / "vectors",
            self.history,
            *self.history.glob("*/"),
            *self.runs.glob("*/"),
        ]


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
        rounds, earlier = list(getattr(entry, "rounds", ())), self._written_rounds.pop(entry.name, [])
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
        self._on_disk[entry.name] = entry


def parse_entry(line: bytes) -> Record | Skip:
    return _ENTRY.validate_json(line)


def without_secrets(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Mask the secrets in Spark's flags, the only ones that take settings and URLs."""
    return dict(flags) | {
        name: masked(value) if isinstance(value, str) else masked_words(["--conf", *value])[1:]
        for name, value in flags.items()
        if value and name in ("spark_conf", "spark_master", "spark_stage")
    }


class Unfinished(BaseModel):
    """What --resume needs. A run keeps it from its first training until it is complete."""

    flags: Annotated[dict[str, Any], PlainSerializer(without_secrets)]
    gate_flags: dict[str, Any] | None = None  # the first release did not note them
    machine: Machine
    saved_part: Path | None = None  # what an interrupted run saved, which the whole will replace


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
    def resumable(cls, output: OutputFolder, flags: Mapping[str, Any]) -> Self | None:
        """Claim the latest unfinished run that had these flags, if no process is still at it."""
        wanted = without_secrets(flags).items()
        for path in sorted(output.runs.glob("*/unfinished"), reverse=True):
            state = (folder := cls(path.parent)).unfinished()
            if state and wanted <= without_secrets(state.flags).items() and folder.claim():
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

    def unfinished(self) -> Unfinished | None:
        try:
            return Unfinished.model_validate_json(self._unfinished.read_bytes())
        except (OSError, ValidationError):
            return None

    def mark_unfinished(self, state: Unfinished) -> None:
        with atomic_write(self._unfinished) as file:
            file.write(state.model_dump_json().encode())

    def has_other_inputs(self, inputs: str) -> bool:
        """Tell whether its search began on another hash of code and data. The first call notes the hash."""
        if (noted := self.read_state("inputs", str)) is None:
            self.write_state("inputs", inputs, str)
        return noted not in (None, inputs)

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
