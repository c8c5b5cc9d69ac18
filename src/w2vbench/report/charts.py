"""The charts of the latest results."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import starmap

import numpy as np

from w2vbench.alternatives.registry import is_floor
from w2vbench.frameworks.contract import PHASES
from w2vbench.messages import counted
from w2vbench.report import wording
from w2vbench.report.boards import Board, Methods, grouped, learning_label, measured, seconds
from w2vbench.report.columns import phase_seconds
from w2vbench.report.drawing import (
    GREY,
    GUIDE,
    UNITS,
    Chart,
    Trace,
    bar,
    bar_chart,
    colour,
    coloured,
    from_zero,
    frontier_line,
    line,
    line_chart,
    text,
)
from w2vbench.report.overview import Overview
from w2vbench.report.scaling import SpeedUp, size_curves, speed_ups
from w2vbench.stats.metric import Metric
from w2vbench.stats.ranking import Ranking, Standings
from w2vbench.store.record import COST, MEMORY, TIME, Record

_GREYS = {"startup": "#B9BEC6", "vocabulary": "#858B95", "saving": "#555B66"}
_OF_WORD2VEC, _OF_ALTERNATIVES = "#0072B2", "#D55E00"
_LOG_SCALE = {"type": "log", "dtick": "D2", "minorloglabels": "complete"}
_SHAPES = ("circle", "square", "diamond", "triangle-up", "cross", "star", "triangle-down", "x", "hourglass")


def gaps_to_the_leader(board: Board) -> Iterator[Chart]:
    for name in board.ranking.deciding_metrics:
        if (standings := board.ranking.standings(name)) and standings.leads:
            yield _gaps(board, board.ranking.metric(name), standings)


def _gaps(board: Board, metric: Metric, standings: Standings) -> Chart:
    leads = standings.leads.values()
    level = 1 if metric.is_ratio else 0
    intervals = {
        "array": [0, *(lead.high - lead.change for lead in leads)],
        "arrayminus": [0, *(lead.change - lead.low for lead in leads)],
    }
    dots = {
        "type": "scatter",
        "name": text(metric.name),
        "mode": "markers",
        "x": [level, *(level + lead.change for lead in leads)],
        "y": [text(board.label(record)) for record in standings.best_first],
        "error_x": {**intervals, "color": GREY, "thickness": 1.5},
        "marker": {"color": [colour(record.framework) for record in standings.best_first], "size": 9},
        "hovertext": ["the leader", *(f"{wording.gap_with_interval(one)}: {one.verdict}" for one in leads)],
        "hoverinfo": "y+text",
    }
    unit = "× the leader's (log scale)" if metric.is_ratio else "less the leader's"
    chart = bar_chart(f"{board.title}: {metric.name} against the leader; the band is level", [dots], unit)
    limit = min(metric.limit, 0.99)
    band = {"type": "rect", "x0": level - limit, "x1": level + limit, "y0": 0, "y1": 1, "yref": "paper"}
    chart.layout["shapes"] = [
        band | {"fillcolor": "rgba(136,136,136,0.2)", "line": {"width": 0}, "layer": "below"}
    ]
    if metric.is_ratio:
        low = 1 + min(-limit, *(one.low for one in leads))
        high = 1 + max(limit, *(one.high for one in leads))
        span = [math.log10(max(low, 0.01) / 1.05), math.log10(high * 1.05)]
        chart.layout["xaxis"] |= {"type": "log", "range": span, "minorloglabels": "complete"}
    return chart


def quality_against_time(overview: Overview) -> Iterator[Chart]:
    """Yield a chart for each search, and one for the leaderboards of each corpus."""
    for search in overview.searches:
        name, target = next(iter(search.target.items()))
        title = f"{search.title}: every try, with its epochs"
        yield from _trade_off(title, search.tries, Metric.named(name), target)
    timed = (record for board in overview.boards for record in board.records if record.is_timed)
    for records in grouped(timed, overview.scoring_key):
        if score := Ranking(records).main_score:
            yield from _trade_off(f"{score.name} against time on {records[0].corpus.name}", records, score)


def _trade_off(
    title: str, records: Sequence[Record], score: Metric, target: float | None = None
) -> Iterator[Chart]:
    """Draw quality against time, with a colour for each framework and a shape for each kind of training."""
    scores = {one: value for one in records if one.is_timed and (value := measured(score, one)) is not None}
    if len(scores) < 2:
        return
    board = Board(list(scores))
    fastest = seconds(board.timed[0])
    slowest = seconds(board.timed[-1])
    kinds = {record: kind + board.where(record) for record, kind in _kinds(board.records).items()}
    shapes = {kind: _SHAPES[at % len(_SHAPES)] for at, kind in enumerate(dict.fromkeys(kinds.values()))}
    points = [(seconds(record), value) for record, value in scores.items()]
    traces = [frontier_line("frontier", points, [_margin(score, record) or 0 for record in scores])]
    if target is not None:
        traces.append(line("target", [fastest, slowest], [target, target], **GUIDE))
    for own in grouped(board.timed, lambda record: record.framework):
        name = own[0].framework
        traces += (_points(some, kinds[some[0]], shapes, score) for some in grouped(own, kinds.__getitem__))
        # A point's own entry in the legend would show its shape, which says nothing of the framework.
        shade = colour(name)
        traces.append(
            _legend(name, {"color": shade, "symbol": "line-ew", "line": {"color": shade, "width": 5}})
        )
    traces += [_legend(kind, {"color": GREY, "symbol": f"{shape}-open"}) for kind, shape in shapes.items()]
    if slowest < 10 * fastest:
        yield line_chart(title, traces, "seconds", score.name, rangemode="tozero")
    else:
        yield line_chart(title, traces, "seconds (log scale)", score.name, **_LOG_SCALE)


def _kinds(records: Sequence[Record]) -> dict[Record, str]:
    """Name each one's setting. A search or a large sweep has more than there are shapes, and goes by plain names."""

    def with_epochs(record: Record) -> str:
        label = "+".join(part for part in learning_label(record).split("+") if not part.startswith("epochs"))
        return label if record.is_from_2017 else f"{label}, {counted(record.settings.epochs, 'epoch')}"

    kinds = {record: with_epochs(record) for record in records}
    if records[0].target or len(set(kinds.values())) > len(_SHAPES):
        return {record: record.named_setting for record in records}
    return kinds


