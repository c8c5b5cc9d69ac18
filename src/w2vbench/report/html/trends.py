"""The charts that follow results along workers or corpus size."""

from collections.abc import Iterator

from w2vbench.report import scaling
from w2vbench.report.html.drawing import GUIDE, UNITS, Chart, coloured, from_zero, line, line_chart
from w2vbench.report.overview import Board, Overview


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
    ideal = line("ideal", counts, [count / counts[0] for count in counts], **GUIDE)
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
