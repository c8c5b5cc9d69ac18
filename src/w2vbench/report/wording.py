"""Figures and one-line summaries, worded once for every place that shows them."""

import math
from collections.abc import Sequence

from w2vbench.corpus.prepared import PreparedCorpus
from w2vbench.machine.description import Machine
from w2vbench.results.record import Record, Round


def figure(value: float | None, form: str) -> str:
    return "n/a" if value is None else format(value, form)


def headline_scores(finished: Round) -> list[str]:
    return [name for name in finished.whole_scores if finished.quality[name] is not None]


def money(amount: float) -> str:
    """In the unit of the user's price. One training often costs a fraction of a cent."""
    return f"{amount:,.{max(2, 2 - math.floor(math.log10(amount)))}f}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def workload(benchmarks: int, rounds: int, searching: bool) -> str:
    tests, each = counted(benchmarks, "benchmark"), counted(rounds, "round")
    if searching:
        return f"{tests}, each a search whose tries take up to {each}"
    return f"{tests} × {each} = {counted(benchmarks * rounds, 'training')}"


def training(record: Record) -> str:
    part = f" on {record.corpus.name}" if record.corpus.part_of else ""
    return f"{record.framework} {record.setting}{part}"


def latest_round(record: Record) -> str:
    if record.has_failed:
        return f"FAILED ({record.status})"
    finished = record.rounds[-1]
    names = list(record.target) or headline_scores(finished)[:2]
    scores = (f"{name} {figure(finished.quality[name], '.3f')}" for name in names)
    return ", ".join([f"{finished.wall_s:.1f} s", f"{finished.peak_memory_mib:,.0f} MiB", *scores])


def machine(described: Machine) -> str:
    memory = described.memory_limit_gib or described.memory_gib
    return ", ".join(
        [described.cpu_model, counted(described.usable_cores, "core"), f"{memory} GiB", *described.gpus]
    )


def preparation(corpus: PreparedCorpus) -> str:
    summary = corpus.summary
    changes = "; ".join(f"{change}: {count:,}" for change, count in summary.changes.items())
    return (
        f"{corpus.name}: {summary.tokens:,} tokens to train on, {len(summary.counts):,} different words "
        f"({changes or 'nothing changed'})"
    )
