"""The end of a tuning: what to use, whether it is a gain, and the chart of its trials."""

import html
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from w2vbench.frameworks.contract import as_flags
from w2vbench.messages import counted
from w2vbench.options import TuneOptions
from w2vbench.plan import Entry
from w2vbench.report import wording
from w2vbench.report.html.drawing import coloured, line, line_chart, text
from w2vbench.settings import Settings
from w2vbench.store.record import Record
from w2vbench.store.trials import Trial

_TUNED = ("epochs", "window", "negative", "alpha", "sample", "ns_exponent")


@dataclass(frozen=True, repr=False)
class Tuned:
    """`default` and `best` are means on the test half, and `low` and `high` the 95% interval of the gain."""

    framework: str
    settings: dict[str, Any]
    score: str
    default: float
    best: float
    low: float
    high: float
    floors: Mapping[str, float]  # what the test half scores without training, by the way that it is done
    vectors: Path
    chart: Path
    trials: Sequence[Trial]
    records: tuple[Record, Record]  # of the default and of the winner
    limits: TuneOptions
    framework_file: str | None  # of a trainer of the user's
    rejection: str | None = None  # why the default stays, though a trial may have scored higher
    shortage: str | None = None  # says that the budget was too small for a search, and what would do

    @property
    def is_gain(self) -> bool:
        return self.low > 0

    @property
    def flags(self) -> str:
        """For `w2vbench run`."""
        values = {name: value for name, value in self.records[1].settings.stated.items() if name != "workers"}
        own = {"add-framework": self.framework_file} if self.framework_file else {}
        return shlex.join(as_flags({**own, "frameworks": self.framework, **values}))

    def as_json(self) -> dict[str, Any]:
        names = (
            "framework",
            "settings",
            "score",
            "default",
            "best",
            "low",
            "high",
            "is_gain",
            "floors",
            "flags",
        )
        paths = {"vectors": str(self.vectors), "chart": str(self.chart)}
        return {name: getattr(self, name) for name in names} | paths | {"trials": len(self.trials)}

    def __repr__(self) -> str:
        return "\n".join(
            [
                *_sentences(self),
                f"Its vectors are in {self.vectors}",
                f"The chart of the trials is {self.chart}",
            ]
        )


def _sentences(tuned: Tuned) -> Iterator[str]:
    default, best = tuned.records
    before = f"{tuned.default:.3f} for {wording.training(default)}"
    gain = f"{tuned.best - tuned.default:+.3f} (95% interval {wording.interval(tuned.score, tuned.low, tuned.high)})"
    if tuned.rejection:
        yield f"No gain: {tuned.rejection}, so the default ({tuned.default:.3f}) stays."
    elif default is best:
        yield f"No gain: no trial beat the default, whose {tuned.score} is {tuned.default:.3f}."
    elif tuned.is_gain:
        yield f"The winner's {tuned.score} is {tuned.best:.3f}, against {before}: a gain of {gain}."
    else:
        yield f"No gain is shown: the winner's {tuned.score} is {tuned.best:.3f}, against {before}, a change of {gain}."
    yield (
        f"The search had {counted(len(tuned.trials), 'trial')}, on one half of the questions. These figures "
        f"are from the other half, over {counted(len(best.rounds), 'new seed')}."
    )
    if tuned.floors:
        yield f"The {wording.floors(tuned.score, tuned.floors)}."
    if beaten := wording.beaten_by_counting(tuned.score, tuned.best, tuned.floors):
        yield f"Note: {beaten}."
    if default is best:
        yield f"The default trains in {_costs(default)}."
    else:
        yield f"The winner trains in {_costs(best)}, and the default in {_costs(default)}."
    yield from (
        f"Note: with the new seeds, the winner is over {flag}." for flag in limits_passed(best, tuned.limits)
    )
    if tuned.shortage:
        yield f"Better settings may well exist: {tuned.shortage}."
    if tuned.shortage and default is best:
        return
    if tuned.is_gain or default is best or any(limits_passed(default, tuned.limits)):
        yield f"Use: {tuned.flags}"
    else:
        yield f"Keep the default. The winner's flags were: {tuned.flags}"


def _costs(record: Record) -> str:
    return ", ".join(wording.typical_round(record).split(", ")[:2]).replace(", ", " and ")


def limits_passed(record: Record, limits: TuneOptions) -> Iterator[str]:
    if limits.max_train_time and (record.median(lambda one: one.wall_s) or 0) > limits.max_train_time:
        yield "--max-train-time"
    if limits.max_memory and (record.median(lambda one: one.peak_memory_mib) or 0) > limits.max_memory:
        yield "--max-memory"


def trial_line(trial: Trial, entry: Entry, score: str, is_best: bool) -> str:
    figures = "" if trial.score is None else f"{score} {trial.score:.3f} in {trial.time_s:.1f} s"
    outcome = ", ".join(filter(None, [figures, trial.fault, "the best so far" * is_best]))
    return f"{entry.framework.name} {entry.setting.name}, {_values(trial.settings)}: {outcome}"


def _values(settings: Settings) -> str:
    return ", ".join(f"{name} {getattr(settings, name):g}" for name in _TUNED)


def chart_page(tuned: Tuned, frameworks: Sequence[str]) -> str:
    """`frameworks` has that of each start."""
    from plotly.io import to_html

    def points(name: str, trials: Sequence[Trial], **more: object) -> dict[str, Any]:
        labels = [text(", ".join(filter(None, [_values(one.settings), one.fault]))) for one in trials]
        times, scores = [one.time_s for one in trials], [one.score for one in trials]
        return line(name, times, scores, mode="markers", hovertext=labels, **more)

    scored = sorted((one for one in tuned.trials if one.score is not None), key=lambda one: one.time_s or 0)
    usable = [one for one in scored if not one.fault]
    frontier = list(accumulate((one.score or 0 for one in usable), max))
    steps = {"mode": "lines", "line": {"color": "#888", "width": 1.5, "shape": "hv"}}
    traces = [line("the best within that time", [one.time_s for one in usable], frontier, **steps)]
    traces += coloured(
        [
            (name, points(name, [one for one in usable if frameworks[one.start] == name]))
            for name in dict.fromkeys(frameworks)
        ]
    )
    marked = {
        "over a limit": ([one for one in scored if one.fault], "x-thin-open", 8),
        "the default": (tuned.trials[:1], "square-open", 16),
        "the best trial" if tuned.rejection else "the winner": (
            [max(usable, key=lambda one: one.score or 0)],
            "circle-open",
            18,
        ),
    }
    for name, (trials, symbol, size) in marked.items():
        traces += [points(name, trials, marker={"symbol": symbol, "size": size, "color": "#444"})] * bool(
            trials
        )
    chart = line_chart(
        "", traces, "seconds to train", f"{tuned.score} on the validation half", rangemode="tozero"
    )
    figure = {"data": chart.data, "layout": chart.layout | {"height": 480}}
    # Plotly's other buttons include one that uploads the chart.
    config = {"displaylogo": False, "modeBarButtons": [["toImage", "resetScale2d"]]}
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        '<link rel="icon" href="data:,"><title>Quality against time</title>'
        '<body style="font-family: sans-serif; max-width: 60em; margin: 1em auto"><h1>Quality against time</h1>'
        + "".join(f"<p>{html.escape(sentence)}</p>" for sentence in _sentences(tuned))
        + str(to_html(figure, config, full_html=False, validate=False))
    )
