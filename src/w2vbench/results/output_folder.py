"""Where a run puts things."""

from dataclasses import dataclass
from pathlib import Path

from w2vbench.files.writing import slug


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
