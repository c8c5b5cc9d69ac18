"""Saved runs, in the folders and under the names of pytest-benchmark's storage, and the choice of a baseline."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from w2vbench.files.writing import atomic_write, slug, writing_to
from w2vbench.messages import InputError
from w2vbench.store.saved_run import ForeignRunError, NewerSchemaError, SavedRun, read_run


class Marks(BaseModel):
    """What the user has said of runs, which are named by their files' stems."""

    pinned: str | None = None
    accepted: list[str] = []


class History:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._marks_path = folder / "baseline"  # not .json, or pytest-benchmark would take it for a run

    def paths(self) -> list[Path]:
        """List the saved runs, oldest first."""
        return sorted((path for path in self.folder.glob("*/*_*.json") if _number(path)), key=_number)

    def holds(self, path: Path) -> bool:
        return path.resolve().parent.parent == self.folder.resolve()

    def add(self, run: SavedRun, label: str) -> Path:
        """Save under the next number. Unlike pytest-benchmark's own saving, this is atomic and locked."""
        from pytest_benchmark.utils import get_machine_id

        with self._locked():
            number = 1 + max(map(_number, self.paths()), default=0)
            path = self.folder / str(get_machine_id()) / f"{number:04}_{slug(label)}.json"
            with atomic_write(path) as file:
                file.write(run.to_json())
        return path

    def find(self, name: str) -> Path:
        """Find a file, or the latest saved run with this number or with a name that starts so."""
        if Path(name).is_file():
            return Path(name)
        for path in reversed(self.paths()):
            is_named = path.name.startswith(name) or path.stem.partition("_")[2] == name
            if _number(path) == int(name) if name.isdecimal() else is_named:
                return path
        raise InputError(
            f"{name} is neither a file nor a run saved in {self.folder}; see `w2vbench baseline`"
        )

    def read(self, warn: Callable[[str], None], skip_newer: bool = False) -> list[SavedRun]:
        """Read every run that can be read, oldest first."""
        runs = []
        for path in self.paths():
            try:
                runs.append(read_run(path))
            except ForeignRunError:
                continue
            except InputError as error:
                if isinstance(error, NewerSchemaError) and not skip_newer:
                    raise
                warn(f"{error}; it is left alone and not used")
        return runs

    def marks(self) -> Marks:
        try:
            return Marks.model_validate_json(self._marks_path.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return Marks()
        except (OSError, ValidationError) as error:
            raise InputError(
                f"{self._marks_path} cannot be read; delete it, and pin the baseline again"
            ) from error

    @contextmanager
    def changing_marks(self) -> Iterator[Marks]:
        with self._locked():
            marks = self.marks()
            yield marks
            with atomic_write(self._marks_path) as file:
                file.write(marks.model_dump_json(indent=1).encode() + b"\n")

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with writing_to(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / ".lock"):
                yield


def _number(path: Path) -> int:
    prefix = path.name.partition("_")[0]
    return int(prefix) if prefix.isdecimal() else 0
