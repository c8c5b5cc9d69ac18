"""Where a run puts things."""

import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from w2vbench.files.writing import writing_to


@dataclass(frozen=True)
class OutputFolder:
    root: Path

    @property
    def history(self) -> Path:
        return self.root / "history"

    def vectors(self, training_id: str) -> Path:
        """Vectors are large, so each training overwrites those of its previous run."""
        return self.root / "vectors" / f"{training_id}.txt"

    def new_run(self) -> Path:
        """A folder for one run's logs, journal and work folders."""
        runs = self.root / "runs"
        with writing_to(self.root, "choose another --output-dir"):
            runs.mkdir(parents=True, exist_ok=True)
            folder = Path(tempfile.mkdtemp(prefix=f"{datetime.now(UTC):%Y%m%d-%H%M%S}-", dir=runs))
            folder.chmod(runs.stat().st_mode)  # mkdtemp's are private
        return folder
