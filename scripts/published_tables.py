"""Print the tables of docs/results.md from saved runs: `python scripts/published_tables.py docs/runs`."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from w2vbench.messages import counted
from w2vbench.ranking.contestant import Contestant
from w2vbench.ranking.leads import Standing
from w2vbench.ranking.standings import Ranking
from w2vbench.report import wording
from w2vbench.report.console import warn
from w2vbench.report.loading import load_rows
from w2vbench.report.overview import Board, Overview, Search, record_of
from w2vbench.report.rows import Row
from w2vbench.report.scaling import Point, by_workers
from w2vbench.store.record import MEMORY, TIME

Line = Mapping[str, str]


def tables(overview: Overview) -> Iterator[tuple[str, list[Line]]]:
    for board in overview.boards:
        curves = by_workers(board)
        yield board.title, list(map(_speed_up, curves)) if curves else list(_leaderboard(board))
    for search in overview.searches:
        yield search.ranking.title, list(_time_to_quality(search))


def _leaderboard(board: Board) -> Iterator[Line]:
    ranking, score = board.ranking, board.ranking.main_score
    assert score
    for row in board.by_speed:
        one = board.contestants[row]
        quality = {score: f"{ranking.figure(one, score):.3f}", "against the best": _gap(ranking, one, score)}
        yield {**_costs(ranking, row, one), **quality}


def _time_to_quality(search: Search) -> Iterator[Line]:
    for row, one in search.contestants.items():
        scores = {name: f"{row.median(name):.3f}" for name in search.target}
        yield {**_costs(search.ranking, row, one), "epochs": str(record_of(row).settings.epochs), **scores}


def _speed_up(curve: Sequence[Point]) -> Line:
    most = curve[-1]
    assert most.interval
    return {
        "framework": most.row.framework,
        **{f"training s, {counted(one.workers, 'worker')}": f"{one.seconds:.1f}" for one in curve},
        "speed-up": "{:.2f}× ({:.2f}–{:.2f}), {}".format(most.speed_up, *most.interval, most.verdict),
    }


def _costs(ranking: Ranking, row: Row, one: Contestant) -> Line:
    return {
        "framework": one.name,
        "time s": f"{row.seconds:.1f}",
        "against the fastest": _gap(ranking, one, TIME),
        "training s": f"{row.phase_seconds('training'):.1f}",
        "peak MiB": f"{ranking.figure(one, MEMORY):,.0f}",
    }


def _gap(ranking: Ranking, one: Contestant, metric: str) -> str:
    if not (lead := ranking.lead_over(one, metric)):
        return "**leads**"
    return (
        f"{wording.gap_with_interval(lead)}, {'behind' if lead.verdict is Standing.AHEAD else lead.verdict}"
    )


def _as_markdown(lines: Sequence[Line]) -> str:
    rule = ["--:" if cell[0].isdigit() and "(" not in cell else "---" for cell in lines[0].values()]
    rows = [list(lines[0]), rule, *(list(line.values()) for line in lines)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


if __name__ == "__main__":
    for title, lines in tables(Overview.of_rows(load_rows(list(map(Path, sys.argv[1:])), warn))):
        print(f"{title}\n\n{_as_markdown(lines)}\n")
