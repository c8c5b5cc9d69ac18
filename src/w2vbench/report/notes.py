"""The small print: warnings about a board's records, explanations of its table, and what the runs left out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import stdev
from typing import NamedTuple

from w2vbench.frameworks.contract import PARTLY_MEASURED
from w2vbench.messages import Note, listed
from w2vbench.report import wording
from w2vbench.report.boards import Board, grouped, seconds
from w2vbench.report.overview import Overview
from w2vbench.settings import EXECUTION_SETTINGS
from w2vbench.stats.copying import (
    did_no_work,
    ignores_seed,
)
from w2vbench.stats.learning import is_known_to_learn
from w2vbench.store.record import TIME, TRAINING_TIME, Origin, Record, Skip

_MOST_OUTSIDE_TRAINING = 1 / 3


def warnings_under(board: Board) -> list[Note]:
    """Return the warnings that stand under a leaderboard."""
    return [*([Note(board.scoring)] if board.scoring else []), *warnings_about(board)]


def warnings_about(board: Board, name_record: Callable[[Record], str] | None = None) -> Iterator[Note]:
    """Yield what a reader must know before trusting a board's ranking. A paper gives its own names."""
    records = board.ranking.records
    timed = [record for record in records if record.is_timed]

    def those(applies: Callable[[Record], object]) -> str:
        return wording.distinct(map(name_record or board.label, filter(applies, records)))

    if names := those(did_no_work):
        yield Note(
            f"{names} may have done no work, since the same vectors came almost at once in every round",
            "look for a cached file",
        )
    if names := those(lambda record: ignores_seed(record) and not did_no_work(record)):
        yield Note(
            f"{names} wrote the same vectors for every seed",
            "check that the trainer uses its seed and does not copy a cached file",
        )
    if names := those(lambda record: record.busy):
        yield Note(f"other programs slowed {names}", metric=TIME)
    if names := those(lambda record: not is_known_to_learn(record)):
        yield Note(f"nothing shows that {names} learned anything", is_severe=True)
    origins = list(dict.fromkeys(record.origin for record in timed))
    if len(origins) > len({origin.place for origin in origins}):
        yield Note(
            "the rows come from different runs, and the machine's speed may have changed between them",
            f"the runs are {wording.distinct(origin.name for origin in origins)}",
            metric=TIME,
        )
    if len({record.corpus.vocabulary for record in records}) > 1:
        yield Note("the rows have different vocabularies, so they were scored on different questions")
    if len(timed) > 1 and (names := those(_is_mostly_overhead)):
        yield Note(
            f"{names} spent over a third of the time outside training",
            "the training time says more about a longer job",
            metric=TIME,
            is_minor=True,
        )


def _is_mostly_overhead(record: Record) -> bool:
    training = record.median(TRAINING_TIME)
    return training is not None and 1 - training / seconds(record) > _MOST_OUTSIDE_TRAINING


def partial_measurements(board: Board) -> Iterator[str]:
    for record in board.valid:
        if part := record.details.get(PARTLY_MEASURED):
            yield f"the {PARTLY_MEASURED} of {board.label(record)} are those {part}"


def contention(board: Board) -> Iterator[str]:
    if board.timed != board.valid:
        yield "the trainings marked contended ran side by side, so their times are not ranked"


def explanations(board: Board, scores: Sequence[str]) -> Iterator[str]:
    """Yield how to read a leaderboard that shows these scores."""
    yield from contention(board)
    if pricing := wording.pricing(board.valid):
        yield f"cost is {pricing}"
    if (score := board.ranking.main_score) and score.mean_of:
        yield f"{score.name} is the mean of {listed(score.mean_of)}"
    if not board.valid or board.valid[0].is_from_2017:  # that tool noted none of the rest
        return
    if len(board.timed) > 1:
        yield f"timed {wording.distinct(map(wording.timing, board.timed))}"
    yield from _about_scores(board, scores)
    for record in board.valid:
        if facts := list(_about_framework(record)):
            yield f"{board.label(record)}: {', '.join(facts)}"


