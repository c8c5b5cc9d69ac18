"""The charts that follow results along something: time spent, workers or corpus size."""

from collections.abc import Iterator, Sequence

from w2vbench.report import scaling
from w2vbench.report.answer import main_score
from w2vbench.report.html.drawing import UNITS, Chart, Trace, coloured, from_zero, line, line_chart, text
from w2vbench.report.html.history import history as history  # its released place
from w2vbench.report.overview import Board, Overview, grouped
from w2vbench.report.rows import Row

_GUIDE = {"mode": "lines", "hoverinfo": "skip", "line": {"color": "#888", "width": 1, "dash": "dot"}}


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
    for metric, unit in UNITS.items() if curves else []:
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
