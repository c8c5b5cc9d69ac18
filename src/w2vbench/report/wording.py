"""Figures and phrases, worded once for every place that shows them."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from w2vbench.messages import Note, counted, listed
from w2vbench.quality.links import LINK_AUC
from w2vbench.quality.next_item import HIT_RATE
from w2vbench.stats.comparison import Standing
from w2vbench.stats.metric import MEAN_SCORE, Metric
from w2vbench.stats.ranking import Lead
from w2vbench.store.record import COST, TURN_S, Record, Timing

HELDOUT_RANKS_POORLY = Note(
    "heldout shows that a training learned, but hardly which learned best",
    "add a task of your own with --classify, --word-pairs or --next-item",
)
_OBJECTIVES = {
    "sg-ns": "skip-gram with negative sampling",
    "cbow-ns": "CBOW with negative sampling",
    "sg-hs": "skip-gram with hierarchical softmax",
    "cbow-hs": "CBOW with hierarchical softmax",
}
_SMALLEST_SUM = 0.01


class Statement(NamedTuple):
    """Text whose first words the page sets in bold."""

    heading: str
    text: str

    def __str__(self) -> str:
        return f"{self.heading}: {self.text}"


def distinct(names: Iterable[str]) -> str:
    """List each name once, in words. Return an empty string if there are none."""
    unique = list(dict.fromkeys(names))
    return listed(unique) if unique else ""


def span(counts: Iterable[int], noun: str = "") -> str:
    """Write the range of some counts, such as `3 to 5 rounds`, or their one value."""
    *lower, most = sorted(set(counts))
    end = counted(most, noun) if noun else f"{most:,}"
    return f"{lower[0]:,} to {end}" if lower else end


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def objectives(records: Iterable[Record]) -> str:
    return distinct(
        "word2vec" if one.is_from_2017 else _OBJECTIVES[one.settings.objective] for one in records
    )


def work(records: Sequence[Record]) -> str:
    """Say how much was trained, such as `10 epochs of 443,894 tokens, 2 workers, 3 rounds`."""
    epochs = span((record.settings.epochs for record in records), "epoch")
    workers = span((record.settings.workers for record in records), "worker")
    rounds = span([len(record.rounds) for record in records if record.is_valid] or [0], "round")
    return f"{epochs} of {records[0].corpus.tokens or 0:,} tokens, {workers}, {rounds}"


def kind_of_data(record: Record) -> str:
    reading = record.corpus.reading
    if LINK_AUC in record.scoring.sets:
        return "graph"
    if "--baskets" in reading:
        return "baskets"
    return "click log" if HIT_RATE in record.scoring.sets or "--next-item" in reading else "text"


def score_in_words(score: str) -> str:
    return "mean score" if score == MEAN_SCORE else score


def money(amount: float) -> str:
    """Write an amount in the unit of the user's price, with at least three digits."""
    return f"{amount:,.{max(2, 2 - math.floor(math.log10(amount)))}f}"


def trainings_priced(records: Iterable[Record]) -> int:
    """Return how many trainings to give the cost of. One often costs a fraction of a cent."""
    costs = filter(None, (record.median(COST) for record in records))
    return 1_000 if min(costs, default=1) < _SMALLEST_SUM else 1


def pricing(records: Iterable[Record]) -> str:
    """Say what the costs of these records are for, or nothing if they have none."""
    priced = [record for record in records if record.median(COST)]
    prices = distinct(f"{record.origin.price_per_hour:g}" for record in priced)
    return prices and f"for {counted(trainings_priced(priced), 'training')}, at {prices} an hour"


def gap(lead: Lead) -> str:
    return Metric.named(lead.metric).format_gap(lead.change)


def interval(lead: Lead) -> str:
    return Metric.named(lead.metric).format_interval(lead.low, lead.high)


def gap_with_interval(lead: Lead) -> str:
    return f"{gap(lead)} ({interval(lead)})"


def timing(record: Record) -> str:
    if record.timing is Timing.TURNS:
        turn_s = next((one.turn_s for one in record.rounds if one.turn_s), TURN_S)
        return f"in turns of {1000 * turn_s:.0f} ms"
    if record.timing is Timing.WHOLE_RUNS:
        return f"as alternating whole runs (noisier than taking turns), because {record.why_whole_runs}"
    return "one after another"


def standing_of_the_other(lead: Lead) -> str:
    return "behind" if lead.verdict is Standing.AHEAD else lead.verdict


def as_flags(settings: Iterable[str]) -> str:
    return listed([f"--{name}" for name in settings])


def rough_count(count: int) -> str:
    """Write a count to two digits, such as 17 million."""
    rough = float(f"{count:.2g}")
    unit, word = (1e9, " billion") if rough >= 1e9 else (1e6, " million") if rough >= 1e6 else (1, "")
    return f"{rough / unit:,g}{word}"


def export_hint(command: str, what: str = "it") -> str:
    return f"To train {what} on everything: {command}"
