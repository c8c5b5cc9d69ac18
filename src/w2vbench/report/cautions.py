"""What a reader must know before trusting a board's ranking."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from w2vbench.messages import listed
from w2vbench.quality.next_item import HIT_RATE
from w2vbench.report.overview import Board, grouped
from w2vbench.report.rows import Row
from w2vbench.report.wording import beaten_by_counting
from w2vbench.store.record import TIME, Record

_MOST_OUTSIDE_TRAINING = 1 / 3
_TIMES_POPULARITY = 2  # a hit rate this far above that of the most popular items is no luck
_NO_TIME_S, _MOST_WORDS_PER_CPU_S = 0.1, 10e6


class Caution(NamedTuple):
    fact: str
    advice: str = ""
    metric: str | None = None  # the only one that it casts doubt on
    is_grave: bool = False  # even the chosen vectors may not be worth using


def cautions(board: Board) -> Iterator[str]:
    for fact, advice, *_ in cautions_about(board, board.label, str):
        yield f"{fact}; {advice}" if advice else fact


def grave_cautions(board: Board) -> list[str]:
    return [one.fact for one in cautions_about(board, board.label, str) if one.is_grave]


def cautions_about(
    board: Board, name_row: Callable[[Row], str], name_score: Callable[[str], str]
) -> Iterator[Caution]:
    def those(applies: Callable[[Row], object]) -> str:
        labels = dict.fromkeys(name_row(row) for row in board.ranked if applies(row))
        return listed(list(labels)) if labels else ""

    timed = [row for row in board.ranked if row.is_timed]
    if idle := those(did_no_work):
        yield Caution(
            f"{idle} may have done no work, since the same vectors came almost at once in every round",
            "look for a cached file",
        )
    if deaf := those(lambda row: _ignores_its_seed(row) and not did_no_work(row)):
        yield Caution(
            f"{deaf} wrote the same vectors for every seed",
            "check that the trainer uses its seed and does not copy a cached file",
        )
    yield from _beaten_by_counting(board, name_score)
    if slowed := those(lambda row: row.record and row.record.busy):
        yield Caution(f"other programs slowed {slowed}", metric=TIME)
    if unchecked := those(lambda row: row.record and not _is_known_to_learn(row.record)):
        yield Caution(
            f"no threshold applied, so nothing checked that {unchecked} learned anything", is_grave=True
        )
    if any(len({row.origin for row in rows}) > 1 for rows in grouped(timed, lambda row: row.origin.place)):
        runs = listed(list(dict.fromkeys(row.origin.name for row in timed)))
        yield Caution(
            "the rows come from different runs, and the machine's speed may have changed between them",
            f"the runs are {runs}",
            TIME,
        )
    if len({row.record.corpus.vocabulary for row in board.ranked if row.record}) > 1:
        yield Caution("the rows have different vocabularies, so they were scored on different questions")
    if len(timed) > 1 and (short := those(_is_mostly_overhead)):
        yield Caution(
            f"{short} spent over a third of the time outside training",
            "the training time says more about a longer job",
            TIME,
        )


def _beaten_by_counting(board: Board, name_score: Callable[[str], str]) -> Iterator[Caution]:
    records = [row.record for row in board.ranked if row.record]
    for name, floors in list(records[0].counting_floors.items())[:1] if records else []:
        best = max(record.score(name) or 0 for record in records)
        if beaten := beaten_by_counting(name_score(name), best, floors):
            yield Caution(beaten, metric=name, is_grave=True)


def _is_known_to_learn(record: Record) -> bool:
    floors = record.counting_floors.get(HIT_RATE)
    beats_popularity = floors and (record.score(HIT_RATE) or 0) > _TIMES_POPULARITY * min(floors.values())
    return bool(record.thresholds or record.target or beats_popularity)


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