def _points(records: Sequence[Record], kind: str, shapes: Mapping[str, str], score: Metric) -> Trace:
    """Draw one framework's trainings of one kind. The page hides them while either name is off in the legend."""
    name = records[0].framework
    margins = [round(_margin(score, record) or 0, 3) for record in records]
    points = line(
        name,
        list(map(seconds, records)),
        [measured(score, record) for record in records],
        mode="markers",
        marker={"color": colour(name), "symbol": shapes[kind], "size": 9},
        hovertext=[text(record.setting) for record in records],
        error_y={"array": margins, "color": "rgba(136,136,136,0.27)", "thickness": 1, "width": 0},
        showlegend=False,
        legendgroup=text(name),
        meta={"entries": [text(name), text(kind)]},
    )
    if records[0].target:
        epochs = [str(record.settings.epochs) for record in records]
        points |= {"mode": "markers+text", "text": epochs, "textposition": "top right"}
    return points


def _legend(name: str, marker: Mapping[str, object]) -> Trace:
    return line(name, [None], [None], mode="markers", marker={"size": 9, **marker}, legendgroup=text(name))


def methods(board: Methods) -> Iterator[Chart]:
    """Draw each method's main score against its time."""
    score = board.ranking.main_score
    timed = [record for record in board.ranking.best_first if record.is_timed and record.median(TIME)]
    if not (score and timed[1:]):
        return
    traces = []
    for number, record in enumerate(timed):
        shade = GREY if is_floor(record.method) else _OF_WORD2VEC if record.is_word2vec else _OF_ALTERNATIVES
        margin = round(_margin(score, record) or 0, 3)
        traces.append(
            line(
                board.label(record),
                [seconds(record)],
                [score.median(record)],
                mode="markers",
                marker={"color": shade, "symbol": _SHAPES[number % len(_SHAPES)], "size": 11},
                error_y={"array": [margin], "color": "rgba(136,136,136,0.4)", "thickness": 1, "width": 0},
            )
        )
    title = f"{board.title}: {score.name} against time"
    yield line_chart(title, traces, "seconds (log scale)", score.name, **_LOG_SCALE)


def _margin(score: Metric, record: Record) -> float | None:
    """Return the 95% margin of a score. The errors of the sets in a mean are independent."""
    return math.hypot(*(record.margin(name) or 0 for name in score.sets)) / len(score.sets) or None


def machines(board: Board) -> Iterator[Chart]:
    """Yield the time and the cost of each framework at its fastest on each machine."""
    if len({record.origin.place for record in board.timed}) < 2:
        return
    count = wording.trainings_priced(board.timed)
    cost = COST, count, f"cost of {counted(count, 'training')}", "in the unit of the prices"
    for metric, times, title, unit in (TIME, 1, "time", "seconds"), cost:
        figures = {record: times * figure for record in board.timed if (figure := record.median(metric))}
        traces = []
        for own in grouped(figures, lambda record: record.framework):
            fastest = [same[0] for same in grouped(own, lambda record: record.origin.place)]
            name = own[0].framework
            places = [board.place(record.origin) for record in fastest]
            traces.append((name, bar(name, places, [figures[record] for record in fastest])))
        if traces:
            yield bar_chart(f"{board.title}: {title}", coloured(traces), unit)


