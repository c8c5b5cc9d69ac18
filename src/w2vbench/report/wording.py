"""Figures and one-line summaries, worded once for every place that shows them."""

from w2vbench.corpus.prepared import PreparedCorpus
from w2vbench.measure.machine import Machine
from w2vbench.results.record import Record, Round, Status


def figure(value: float | None, form: str) -> str:
    return "n/a" if value is None else format(value, form)


def headline_scores(finished: Round) -> list[str]:
    return [name for name in finished.whole_scores if finished.quality[name] is not None]


def latest_round(record: Record) -> str:
    if record.status is not Status.OK:
        return f"FAILED ({record.status})"
    finished = record.rounds[-1]
    scores = (f"{name} {finished.quality[name]:.3f}" for name in headline_scores(finished)[:2])
    return ", ".join([f"{finished.wall_s:.1f} s", f"{finished.peak_memory_mib:,.0f} MiB", *scores])


def machine(described: Machine) -> str:
    return f"machine: {described.cpu_model}, {described.usable_cores} cores, {described.memory_gib} GiB"


def preparation(corpus: PreparedCorpus) -> str:
    summary = corpus.summary
    changes = "; ".join(f"{change}: {count:,}" for change, count in summary.changes.items())
    return (
        f"{corpus.name}: {summary.tokens:,} tokens to train on, {len(summary.counts):,} different words "
        f"({changes or 'nothing changed'})"
    )
