"""What a reader must know before trusting a board's ranking."""

from collections.abc import Callable, Iterator

from w2vbench.report.overview import Board, grouped
from w2vbench.report.rows import Row
from w2vbench.report.wording import beaten_by_counting, listed
from w2vbench.results.record import Record

_MOST_OUTSIDE_TRAINING = 1 / 3
_NO_TIME_S, _MOST_WORDS_PER_CPU_S = 0.1, 10e6


def cautions(board: Board) -> Iterator[str]:
    def those(applies: Callable[[Row], object]) -> str:
        labels = dict.fromkeys(board.label(row) for row in board.ranked if applies(row))
        return listed(list(labels)) if labels else ""

    timed = [row for row in board.ranked if row.is_timed]
    if idle := those(did_no_work):
        yield f"{idle} may have done no work: the same vectors in every round, in no time; look for a cached file"
    if deaf := those(lambda row: _ignores_its_seed(row) and not did_no_work(row)):
        yield f"{deaf} wrote the same vectors for every seed; check that it uses the seed, and no cached file"
    yield from _beaten_by_counting(board)
    if slowed := those(lambda row: row.record and row.record.busy):
        yield f"other programs slowed {slowed}"
    if unchecked := those(lambda row: row.record and not (row.record.thresholds or row.record.target)):
        yield f"no threshold applied, so nothing checked that {unchecked} learned anything"
    if any(len({row.origin for row in rows}) > 1 for rows in grouped(timed, lambda row: row.origin.place)):
        runs = listed(list(dict.fromkeys(row.origin.name for row in timed)))
        yield f"these rows come from different runs ({runs}), and the machine may have drifted between them"
    if len({row.record.corpus.vocabulary for row in board.ranked if row.record}) > 1:
        yield "these rows keep different words, so their scores come from different questions"
    if len(timed) > 1 and (short := those(_is_mostly_overhead)):
        yield f"over a third of the time of {short} is outside training; for a longer job, go by the training phase"


def _beaten_by_counting(board: Board) -> Iterator[str]:
    records = [row.record for row in board.ranked if row.record]
    for name, floors in list(records[0].counting_floors.items())[:1] if records else []:
        if beaten := beaten_by_counting(name, max(record.score(name) or 0 for record in records), floors):
            yield beaten


def did_no_work(row: Row) -> bool:
    """Equal bytes alone prove nothing: a trainer with one thread and a fixed seed repeats itself too."""
    record = row.record
    if not record or row.is_built_in:
        return False
    cpu_s = record.median(lambda finished: finished.cpu_s) or 0
    words = record.corpus.tokens * record.settings.epochs
    return _wrote_the_same_vectors(record) and cpu_s < max(_NO_TIME_S, words / _MOST_WORDS_PER_CPU_S)


def _ignores_its_seed(row: Row) -> bool:
    if not row.record or "seed" in row.record.ignored:
        return False
    return len(row.record.rounds) > 1 and _wrote_the_same_vectors(row.record)


def _wrote_the_same_vectors(record: Record) -> bool:
    hashes = {finished.vectors_sha256 for finished in record.rounds}
    return len(hashes) == 1 and None not in hashes


def _is_mostly_overhead(row: Row) -> bool:
    training = row.phase_seconds("training")
    return training is not None and 1 - training / row.seconds > _MOST_OUTSIDE_TRAINING