def phases(board: Board) -> Iterator[Chart]:
    records = board.timed
    split = {one for one in records if all(phase_seconds(one, phase) is not None for phase in PHASES)}
    if not split:
        return
    labels = list(map(board.label, records))
    colours = [colour(record.framework) for record in records]
    traces = [
        bar(
            phase,
            labels,
            [phase_seconds(record, phase) if record in split else None for record in records],
            marker={"color": _GREYS.get(phase, colours)},
            showlegend=phase in _GREYS,
        )
        for phase in PHASES
    ]
    if any(unsplit := [None if record in split else seconds(record) for record in records]):
        hatched = {"color": colours, "pattern": {"shape": "/"}}
        traces.append(bar("phases unknown", labels, unsplit, marker=hatched))
    yield bar_chart(f"{board.title}: time by phase, with training in colour", traces, "seconds", mode="stack")


def peak_memory(board: Board) -> Iterator[Chart]:
    peaks = {record: peak for record in board.valid if (peak := record.median(MEMORY))}
    if records := sorted(peaks, key=peaks.__getitem__):
        marker = {"color": [colour(record.framework) for record in records]}
        bars = bar("peak", list(map(board.label, records)), sorted(peaks.values()), marker=marker)
        yield bar_chart(f"{board.title}: peak memory", [bars], "MiB")


def memory_over_time(board: Board) -> Iterator[Chart]:
    traces = []
    for record in board.valid:
        if levels := (last := record.rounds[-1]).memory_over_time_mib:
            moments = np.linspace(0, last.wall_s, len(levels)).round(2).tolist()
            traces.append((record.framework, line(board.label(record), moments, levels, mode="lines")))
    if traces:
        yield from_zero(
            line_chart(f"{board.title}: memory during the last round", coloured(traces), "seconds", "MiB")
        )


def quality(board: Board) -> Iterator[Chart]:
    return _score_bars(board, "score on each set", "score (1 is perfect)", board.scores, Record.median)


def analogy_sections(board: Board) -> Iterator[Chart]:
    scores = {record: record.section_scores("analogy") for record in board.valid}
    sections = (name for by_section in scores.values() for name in by_section)
    title = "analogy accuracy by section"
    unit = "share answered correctly"
    return _score_bars(board, title, unit, sections, lambda record, name: scores[record].get(name))


def _score_bars(
    board: Board, title: str, unit: str, names: Iterable[str], score: Callable[[Record, str], float | None]
) -> Iterator[Chart]:
    if shown := list(dict.fromkeys(names)):
        traces = [
            (record.framework, bar(board.label(record), shown, [score(record, name) for name in shown]))
            for record in board.valid
        ]
        yield bar_chart(f"{board.title}: {title}", coloured(traces), unit)


def by_workers(board: Board) -> Iterator[Chart]:
    def drawn(number: int, curve: Sequence[SpeedUp]) -> tuple[str, Trace]:
        first = curve[0].record
        # Side by side, or all the intervals would lie on one line.
        shift = (number - (len(curves) - 1) / 2) * min(0.03 * (counts[-1] - counts[0]), 0.4 / len(curves))
        errors = {
            "array": [one.interval and one.interval[1] - one.factor for one in curve],
            "arrayminus": [one.interval and one.factor - one.interval[0] for one in curve],
            "thickness": 1,
        }
        workers = [one.workers + shift for one in curve]
        factors = [one.factor for one in curve]
        name = board.label(first, without="workers")
        return first.framework, line(name, workers, factors, error_y=errors, hovertemplate="%{y:.2f}×")

    if curves := speed_ups(board):
        counts = sorted({one.workers for curve in curves for one in curve})
        ideal = line("ideal", counts, [count / counts[0] for count in counts], **GUIDE)
        title = f"{board.title}: speed-up by workers"
        traces = [*coloured(list(starmap(drawn, enumerate(curves)))), ideal]
        yield from_zero(line_chart(title, traces, "workers", "speed-up of training (×)", tickvals=counts))


def by_corpus_size(overview: Overview, board: Board) -> Iterator[Chart]:
    def drawn(curve: Sequence[Record], metric: str) -> tuple[str, Trace]:
        name = curve[0].framework
        tokens = [one.corpus.tokens for one in curve]
        figures = [one.median(metric) for one in curve]
        return name, line(name + board.where(curve[0]), tokens, figures)

    if curves := size_curves(overview, board):
        for metric, unit in UNITS.items():
            title = f"{board.title}: {metric} by corpus size"
            traces = coloured([drawn(curve, metric) for curve in curves])
            yield from_zero(line_chart(title, traces, "tokens", unit, rangemode="tozero"))
