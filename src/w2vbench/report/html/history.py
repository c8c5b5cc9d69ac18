"""Each benchmark from run to run, with its steps."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from w2vbench.report.answer import main_score
from w2vbench.report.html.drawing import UNITS, Chart, Trace, coloured, from_zero, line, line_chart, text
from w2vbench.report.overview import Board, Overview
from w2vbench.report.rows import Origin, Row
from w2vbench.report.steps import HistoryStep, steps_on_board
from w2vbench.store.record import COSTS

_MOST_MARKERS = 60
_MOST_NAMED_RUNS = 8
_RED, _GREEN, _GREY = "#E0342B", "#2E9E4F", "#888"

# Runs are evenly spaced, in their order: by date, those of one busy day would cover each other.
Positions = Mapping[Origin, int]


def history(overview: Overview, board: Board) -> Iterator[Chart]:
    if not (benchmarks := overview.history(board)):
        return
    origins = sorted(
        dict.fromkeys(row.origin for runs in benchmarks for row in runs), key=lambda one: one.started
    )
    positions = {origin: position for position, origin in enumerate(origins)}
    steps = list(steps_on_board(overview, board))
    metrics = [*COSTS, main_score(board.scores), *(step.metric for step in steps)]
    for metric in dict.fromkeys(filter(None, metrics)):
        lines = [
            (runs[-1].framework, _over_runs(board.label(runs[-1]), runs, metric, positions))
            for runs in benchmarks
        ]
        marks = [
            *_marks(benchmarks, metric, positions),
            *_steps([step for step in steps if step.metric == metric], positions),
        ]
        chart = line_chart(
            f"{board.title}: {metric}",
            [*coloured(lines), *marks],
            "run, oldest first",
            UNITS.get(metric, metric),
            **_named_runs(origins),
        )
        yield from_zero(chart) if metric in UNITS else chart


def _named_runs(origins: Sequence[Origin]) -> dict[str, object]:
    last = len(origins) - 1
    named = sorted({round(tick * last / (_MOST_NAMED_RUNS - 1)) for tick in range(_MOST_NAMED_RUNS)})
    names = [f"{text(origins[at].name)}<br>{origins[at].started:%Y-%m-%d}" for at in named]
    return {"tickvals": named, "ticktext": names, "tickangle": -60, "tickfont": {"size": 10}}


def _over_runs(name: str, runs: Sequence[Row], metric: str, positions: Positions) -> Trace:
    mode = "lines+markers" if len(runs) <= _MOST_MARKERS else "lines"
    figures = [(figure := row.fair_median(metric)) and round(figure, 4) for row in runs]
    return _at_runs(name, runs, figures, positions, mode=mode, connectgaps=True)


def _at_runs(
    name: str, runs: Sequence[Row], values: Sequence[float | None], positions: Positions, **more: object
) -> Trace:
    def described(row: Row) -> str:
        version = row.record.framework_version if row.record else None
        when = f"{row.origin.started:%Y-%m-%d %H:%M}"
        return text(", ".join(filter(None, [row.origin.name, when, version, row.origin.commit])))

    places = [positions[row.origin] for row in runs]
    return line(name, places, values, hovertext=list(map(described, runs)), hoverinfo="y+text+name", **more)


def _steps(steps: Sequence[HistoryStep], positions: Positions) -> Iterator[Trace]:
    for name, is_worse, shade in ("step for the worse", True, _RED), ("step for the better", False, _GREEN):
        if some := [step for step in steps if step.is_worse == is_worse]:
            symbols = ["triangle-up" if one.step.change > 0 else "triangle-down" for one in some]
            yield _at_runs(
                name,
                [one.row for one in some],
                [one.row.median(one.metric) for one in some],
                positions,
                mode="markers+text",
                text=[f"<b>{one.size}</b>" for one in some],
                textposition=["top left" if one.step.change > 0 else "bottom left" for one in some],
                textfont={"shadow": "auto"},
                cliponaxis=False,
                marker={"symbol": symbols, "color": shade, "size": 15, "line": {"color": "#fff", "width": 1}},
            )


def _marks(benchmarks: Sequence[Sequence[Row]], metric: str, positions: Positions) -> Iterator[Trace]:
    def is_new_version(before: Row, row: Row) -> bool:
        return bool(
            before.record and row.record and before.record.framework_version != row.record.framework_version
        )

    def has_regressed(_: Row, row: Row) -> bool:
        return any(found.metric == metric for found in (row.record.regressions if row.record else []))

    kinds: dict[str, tuple[Callable[[Row, Row], bool], str, str]] = {
        "new version": (is_new_version, "diamond-open", _GREY),
        "new machine": (
            lambda before, row: before.origin.hardware != row.origin.hardware,
            "square-open",
            _GREY,
        ),
        "regression": (has_regressed, "circle-open", _RED),
        "failed": (lambda _, row: not row.is_valid, "x", _RED),
    }
    for name, (applies, symbol, shade) in kinds.items():
        pairs = [
            pair
            for runs in benchmarks
            for pair in zip([runs[0], *runs], runs, strict=False)
            if applies(*pair)
        ]
        # A training that gave no figure is marked at the level of the one before it.
        levels = [row.median(metric) or before.median(metric) or 0 for before, row in pairs]
        if pairs:
            marker = {
                "symbol": symbol,
                "color": shade,
                "size": 13,
                "line": {"width": 2 * symbol.endswith("open")},
            }
            yield _at_runs(name, [row for _, row in pairs], levels, positions, mode="markers", marker=marker)
