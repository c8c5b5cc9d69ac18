"""The output folder: where each of our files goes, and which files there are ours to replace."""

import glob
import hashlib
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Self

from w2vbench.files.writing import free_or_ours, slug, starts_with
from w2vbench.options import Options
from w2vbench.store.journal import Journal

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
            # Mark a file as the user's before this run's journal makes it look like ours.
            note = usual.with_name(f".{usual.name}.not-ours")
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
