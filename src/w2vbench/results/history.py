"""Saved runs, in the folders and under the names of pytest-benchmark's storage."""

from pathlib import Path

from filelock import FileLock

from w2vbench.files.writing import atomic_write, slug, writing_to
from w2vbench.results.saved_run import SavedRun


class History:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, run: SavedRun, label: str) -> Path:
        """Save under the next number. Unlike pytest-benchmark's own saving, this is atomic and locked."""
        from pytest_benchmark.utils import get_machine_id

        with writing_to(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / ".lock"):
                numbers = (path.name.partition("_")[0] for path in self.folder.glob("*/*_*.json"))
                number = 1 + max((int(text) for text in numbers if text.isdecimal()), default=0)
                path = self.folder / str(get_machine_id()) / f"{number:04}_{slug(label)}.json"
                with atomic_write(path) as file:
                    file.write(run.to_json())
        return path
