"""The small print of a report."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import stdev

from w2vbench.messages import counted, listed
from w2vbench.ranking.contestant import MEAN_SCORE
from w2vbench.report import wording
from w2vbench.report.cautions import cautions
from w2vbench.report.overview import Board, Overview
from w2vbench.store.record import TIME, Record


def under_a_leaderboard(board: Board, scores: Sequence[str]) -> Iterator[str]:
    yield from filter(None, [board.rows[0].scorer, *cautions(board)])
    if not all(row.is_timed for row in board.ranked):
        yield "the trainings marked contended ran side by side, so their times are not ranked"
    if prices := {f"{row.origin.price_per_hour:g}": None for row in board.ranked if row.cost}:
        count = wording.trainings_priced(row.cost for row in board.ranked if row.cost)
        yield f"cost is for {counted(count, 'training')}, at {listed(list(prices))} an hour"
    if len(sets := board.ranking.main_sets) > 1:
        yield f"{MEAN_SCORE} is the mean of {listed(sets)}"
    timed = [row.record for row in board.ranked if row.record and row.is_timed]
    if len(timed) > 1:
        yield f"timed {listed(list(dict.fromkeys(map(wording.timing, timed))))}"
    if records := {board.label(row): row.record for row in board.ranked if row.record}:
        yield from _of_scores(board, next(iter(records.values())), scores)
        yield from _of_frameworks(records)


def _of_scores(board: Board, first: Record, scores: Sequence[str]) -> Iterator[str]:
    if covered := [f"{name} {first.coverage[name]:.0%}" for name in scores if name in first.coverage]:
        yield f"share of each set that the vocabulary covers: {', '.join(covered)}"
    yield from (wording.floors(name, by_way) for name, by_way in first.counting_floors.items())
    if margins := [f"{name} ±{margin:.3f}" for name in scores if (margin := board.widest_margin(name))]:
        yield f"95% intervals, from the size of each set: {', '.join(margins)}"
    spreads = {
        name: max(
            (stdev(seeds) for row in board.ranked if (seeds := row.samples.get(name, []))[1:]), default=0
        )
        for name in scores
    }
    if largest := [f"{name} {spread:.3f}" for name, spread in spreads.items() if spread]:
        yield f"largest standard deviation over the rounds: {', '.join(largest)}"
    was_tried = (name for name in first.rounds[0].whole_scores if name != "heldout" or first.corpus.holdout)
    if missing := [name for name in was_tried if name not in board.scores]:
        yield f"not applicable to this corpus: {', '.join(missing)}"


def _of_frameworks(records: Mapping[str, Record]) -> Iterator[str]:
    for label, record in records.items():
        facts = [f"{key} = {value}" for key, value in record.details.items()]
        if "ns_exponent" in record.ignored and record.fixed_ns_exponent is not None:
            facts.append(f"ns_exponent is always {record.fixed_ns_exponent:g}")
        if record.ignored:
            facts.append(f"cannot honour {listed(record.ignored)}")
        if gpu := record.rounds[0].gpu:
            peak = record.median(lambda finished: finished.peak_gpu_memory_mib)
            facts.append(f"{'unknown memory' if peak is None else f'{peak:,.0f} MiB at most'} on the {gpu}")
        if facts:
            yield f"{label}: {', '.join(facts)}"


def provenance(board: Board) -> Iterator[str]:
    if rounds := sorted({len(row.samples[TIME]) for row in board.ranked}):
        how_many = f"{rounds[0]} to " * (len(rounds) > 1) + counted(rounds[-1], "round")
        yield f"medians of {how_many}, with the range of times in brackets" if rounds[-1] > 1 else "one round"
    records = (row.record for row in board.ranked if row.record and row.record.framework_version)
    if versions := dict.fromkeys(f"{record.framework} {record.framework_version}" for record in records):
        yield f"versions: {', '.join(versions)}"
    for origin in board.places:
        yield f"machine{f' of {origin.platform}' * (len(board.places) > 1)}: {origin.machine}"


def skips_and_warnings(overview: Overview) -> tuple[list[str], list[str]]:
    skips: list[str] = []
    warnings: list[str] = []
    for origin in overview.origins:
        where = f" on {origin.platform}" if len(Board(overview.current).places) > 1 else ""
        by_reason = defaultdict(list)
        for skip in origin.skips:  # a reason starts with its framework's name
            by_reason[skip.reason.removeprefix(skip.framework)].append(skip)
        for reason, alike in by_reason.items():
            settings = ", ".join(dict.fromkeys(skip.setting for skip in alike))
            frameworks = listed(list(dict.fromkeys(skip.framework for skip in alike)))
            skips.append(f"skipped{where} ({settings}): {frameworks}{reason}")
        warnings += (f"warning{where}: {warning}" for warning in origin.warnings)
    return list(dict.fromkeys(skips)), list(dict.fromkeys(warnings))
