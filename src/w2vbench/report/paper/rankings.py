"""A paper's leaderboards, and its tables of time to quality."""

from collections.abc import Iterator, Mapping, Sequence

from w2vbench.messages import counted, listed
from w2vbench.ranking.contestant import COST, MEAN_SCORE
from w2vbench.report.overview import Board, Search, record_of
from w2vbench.report.paper import captions
from w2vbench.report.paper.columns import TRAINING, Column
from w2vbench.report.paper.names import Names
from w2vbench.report.paper.table import PaperTable
from w2vbench.store.record import MEMORY, TIME

_USUAL_COSTS = (TIME, f"{TIME}_gap", COST, TRAINING, MEMORY)
_SCORES_BESIDE_COSTS, _SCORES_ALONE = 4, 6  # what the width of a page holds


def leaderboard(
    board: Board, offered: Mapping[str, Column], shown: Sequence[str], names: Names
) -> Iterator[PaperTable]:
    """Unless the user chose the columns, the scores that do not fit follow in tables of their own."""
    main = board.ranking.main_sets
    # heldout only checks that a training learned, so it is shown only where it is the main score.
    others = [name for name in board.scores if name not in (*main, "heldout")]
    scores = [*main, *[MEAN_SCORE] * (MEAN_SCORE in offered), *others]
    beside = scores[:_SCORES_BESIDE_COSTS] if len(main) < _SCORES_BESIDE_COSTS else [MEAN_SCORE]
    if not (columns := _pick(offered, shown or [*_USUAL_COSTS, *beside])):
        return
    rows, subject = board.by_speed, captions.subject(board.ranked, names)
    left_out = list(captions.failures(board.rows, board, names))
    yield PaperTable(board.title, subject, board, rows, columns, names, left_out)
    rest = [] if shown else [name for name in scores if name not in beside]
    for start in range(0, len(rest), _SCORES_ALONE):
        some = _pick(offered, rest[start : start + _SCORES_ALONE])
        yield PaperTable(f"{board.title} scores", f"scores of {subject}", board, rows, some, names)


def time_to_quality(
    search: Search, offered: Mapping[str, Column], shown: Sequence[str], names: Names
) -> Iterator[PaperTable]:
    board, rows = search.board, [row for row in search.outcomes if not record_of(row).has_failed]
    rates_differ = len({record_of(row).settings.alpha for row in rows}) > 1
    columns = _pick(offered, shown or ["epochs", *["alpha"] * rates_differ, *search.target, *_USUAL_COSTS])
    if not (rows and columns):
        return
    remarks = ["Each row is the fastest training that reached the target"]
    for row in rows:
        name = names.row(board, row)
        if row not in search.winners:
            epochs = counted(search.most_epochs(row), "epoch")
            remarks.append(
                f"The row of {name} is its best try, since it missed the target with up to {epochs}"
            )
        if len(set(map(captions.objective, rows))) > 1:
            remarks.append(f"The row of {name} is {captions.objective(row)}")
    remarks += captions.failures(search.outcomes, board, names)
    goal = listed([f"{names.score(name)} ≥ {least:g}" for name, least in search.target.items()])
    title = f"time to reach {goal}, for {captions.subject(rows, names)}"
    yield PaperTable(f"time to {search.title}", title, board, rows, columns, names, remarks)


def _pick(offered: Mapping[str, Column], wanted: Sequence[str]) -> list[Column]:
    return [offered[name] for name in dict.fromkeys(wanted) if name in offered]
