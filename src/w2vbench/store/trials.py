"""The trials of a tuning, kept on disk after each one so that a killed search goes on."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from w2vbench.files.writing import atomic_write
from w2vbench.messages import InputError
from w2vbench.settings import Settings
from w2vbench.store.record import Saved


class Trial(Saved):
    start: int  # which framework and named setting it varies; 0 is the default
    drawn: dict[str, float | int]  # as the sampler drew them; empty for a start as it is
    settings: Settings
    score: float | None  # on the validation half
    time_s: float | None
    training_s: float | None
    peak_mib: float | None
    spent_s: float  # of the budget, with the scoring
    fault: str | None = None  # why it cannot win


_TRIALS = TypeAdapter(list[Trial])


def read_trials(path: Path) -> list[Trial]:
    try:
        return _TRIALS.validate_json(path.read_bytes()) if path.exists() else []
    except (OSError, ValidationError) as error:
        raise InputError(f"{path} cannot be read; delete it to start the search again") from error


def write_trials(trials: list[Trial], path: Path) -> None:
    with atomic_write(path) as file:
        file.write(_TRIALS.dump_json(trials, indent=1))
