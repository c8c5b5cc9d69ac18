"""What a tuning found, and its text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from w2vbench.commands.tune.search_space import Trial
from w2vbench.messages import Note, counted
from w2vbench.options import Options
from w2vbench.report import wording
from w2vbench.report.boards import Methods
from w2vbench.report.methods import method_to_use, title_of
from w2vbench.report.progress import time_and_memory, training_name
from w2vbench.settings import Settings
from w2vbench.stats.metric import Metric
from w2vbench.store.record import MEMORY, TIME, Record, Status

_TUNED = ("epochs", "window", "negative", "alpha", "sample", "ns_exponent")
_JSON = (
    "framework",
    "settings",
    "score",
    "default",
    "best",
    "low",
    "high",
    "is_gain",
    "floors",
    "best_method",
    "flags",
)


@dataclass(frozen=True, repr=False)
class Tuned:
    """What to use. `default` and `best` are means on the test half, and `low` and `high` the gain's 95% interval."""

    score: str
    default: float
    best: float
    low: float
    high: float
    methods: Methods | None  # the winner beside the alternatives, on the test half
    exports: Mapping[str, str]  # the command that exports each of those, by the name of its record
    flags: str  # for `w2vbench run`
    vectors: Path
    chart: Path
    trials: Sequence[Trial]
    records: tuple[Record, Record]  # of the default and of the winner
    options: Options
    score_at_chance: float | None  # that of the best trial, if it is no better than chance
    shortage: Note | None  # the budget was too small for a search
    export_command: str  # for the winner if it is a gain or is needed, and else for the default

    @property
    def framework(self) -> str:
        return self.records[1].framework

    @property
    def settings(self) -> dict[str, Any]:
        return self.records[1].settings.model_dump(exclude_none=True)

    @property
    def is_gain(self) -> bool:
        return self.low > 0

    @property
    def floors(self) -> dict[str, float]:
        """The score of each other method, by what a sentence calls it."""
        scores = ((one, one.median(self.score)) for one in (self.methods.others if self.methods else ()))
        return {title_of(one): score for one, score in scores if score is not None}

    @property
    def best_method(self) -> str | None:
        return self.methods.choice.method if self.methods and self.methods.choice else None

    def as_json(self) -> dict[str, Any]:
        paths = {"vectors": str(self.vectors), "chart": str(self.chart)}
        return {name: getattr(self, name) for name in _JSON} | paths | {"trials": len(self.trials)}

    def __repr__(self) -> str:
        files = f"Its vectors are in {self.vectors}", f"The chart of the trials is {self.chart}"
        hint = wording.export_hint(self.export_command)
        return "\n".join([*sentences_of(self), *files, hint, *self._against_other_methods()])

    def _against_other_methods(self) -> Iterator[str]:
        if self.methods and self.floors:
            figures = ", ".join(f"{name} {score:.3f}" for name, score in self.floors.items())
            yield f"\nOn the same questions, other methods score: {figures}."
            yield from method_to_use(self.methods, self.exports)


def exceeded_limits(record: Record, options: Options) -> list[str]:
    limits = {
        "--max-train-time": (options.max_train_time, TIME),
        "--max-memory": (options.max_memory, MEMORY),
    }
    return [flag for flag, (most, metric) in limits.items() if most and (record.median(metric) or 0) > most]


def _verdict(tuned: Tuned) -> str:
    default, best = tuned.records
    before = f"{tuned.default:.3f} for {training_name(default)}"
    interval = Metric.named(tuned.score).format_interval(tuned.low, tuned.high)
    gain = f"{tuned.best - tuned.default:+.3f} (95% interval {interval})"
    if len(tuned.trials) == 1:
        return (
            "Nothing was tried: the budget allowed no trial but the default, "
            f"whose {tuned.score} is {tuned.default:.3f}."
        )
    if tuned.score_at_chance is not None:
        return (
            f"No gain: the best trial's {tuned.score} of {tuned.score_at_chance:.3f} is no better than chance, "
            f"so the default ({tuned.default:.3f}) stays."
        )
    if default is best:
        return f"No gain: no trial beat the default, whose {tuned.score} is {tuned.default:.3f}."
    if tuned.is_gain:
        return f"The winner's {tuned.score} is {tuned.best:.3f}, against {before}: a gain of {gain}."
    return f"No gain is shown: the winner's {tuned.score} is {tuned.best:.3f}, against {before}, a change of {gain}."


def sentences_of(tuned: Tuned) -> Iterator[str]:
    default, best = tuned.records
    yield _verdict(tuned)
    yield (
        f"The search had {counted(len(tuned.trials), 'trial')}, on one half of the questions. These figures "
        f"are from the other half, over {counted(len(best.rounds), 'new seed')}."
    )
    if crashed := sum(one.fault == Status.CRASHED for one in tuned.trials):
        yield f"Note: {crashed} of the trials crashed. Their logs are in {tuned.chart.parent}."
    if default is best:
        yield f"The default trains in {_costs(default)}."
    else:
        yield f"The winner trains in {_costs(best)}, and the default in {_costs(default)}."
    yield from (
        f"Note: with the new seeds, the winner is over {flag}."
        for flag in exceeded_limits(best, tuned.options)
    )
    if tuned.shortage:
        yield f"Better settings may well exist: {tuned.shortage}."
    if tuned.shortage and default is best:
        return
    if tuned.is_gain or default is best or exceeded_limits(default, tuned.options):
        yield f"Use: {tuned.flags}"
    else:
        yield f"Keep the default. The winner's flags were: {tuned.flags}"


def _costs(record: Record) -> str:
    return " and ".join(time_and_memory(record))


def tuned_values(settings: Settings) -> str:
    return ", ".join(f"{name} {getattr(settings, name):g}" for name in _TUNED)
