"""Each benchmark from run to run: its steps, the commands that find their causes, and its charts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from w2vbench.flags import as_command, to_flags
from w2vbench.frameworks.originalc import OriginalC
from w2vbench.frameworks.python_trainer import PythonTrainer
from w2vbench.frameworks.registry import BY_NAME
from w2vbench.report.boards import Board, measured
from w2vbench.report.drawing import GREY, UNITS, Chart, Trace, coloured, from_zero, line, line_chart, text
from w2vbench.report.overview import Overview
from w2vbench.report.reproducing import work_flags
from w2vbench.stats.allowances import allowance_for_turns
from w2vbench.stats.baseline import changed
from w2vbench.stats.metric import Limits, Metric
from w2vbench.stats.steps import FEWEST_RUNS, Step, find_steps
from w2vbench.store.migrations import counts_shared_memory
from w2vbench.store.record import MEMORY, RESOURCES, Origin, Record

_MOST_MARKERS = 60
_MOST_NAMED_RUNS = 8
_RED = "#E0342B"
_GREEN = "#2E9E4F"

# Runs are evenly spaced, in their order: by date, those of one busy day would cover each other.
Positions = Mapping[Origin, int]


@dataclass(frozen=True)
class HistoryStep:
    board: Board
    benchmark: str
    metric: Metric
    step: Step
    record: Record  # the first at the new level
    before: Record  # the step is very likely between this one and the next
    after: Record

    @property
    def is_worse(self) -> bool:
        return self.metric.loss(self.step.change) > 0

    @property
    def size(self) -> str:
        return self.metric.format_change(self.step.change)

    @property
    def title(self) -> str:
        when = "gradually, around" if self.step.is_gradual else "at"
        return f"{self.benchmark}: {self.metric.name} {self.size} {when} {_run_name(self.record)}"

    @property
    def changes(self) -> list[str]:
        """What differs between the runs on either side."""
        old = self.before
        new = self.after
        found = list(changed(_versions(old), _versions(new)))
        if old.dependencies and new.dependencies:  # older runs have none
            found += changed(old.dependencies, new.dependencies)
        if old.origin.hardware != new.origin.hardware:
            found.append(f"machine {old.origin.machine} → {new.origin.machine}")
        return found

    @property
    def other_causes(self) -> list[str]:
        """What may have caused it, other than the code."""
        sides = (self.before, self.after)
        found = []
        if len({(one.origin.place, one.origin.software) for one in sides}) > 1:
            found.append("The machine changed")
        if self.metric.is_time and allowance_for_turns(*sides):
            found.append("Only one of the two took turns on the CPU")
        if self.metric.name == MEMORY and len(set(map(counts_shared_memory, sides))) > 1:
            found.append("Only one of the two counts the memory shared with other programs")
        return found

    @property
    def sentences(self) -> list[str]:
        low, high = map(self.metric.format_change, (self.step.low, self.step.high))
        gradual = "A slope fits better than a step, so there may be no single cause."
        return [
            f"A change for the {'worse' if self.is_worse else 'better'} of {self.size} ({low} to {high}), "
            f"between {_run_name(self.before)} and {_run_name(self.after)}.",
            *([gradual] if self.step.is_gradual else []),
            f"What changed: {'; '.join(self.changes) or 'nothing that a saved run records'}.",
            *(f"{cause}, so no commit need be to blame." for cause in self.other_causes),
        ]

    @property
    def commands(self) -> dict[str, str]:
        """The commands that could find its cause, by their purpose."""
        name = self.record.framework
        adapter = BY_NAME.get(self.record.framework)
        found = {}
        old = self.before.framework_version
        new = self.after.framework_version
        if old and new and old != new and adapter and issubclass(adapter, PythonTrainer):
            words = ["ab", f"{name}@{old}", f"{name}@{new}", "--same-dependencies"]
            found["To compare the two versions"] = as_command([*words, *work_flags(self.record)])
        old = self.before.origin.commit
        new = self.after.origin.commit
        if not (old and new) or old == new:
            return found
        if not self.is_worse:
            return found | {"To list the commits": f"git log --oneline {old}..{new}"}
        # After its @, the C tool takes a program. Only a TOML file can say how to build it.
        side = f"{name}.toml" if adapter in (None, OriginalC) else f"{name}@."
        words = ["bisect", old, new, *to_flags({"side": side, "metric": self.metric.name})]
        purpose = f"To find the commit, if {name} or its trainer is in the repository of these runs"
        return found | {purpose: as_command([*words, *work_flags(self.record)])}


def steps_of(overview: Overview) -> list[HistoryStep]:
    """Return the steps of every benchmark, the latest first."""
    steps = [step for board in overview.boards for step in _steps_on(overview, board)]
    return sorted(steps, key=lambda step: step.record.origin.started, reverse=True)


def _steps_on(overview: Overview, board: Board) -> Iterator[HistoryStep]:
    for history in overview.history(board):
        if len(history) < FEWEST_RUNS or (latest := history[-1]).is_from_2017:
            continue
        benchmark = f"{board.label(latest)}, {board.title}"
        for metric in map(Limits(latest.limits).metric, dict.fromkeys([*RESOURCES, *board.scores])):
            figures = {one: figure for one in history if (figure := _fair_median(metric, one)) is not None}
            records = list(figures)
            for step in find_steps(metric, list(figures.values())):
                around = records[step.at], records[step.last_before], records[step.first_after]
                yield HistoryStep(board, benchmark, metric, step, *around)


def _fair_median(metric: Metric, record: Record) -> float | None:
    """Return the figure, unless it means nothing. One that cannot be ranked can still be followed over time."""
    return measured(metric, record) if (record.is_timed if metric.is_time else record.is_valid) else None


def _run_name(record: Record) -> str:
    return f"{record.origin.name} ({record.origin.started:%Y-%m-%d})"


def _versions(record: Record) -> dict[str, str]:
    origin = record.origin
    facts = {record.framework: record.framework_version, "commit": origin.commit, "system": origin.software}
    return {name: value or "unknown" for name, value in facts.items()} | record.details


def history_charts(overview: Overview, steps: Sequence[HistoryStep], board: Board) -> Iterator[Chart]:
    """Yield a chart of time, of memory, of the main score, and of any other score with a step."""
    if not (histories := overview.history(board)):
        return
    origins = dict.fromkeys(record.origin for history in histories for record in history)
    positions = {origin: at for at, origin in enumerate(sorted(origins, key=lambda one: one.started))}
    steps = [step for step in steps if step.board is board]
    for name in dict.fromkeys([*board.ranking.deciding_metrics, *(step.metric.name for step in steps)]):
        metric = board.ranking.metric(name)
        lines = [(one[-1], _history_line(board.label(one[-1]), one, metric, positions)) for one in histories]
        own_steps = [step for step in steps if step.metric.name == name]
        traces = [
            *coloured([(record.framework, trace) for record, trace in lines]),
            *_event_marks(histories, metric, positions),
            *_step_marks(own_steps, positions),
        ]
        unit = UNITS.get(name, name)
        ticks = _ticks(list(positions), {positions[one.record.origin] for one in own_steps})
        chart = line_chart(f"{board.title}: {name}", traces, "run, oldest first", unit, **ticks)
        yield from_zero(chart) if metric.is_ratio else chart


def _ticks(origins: Sequence[Origin], of_steps: set[int]) -> dict[str, object]:
    """Name the run of each step, and as many others as there is room for."""
    spacing = (len(origins) - 1) / (_MOST_NAMED_RUNS - 1)
    evenly = {round(tick * spacing) for tick in range(_MOST_NAMED_RUNS)}
    named = sorted(of_steps | {at for at in evenly if all(abs(at - step) > spacing / 2 for step in of_steps)})
    names = [f"{text(origins[at].name)}<br>{origins[at].started:%Y-%m-%d}" for at in named]
    return {"tickvals": named, "ticktext": names, "tickangle": -60, "tickfont": {"size": 10}}


def _history_line(name: str, history: Sequence[Record], metric: Metric, positions: Positions) -> Trace:
    mode = "lines+markers" if len(history) <= _MOST_MARKERS else "lines"
    figures = [(figure := _fair_median(metric, record)) and round(figure, 4) for record in history]
    return _at_runs(name, history, figures, positions, mode=mode, connectgaps=True)


def _at_runs(
    name: str, records: Sequence[Record], values: Sequence[float | None], positions: Positions, **more: object
) -> Trace:
    def described(record: Record) -> str:
        origin = record.origin
        facts = origin.name, f"{origin.started:%Y-%m-%d %H:%M}", record.framework_version, origin.commit
        return text(", ".join(filter(None, facts)))

    places = [positions[record.origin] for record in records]
    return line(
        name, places, values, hovertext=list(map(described, records)), hoverinfo="y+text+name", **more
    )


def _step_marks(steps: Sequence[HistoryStep], positions: Positions) -> Iterator[Trace]:
    for name, is_worse, shade in ("step for the worse", True, _RED), ("step for the better", False, _GREEN):
        if some := [step for step in steps if step.is_worse == is_worse]:
            symbols = ["triangle-up" if one.step.change > 0 else "triangle-down" for one in some]
            yield _at_runs(
                name,
                [one.record for one in some],
                [measured(one.metric, one.record) for one in some],
                positions,
                mode="markers+text",
                text=[f"<b>{one.size}</b>" for one in some],
                textposition=["top left" if one.step.change > 0 else "bottom left" for one in some],
                textfont={"shadow": "auto"},
                cliponaxis=False,
                marker={"symbol": symbols, "color": shade, "size": 15, "line": {"color": "#fff", "width": 1}},
            )


def _event_marks(
    histories: Sequence[Sequence[Record]], metric: Metric, positions: Positions
) -> Iterator[Trace]:
    def has_regressed(_: Record, record: Record) -> bool:
        return any(finding.metric in metric.sets for finding in record.regressions)

    events: dict[str, tuple[Callable[[Record, Record], bool], str, str]] = {
        "new version": (
            lambda old, new: old.framework_version != new.framework_version,
            "diamond-open",
            GREY,
        ),
        "new machine": (lambda old, new: old.origin.place != new.origin.place, "square-open", GREY),
        "regression": (has_regressed, "circle-open", _RED),
        "failed": (lambda _, record: not record.is_valid, "x", _RED),
    }
    neighbours = [
        pair for history in histories for pair in zip([history[0], *history], history, strict=False)
    ]
    for name, (happened, symbol, shade) in events.items():
        if pairs := [pair for pair in neighbours if happened(*pair)]:
            # A training that gave no figure is marked at the level of the one before it.
            levels = [measured(metric, new) or measured(metric, old) or 0 for old, new in pairs]
            outline = {"width": 2 if symbol.endswith("open") else 0}
            marker = {"symbol": symbol, "color": shade, "size": 13, "line": outline}
            yield _at_runs(name, [new for _, new in pairs], levels, positions, mode="markers", marker=marker)
