"""A change in how trainings are measured must not look like a change in them."""

import math

from w2vbench.gate.metrics import values
from w2vbench.store.record import MEMORY, Record

# Turns cost most frameworks a little, and make some faster. docs/verdicts.md has the measurements.
_MOST_COST_OF_TURNS, _MOST_COST_OF_WHOLE_RUNS = 0.10, 0.30


def allowance_for_turns(base: Record, head: Record) -> float:
    """The share by which the head may be slower because only one of the two took turns."""
    before, after = ({bool(finished.turn_s) for finished in record.rounds} for record in (base, head))
    if len(before | after) < 2:
        return 0
    return _MOST_COST_OF_TURNS if after == {True} else _MOST_COST_OF_WHOLE_RUNS


def alike_values(base: Record, head: Record, metric: str) -> tuple[list[float], list[float]]:
    """Rounds of the first release left out the pages that a tree shares with other programs. Beside them, all do."""
    if metric == MEMORY and any(one.shared_files_mib is None for one in (*base.rounds, *head.rounds)):
        return _without_shared_files(base), _without_shared_files(head)
    return values(base, metric), values(head, metric)


def _without_shared_files(record: Record) -> list[float]:
    return [math.log(one.peak_memory_mib - (one.shared_files_mib or 0)) for one in record.rounds]
