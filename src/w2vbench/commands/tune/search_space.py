"""The settings that a tuning tries next, as Optuna's sampler draws them."""

from collections.abc import Collection, Mapping, Sequence
from statistics import median
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from w2vbench.plan.task import Task
from w2vbench.settings import Settings, share_kept
from w2vbench.store.record import Saved

_RANGES: dict[str, BaseDistribution] = {
    "window": IntDistribution(1, 50, log=True),
    "negative": IntDistribution(1, 20, log=True),
    "alpha": FloatDistribution(0.005, 0.2, log=True),
    "sample": FloatDistribution(1e-5, 1e-1, log=True),
    "ns_exponent": FloatDistribution(-1, 1),
    # Drawn as a share of the time that a trial may take, so that few trials are too slow to count.
    "epochs": FloatDistribution(0.1, 1, log=True),
}
_MOST_EPOCHS = 500
RANDOM_TRIALS = 8
_BELOW_ANY_SCORE = -2
_RECENT_TRIALS = 5
_STEPS_TO_READ_A_TOKEN = 4
_STEPS_OF_A_SOFTMAX = 10


class Trial(Saved):
    """One training of a tuning. All are saved after each, so that a killed search goes on."""

    start: int  # which framework and named setting it varies; 0 is the default
    drawn: dict[str, float | int]  # as the sampler drew them; empty for a start as it is
    settings: Settings
    score: float | None  # on the validation half
    time_s: float | None
    training_s: float | None
    peak_mib: float | None
    spent_s: float  # of the budget, with the scoring
    fault: str | None = None  # why it cannot win


class SearchSpace:
    def __init__(
        self, starts: Sequence[Task], fixed: Collection[str], counts: Mapping[str, int], seed: int
    ) -> None:
        """Vary all but the `fixed` settings, which the user gave."""
        self._starts = starts
        self._counts = counts.values()
        self._seed = seed
        ignored = set.intersection(*map(_without_effect, starts))
        self._ranges = {name: span for name, span in _RANGES.items() if name not in {*fixed, *ignored}}
        self.varies = bool(self._ranges)
        if starts[1:]:
            self._ranges["start"] = CategoricalDistribution(range(len(starts)))

    def next_trial(self, trials: Sequence[Trial], longest_s: float) -> tuple[int, dict[str, Any], Task]:
        """Return which start it varies, what was drawn, and what to train. It depends only on its arguments."""
        drawn = self._draw(trials)
        start = self._starts[number := drawn.get("start", 0)]
        values = {name: _rounded(name, drawn[name]) for name in _RANGES if name in drawn}
        values.pop("epochs", None)
        ignored = _without_effect(start)
        task = start.changed(**{name: value for name, value in values.items() if name not in ignored})
        alike = [one for one in trials if one.start == number and one.time_s]
        if "epochs" in drawn and "epochs" not in ignored and alike:
            most = min(_MOST_EPOCHS, self._epochs_within(longest_s, task.setting.values, alike))
            task = task.changed(epochs=max(1, int(drawn["epochs"] * most)))
        return number, drawn, task

    def _draw(self, trials: Sequence[Trial]) -> dict[str, Any]:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        seed = (self._seed * 1_000 + len(trials)) % 2**32
        sampler = optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=seed)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        for one in (one for one in trials if one.drawn):
            value = _BELOW_ANY_SCORE if one.fault else one.score
            study.add_trial(
                optuna.trial.create_trial(params=one.drawn, distributions=self._ranges, value=value)
            )
        return study.ask(self._ranges).params

    def _epochs_within(self, seconds: float, settings: Settings, trials: Sequence[Trial]) -> float:
        """Predict the epochs that fit, at the pace of the latest trials, which are the most alike."""
        recent = [(one, one.training_s or one.time_s or 0) for one in trials[-_RECENT_TRIALS:]]
        outside = median((one.time_s or 0) - training for one, training in recent)
        pace = median(training / one.settings.epochs / self._steps(one.settings) for one, training in recent)
        return (seconds - outside) / pace / self._steps(settings)

    def _steps(self, settings: Settings) -> float:
        """Count, roughly, the products of two vectors for each token."""
        outputs = settings.negative + 1 if settings.negative else _STEPS_OF_A_SOFTMAX
        per_token = settings.window * outputs if settings.sg else settings.window + outputs
        return _STEPS_TO_READ_A_TOKEN + share_kept(self._counts, settings.sample) * per_token


def _without_effect(start: Task) -> set[str]:
    return {*start.framework.ignores, *(["negative", "ns_exponent"] if start.setting.values.hs else [])}


def _rounded(name: str, value: float) -> float:
    """Round a value so that its flag can be read and typed."""
    if isinstance(value, int):
        return value
    return round(value, 2) + 0.0 if name == "ns_exponent" else float(f"{value:.2g}")
