"""The charts of one board's latest results."""

from collections.abc import Callable, Iterator, Sequence
from statistics import median

import numpy as np

from w2vbench.frameworks.contract import PHASES
from w2vbench.messages import counted
from w2vbench.report.html.drawing import Chart, bar, bar_chart, colour, coloured, from_zero, line, line_chart
from w2vbench.report.overview import Board, grouped
from w2vbench.report.rows import Row
from w2vbench.report.wording import trainings_priced
from w2vbench.store.record import MEMORY

_GREYS = {"startup": "#B9BEC6", "vocabulary": "#858B95", "saving": "#555B66"}


def phases(board: Board) -> Iterator[Chart]:
    rows = [row for row in board.ranked if row.is_timed]
    if not any(row.has_phases for row in rows):
        return
    labels, colours = list(map(board.label, rows)), [colour(row.framework) for row in rows]
    traces = [
        bar(
            phase,
            labels,
            [row.phase_seconds(phase) if row.has_phases else None for row in rows],
            marker={"color": _GREYS.get(phase, colours)},
            showlegend=phase in _GREYS,
        )
        for phase in PHASES
    ]
    if any(unsplit := [None if row.has_phases else row.seconds for row in rows]):
        traces.append(
            bar("phases unknown", labels, unsplit, marker={"color": colours, "pattern": {"shape": "/"}})
        )
    yield bar_chart(f"{board.title}: training is in colour", traces, "seconds", mode="stack")


def peak_memory(board: Board) -> Iterator[Chart]:
    if rows := [row for row in board.ranked if row.samples[MEMORY]]:
        rows.sort(key=lambda row: median(row.samples[MEMORY]))
        marker = {"color": [colour(row.framework) for row in rows]}
        peaks = bar("peak", list(map(board.label, rows)), [row.median(MEMORY) for row in rows], marker=marker)
        yield bar_chart(f"{board.title}: peak", [peaks], "MiB")


def memory_over_time(board: Board) -> Iterator[Chart]:
    traces = []
    for row in board.ranked:
        if row.record and (levels := (last := row.record.rounds[-1]).memory_over_time_mib):
            moments = np.linspace(0, last.wall_s, len(levels)).round(2).tolist()
            traces.append((row.framework, line(board.label(row), moments, levels, mode="lines")))
    if traces:
        yield from_zero(
            line_chart(f"{board.title}: during the last round", coloured(traces), "seconds", "MiB")
        )


def quality(board: Board) -> Iterator[Chart]:
    if board.scores:
        yield _by_row(
            board, "by set", "score (1 is perfect)", board.scores, lambda row: map(row.median, board.scores)
        )


def analogy_sections(board: Board) -> Iterator[Chart]:
    if sections := list(dict.fromkeys(name for row in board.ranked for name in row.sections)):
        yield _by_row(
            board,
            "analogies by section",
            "share answered correctly",
            sections,
            lambda row: map(row.sections.get, sections),
        )


def _by_row(
    board: Board, title: str, unit: str, names: Sequence[str], values: Callable[[Row], Iterator[float | None]]
) -> Chart:
    traces = [(row.framework, bar(board.label(row), names, list(values(row)))) for row in board.ranked]
    return bar_chart(f"{board.title}: {title}", coloured(traces), unit)


def machines(board: Board) -> Iterator[Chart]:
    """Each framework at its fastest on each machine."""
    timed = [row for row in board.ranked if row.is_timed]
    if len({row.origin.place for row in timed}) < 2:
        return
    count = trainings_priced(row.cost for row in timed if row.cost)
    figures: dict[tuple[str, str], Callable[[Row], float | None]] = {
        ("time", "seconds"): lambda row: row.seconds,
        (f"cost of {counted(count, 'training')}", "in the unit of the prices"): lambda row: (
            row.cost and count * row.cost
        ),
    }
    for (title, unit), figure in figures.items():
        traces = []
        for rows in grouped(filter(figure, timed), lambda row: row.framework):
            fastest = [same[0] for same in grouped(rows, lambda row: row.origin.place)]
            places = [board.place(row.origin) for row in fastest]
            traces.append((rows[0].framework, bar(rows[0].framework, places, list(map(figure, fastest)))))
        if traces:
            yield bar_chart(f"{board.title}: {title}", coloured(traces), unit)