def _about_scores(board: Board, scores: Sequence[str]) -> Iterator[str]:
    def largest_deviation(name: str) -> float:
        by_record = (record.figures(name) for record in board.valid)
        return max((stdev(figures) for figures in by_record if len(figures) > 1), default=0)

    first = board.valid[0]
    if covered := [f"{name} {first.coverage[name]:.0%}" for name in scores if name in first.coverage]:
        yield f"share of each set that the vocabulary covers: {', '.join(covered)}"
    if margins := [f"{name} ±{margin:.3f}" for name in scores if (margin := board.widest_margin(name))]:
        yield f"95% intervals, from the size of each set: {', '.join(margins)}"
    if spreads := [f"{name} {spread:.3f}" for name in scores if (spread := largest_deviation(name))]:
        yield f"largest standard deviation over the rounds: {', '.join(spreads)}"
    tried = (name for name in first.rounds[0].whole_scores if name != "heldout" or first.corpus.holdout)
    if missing := [name for name in tried if name not in board.scores]:
        yield f"not applicable to this corpus: {', '.join(missing)}"


def _about_framework(record: Record) -> Iterator[str]:
    yield from (f"{key} = {value}" for key, value in (record.parameters | record.details).items())
    if "ns_exponent" in record.ignored and record.fixed_ns_exponent is not None:
        yield f"ns_exponent is always {record.fixed_ns_exponent:g}"
    if record.ignored:
        yield f"ignores {wording.as_flags(record.ignored)}"
    if gpu := record.rounds[0].gpu:
        peak = record.median_of(lambda finished: finished.peak_gpu_memory_mib)
        yield f"{'unknown memory' if peak is None else f'{peak:,.0f} MiB at most'} on the {gpu}"


def ignored_in_learning(record: Record) -> set[str]:
    """Return the ignored settings that change what is learned."""
    return set(record.ignored) - EXECUTION_SETTINGS - {"seed"}


def who_ignores_what(board: Board) -> list[str]:
    """Say in one line which settings are ignored. Those that ignore the same are named together."""
    clauses = []
    for alike in grouped((one for one in board.valid if one.ignored), lambda one: tuple(one.ignored)):
        names = list(dict.fromkeys(one.framework for one in alike))
        clauses.append(
            f"{listed(names)} {'ignore' if names[1:] else 'ignores'} {wording.as_flags(alike[0].ignored)}"
        )
    return ["; ".join(clauses)] if clauses else []


def failures(records: Iterable[Record], label: Callable[[Record], str]) -> list[str]:
    def line(record: Record) -> str:
        # The message names the framework, but not what tells its records apart.
        which = "" if label(record) == record.framework else f"{label(record)}: "
        return f"not ranked ({which}{record.status}): {record.message}"

    return [line(record) for record in records if record.has_failed]


def provenance(board: Board) -> Iterator[str]:
    """Yield the rounds, versions and machines, for a table that will stand alone."""
    if rounds := [len(record.rounds) for record in board.valid]:
        medians = f"medians of {wording.span(rounds, 'round')}, with the range of times in brackets"
        yield medians if max(rounds) > 1 else "one round"
    versions = (
        f"{one.framework} {one.framework_version}" + (f" on {one.runtime}" if one.runtime else "")
        for one in board.valid
        if one.framework_version
    )
    if known := dict.fromkeys(versions):
        yield f"versions: {', '.join(known)}"
    for origin in board.places:
        yield f"machine{f' of {origin.platform}' if len(board.places) > 1 else ''}: {origin.machine}"


class Skipped(NamedTuple):
    """The skips of one framework for one reason."""

    where: str
    settings: tuple[str, ...]
    framework: str
    reason: str
    is_unavailable: bool

    def __str__(self) -> str:
        return f"skipped{self.where} ({', '.join(self.settings)}): {self.reason}"


def skips_of(overview: Overview) -> list[Skipped]:
    """Return what the runs left out, once however many runs did."""

    def merged(where: str, skips: Sequence[Skip]) -> Skipped:
        settings = tuple(dict.fromkeys(skip.setting for skip in skips))
        first = skips[0]
        return Skipped(where, settings, first.framework, first.reason, first.is_unavailable)

    every = (
        merged(where, alike)
        for origin, where in _runs(overview).items()
        for alike in grouped(origin.skips, lambda skip: (skip.framework, skip.reason))
    )
    return list(dict.fromkeys(every))


def run_warnings(overview: Overview) -> list[str]:
    """Return the warnings that were saved with the runs, once however many runs had them."""
    every = ((where, warning) for origin, where in _runs(overview).items() for warning in origin.warnings)
    return [f"warning{where}: {warning}" for where, warning in dict.fromkeys(every)]


def _runs(overview: Overview) -> dict[Origin, str]:
    """Return the runs of the latest results, each with the words that name its machine if there are several."""
    origins = dict.fromkeys(record.origin for record in overview.current)
    are_several = len({origin.place for origin in origins}) > 1
    return {origin: f" on {origin.platform}" if are_several else "" for origin in origins}
