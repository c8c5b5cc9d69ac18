"""Each contestant's gap to the leader, with its interval."""

import math
from collections.abc import Iterator

from w2vbench.ranking.contestant import RATIOS
from w2vbench.ranking.standings import Standings
from w2vbench.report import wording
from w2vbench.report.html.drawing import Chart, bar_chart, colour, text
from w2vbench.report.overview import Board
from w2vbench.store.record import COSTS


def gaps_to_the_leader(board: Board) -> Iterator[Chart]:
    for metric in filter(None, [*COSTS, board.ranking.main_score]):
        if (standings := board.ranking.standings(metric)) and standings.leads:
            yield _chart(board, metric, standings)


def _chart(board: Board, metric: str, standings: Standings) -> Chart:
    leads, level = standings.leads.values(), int(metric in RATIOS)
    frameworks = {one: row.framework for row, one in board.contestants.items()}
    intervals = {
        "array": [0, *(lead.high - lead.change for lead in leads)],
        "arrayminus": [0, *(lead.change - lead.low for lead in leads)],
    }
    dots = {
        "type": "scatter",
        "name": text(metric),
        "mode": "markers",
        "x": [level, *(level + lead.change for lead in leads)],
        "y": [text(one.name) for one in standings.best_first],
        "error_x": {**intervals, "color": "#888", "thickness": 1.5},
        "marker": {"color": [colour(frameworks[one]) for one in standings.best_first], "size": 9},
        "hovertext": [
            "the leader",
            *(f"{wording.gap_with_interval(lead)}: {lead.verdict}" for lead in leads),
        ],
        "hoverinfo": "y+text",
    }
    unit = "× the leader's (log scale)" if level else "less the leader's"
    chart = bar_chart(f"{board.title}: {metric}; the band is level", [dots], unit)
    limit = min(board.ranking.limits.of(metric), 0.99)
    band = {"type": "rect", "x0": level - limit, "x1": level + limit, "y0": 0, "y1": 1, "yref": "paper"}
    chart.layout["shapes"] = [band | {"fillcolor": "#8883", "line": {"width": 0}, "layer": "below"}]
    if level:
        ends = (
            min(1 - limit, *(1 + lead.low for lead in leads)),
            max(1 + limit, *(1 + lead.high for lead in leads)),
        )
        span = [math.log10(max(ends[0], 0.01) / 1.05), math.log10(ends[1] * 1.05)]
        chart.layout["xaxis"] |= {"type": "log", "range": span, "minorloglabels": "complete"}
    return chart
