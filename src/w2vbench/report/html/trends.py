"""The charts that follow results along something: time spent, workers, corpus size or history."""

from collections.abc import Callable, Iterator, Sequence

from w2vbench.report import scaling
from w2vbench.report.answer import main_score
from w2vbench.report.html.drawing import Chart, Trace, coloured, from_zero, line, line_chart, text
from w2vbench.report.overview import Board, Overview, grouped
from w2vbench.report.rows import Row
from w2vbench.results.record import MEMORY, TIME

_GUIDE = {"mode": "lines", "hoverinfo": "skip", "line": {"color": "#888", "width": 1, "dash": "dot"}}
_UNITS = {TIME: "seconds", MEMORY: "peak MiB"}
_MOST_MARKERS = 60


def frontier(rows: Sequence[Row], score: str) -> list[Row]:
    """Those that no faster training matches, within the score's margin."""
    best: list[Row] = []
    for row in sorted(rows, key=lambda row: (row.seconds, -(row.median(score) or 0))):
        if not best or (row.median(score) or 0) - (_margin(row, score) or 0) > (best[-1].median(score) or 0):
            best.append(row)
    return best


def _margin(row: Row, score: str) -> float | None:
    return row.record.margin(score) if row.record else None


def quality_against_time(overview: Overview) -> Iterator[Chart]:
    timed = (
        row for row in overview.current if row.is_timed and not (row.record and row.record.corpus.part_of)
    )
    for rows in grouped(timed, lambda row: (row.corpus_id, row.scorer)):
        target = next((row.record.target for row in rows if row.record and row.record.target), {})
        score = next(iter(target), None) or main_score(rows[0].scores)
        if score and len(scored := [row for row in rows if row.samples.get(score)]) > 1:
            yield _trade_off(Board(scored), score, target.get(score))


def _trade_off(everyone: Board, score: str, target: float | None) -> Chart:
    best, times = frontier(everyone.rows, score), sorted(row.seconds for row in everyone.rows)
    steps = _GUIDE | {"line": {"color": "#888", "width": 1.5, "shape": "hv"}}
    traces = [line("frontier", [row.seconds for row in best], [row.median(score) for row in best], **steps)]
    if target is not None:
        traces.append(line("target", [times[0], times[-1]], [target, target], **_GUIDE))
    contestants = grouped(everyone.ranked, everyone.contestant)
    traces += coloured([(rows[0].framework, _points(everyone, rows, score)) for rows in contestants])
    if times[-1] < 10 * times[0]:
        return line_chart(everyone.rows[0].corpus, traces, "seconds", score, rangemode="tozero")
    return line_chart(
        everyone.rows[0].corpus,
        traces,
        "seconds (log scale)",
        score,
        type="log",
        dtick="D2",
        minorloglabels="complete",
    )


def _points(board: Board, rows: Sequence[Row], score: str) -> Trace:
    settings = [text(row.record.setting if row.record else row.setting) for row in rows]
    scores = [row.median(score) for row in rows]
    margins = {"array": [_margin(row, score) for row in rows], "color": "#8886", "thickness": 1, "width": 0}
    times = [row.seconds for row in rows]
    return line(board.contestant(rows[0]), times, scores, mode="markers", hovertext=settings, error_y=margins)


def by_workers(board: Board) -> Iterator[Chart]:
    if not (curves := scaling.by_workers(board)):
        return
    counts = sorted({point.workers for curve in curves for point in curve})
    traces = [
        (
            curve[0].row.framework,
            line(
                board.label(curve[0].row, without="workers"),
                [one.workers for one in curve],
                [one.speed_up for one in curve],
                error_y={
                    "array": [one.interval and one.interval[1] - one.speed_up for one in curve],
                    "arrayminus": [one.interval and one.speed_up - one.interval[0] for one in curve],
                    "thickness": 1,
                },
            ),
        )
        for curve in curves
    ]
    ideal = line("ideal", counts, [count / counts[0] for count in counts], **_GUIDE)
    yield from_zero(
        line_chart(
            f"{board.title}: by workers",
            [*coloured(traces), ideal],
            "workers",
            "speed-up of training (×)",
            tickvals=counts,
        )
    )


def by_corpus_size(overview: Overview, board: Board) -> Iterator[Chart]:
    curves = scaling.by_corpus_size(overview, board)
    for metric, unit in _UNITS.items() if curves else []:
        traces = [
            (
                curve[0].framework,
                line(
                    board.contestant(curve[0]),
                    list(map(scaling.tokens, curve)),
                    [row.median(metric) for row in curve],
                ),
            )
            for curve in curves
        ]
        yield from_zero(
            line_chart(
                f"{board.title}: {metric} by corpus size",
                coloured(traces),
                "tokens",
                unit,
                rangemode="tozero",
            )
        )


def history(overview: Overview, board: Board) -> Iterator[Chart]:
    if not (benchmarks := overview.history(board)):
        return
    for metric in filter(None, [TIME, MEMORY, main_score(board.scores)]):
        traces = coloured(
            [(runs[-1].framework, _over_runs(board.label(runs[-1]), runs, metric)) for runs in benchmarks]
        )
        chart = line_chart(
            f"{board.title}: {metric}",
            [*traces, *_marks(benchmarks, metric)],
            "date (UTC)",
            _UNITS.get(metric, metric),
            type="date",
        )
        yield from_zero(chart) if metric in _UNITS else chart


def _figure(row: Row, metric: str) -> float | None:
    value = row.median(metric) if (row.is_timed if metric == TIME else row.is_valid) else None
    return None if value is None else round(value, 4)


def _over_runs(name: str, runs: Sequence[Row], metric: str) -> Trace:
    mode = "lines+markers" if len(runs) <= _MOST_MARKERS else "lines"
    return _dated(name, runs, [_figure(row, metric) for row in runs], mode=mode, connectgaps=True)


def _dated(name: str, runs: Sequence[Row], values: Sequence[float | None], **more: object) -> Trace:
    def described(row: Row) -> str:
        version = row.record.framework_version if row.record else None
        return text(", ".join(filter(None, [row.origin.name, version, row.origin.commit])))

    dates = [f"{row.origin.started:%Y-%m-%d %H:%M:%S}" for row in runs]
    return line(name, dates, values, hovertext=list(map(described, runs)), **more)


def _marks(benchmarks: Sequence[Sequence[Row]], metric: str) -> Iterator[Trace]:
    def is_new_version(before: Row, row: Row) -> bool:
        return bool(
            before.record and row.record and before.record.framework_version != row.record.framework_version
        )

    def has_regressed(_: Row, row: Row) -> bool:
        return any(found.metric == metric for found in (row.record.regressions if row.record else []))

    kinds: dict[str, tuple[Callable[[Row, Row], bool], str, str]] = {
        "new version": (is_new_version, "diamond-open", "#888"),
        "regression": (has_regressed, "circle-open", "#E0342B"),
        "failed": (lambda _, row: not row.is_valid, "x", "#E0342B"),
    }
    for name, (applies, symbol, shade) in kinds.items():
        steps = [
            step
            for runs in benchmarks
            for step in zip([runs[0], *runs], runs, strict=False)
            if applies(*step)
        ]
        # A training that gave no figure is marked at the level of the one before it.
        levels = [row.median(metric) or before.median(metric) or 0 for before, row in steps]
        if steps:
            marker = {
                "symbol": symbol,
                "color": shade,
                "size": 13,
                "line": {"width": 2 * symbol.endswith("open")},
            }
            yield _dated(name, [row for _, row in steps], levels, mode="markers", marker=marker)
