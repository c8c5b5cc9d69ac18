"""Where a run puts things."""

from dataclasses import dataclass
from pathlib import Path

from w2vbench.files.writing import slug

OUTPUT_REMEDY = "mend that, or choose another --output-dir"


@dataclass(frozen=True)
class OutputFolder:
    root: Path

    @property
    def history(self) -> Path:
        return self.root / "history"

    @property
    def report(self) -> Path:
        return self.root / "report.html"

    def report_2017(self, platform: str) -> Path:
        return self.root / f"{slug(platform)}-report.json"

    def vectors(self, training_id: str) -> Path:
        """Vectors are large, so each training overwrites those of its previous run."""
        return self.root / "vectors" / f"{training_id}.txt"

    @property
    def runs(self) -> Path:
        return self.root / "runs"

    def folders(self) -> list[Path]:
        """All that runs write into."""
        return [
            self.root,
            self.root / "vectors",
            self.history,
            *self.history.glob("*/"),
            *self.runs.glob("*/"),
        ]
