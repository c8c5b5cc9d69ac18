"""Figures and one-line summaries, worded once for every place that shows them."""

import math
from collections.abc import Iterable, Mapping

from w2vbench.corpus.prepared import PreparedCorpus
from w2vbench.machine import Machine
from w2vbench.messages import counted, quoted
from w2vbench.ranking.contestant import RATIOS
from w2vbench.ranking.leads import Lead
from w2vbench.runner.race import TURN_S
from w2vbench.store.record import Record, Round, Timing

HELDOUT_RANKS_POORLY = (
    "heldout shows that a training learned, but hardly which learned best; "
    "add a task of your own with --classify, --word-pairs or --next-item"
)
OBJECTIVES_IN_WORDS = {
    "sg-ns": "skip-gram with negative sampling",
    "cbow-ns": "CBOW with negative sampling",
    "sg-hs": "skip-gram with hierarchical softmax",
    "cbow-hs": "CBOW with hierarchical softmax",
}
_TOKENS_SHOWN = 6
_SMALLEST_SUM = 0.01


def figure(value: float | None, form: str) -> str:
    return "n/a" if value is None else format(value, form)


def headline_scores(finished: Round) -> list[str]:
    return [name for name in finished.whole_scores if finished.quality[name] is not None]


def duration(seconds: float) -> str:
    """Of an estimate."""
    if seconds < 85:
        return f"about {max(10, round(seconds, -1)):.0f} seconds"
    minutes = max(2, round(seconds / 60))
    return f"about {minutes} minutes" if minutes < 120 else f"about {minutes / 60:.0f} hours"


def money(amount: float) -> str:
    """In the unit of the user's price. One training often costs a fraction of a cent."""
    return f"{amount:,.{max(2, 2 - math.floor(math.log10(amount)))}f}"


def trainings_priced(costs: Iterable[float]) -> int:
    """How many trainings to give the cost of, so that it reads as money."""
    return 1_000 if min(costs, default=1) < _SMALLEST_SUM else 1


def gap(metric: str, change: float) -> str:
    """Of a contestant against the leader."""
    return f"{1 + change:,.2f}×" if metric in RATIOS else f"{change:+.3f}"


def interval(metric: str, low: float, high: float) -> str:
    return f"{1 + low:,.2f}–{1 + high:,.2f}" if metric in RATIOS else f"{low:+.3f} to {high:+.3f}"


def gap_with_interval(lead: Lead) -> str:
    return f"{gap(lead.metric, lead.change)} ({interval(lead.metric, lead.low, lead.high)})"


def timing(record: Record) -> str:
    if record.timing is Timing.TURNS:
        turn_s = next((one.turn_s for one in record.rounds if one.turn_s), TURN_S)
        return f"in turns of {1000 * turn_s:.0f} ms"
    if record.timing is Timing.WHOLE_RUNS:
        return f"as alternating whole runs (noisier than taking turns), because {record.why_whole_runs}"
    return "one after another"


def floors(score: str, by_way: Mapping[str, float]) -> str:
    return f"floors of {score}, without vectors: {', '.join(f'{value:.3f} by {way}' for way, value in by_way.items())}"


def beaten_by_counting(score: str, best: float, floors: Mapping[str, float]) -> str | None:
    if not floors or floors[way := max(floors, key=floors.__getitem__)] < best:
        return None
    return f"counting beats these vectors: {way} get {score} {floors[way]:.3f}, and the vectors {best:.3f}"


def workload(benchmarks: int, rounds: int, searching: bool, budget_s: float | None = None) -> str:
    tests, each = counted(benchmarks, "benchmark"), counted(rounds, "round")
    if budget_s:
        return f"{tests}, with rounds added until the verdicts are settled or {budget_s:,g} s are spent"
    if searching:
        return f"{tests}, each trained for more and more epochs until it reaches the target, with {each} for each try"
    return f"{tests} × {each} = {counted(benchmarks * rounds, 'training')}"


def training(record: Record) -> str:
    part = f" on {record.corpus.name}" if record.corpus.part_of else ""
    return f"{record.framework} {record.setting}{part}"


def latest_round(record: Record) -> str:
    if record.has_failed:
        return f"FAILED ({record.status})"
    return typical_round(record.model_copy(update={"rounds": record.rounds[-1:]}))


def typical_round(record: Record) -> str:
    """The medians of its main figures."""
    seconds, mib = record.median(lambda one: one.wall_s), record.median(lambda one: one.peak_memory_mib)
    names = list(record.target) or headline_scores(record.rounds[0])[:2]
    scores = (f"{name} {figure(record.score(name), '.3f')}" for name in names)
    return ", ".join([f"{figure(seconds, '.1f')} s", f"{figure(mib, ',.0f')} MiB", *scores])


def machine(described: Machine) -> str:
    memory = described.memory_limit_gib or described.memory_gib
    return ", ".join(
        [described.cpu_model, counted(described.usable_cores, "core"), f"{memory} GiB", *described.gpus]
    )


def preparation(corpus: PreparedCorpus) -> str:
    summary = corpus.summary
    changes = "; ".join(f"{change}: {count:,}" for change, count in summary.changes.items())
    return (
        f"{corpus.name}: {summary.tokens:,} tokens to train on{', the rest held out' * bool(corpus.holdout)}; "
        f"{len(summary.counts):,} different words ({changes or 'the text needed no cleaning'})\n"
        f"its first tokens: {' '.join(quoted(token, 40) for token in corpus.first_tokens(_TOKENS_SHOWN))}"
    )
