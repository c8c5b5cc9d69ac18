"""How much slower than its baseline a run may be for reasons other than its code."""

from collections.abc import Callable, Sequence
from statistics import fmean

from w2vbench.store.record import Record, Round

# Turns cost most frameworks a little, and make some faster. docs/method.md has the measurements.
_MOST_COST_OF_TURNS, _MOST_COST_OF_WHOLE_RUNS = 0.10, 0.30
# A write that two cores share costs one to three of a core's own, and nine once the host has moved them apart.
_DISTANT, _MORE_DISTANT, _MOST_COST_OF_DISTANCE = 4, 1.4, 2.2
_LEAST_DRIFT = 0.05


def allowance_for_turns(base: Record, head: Record) -> float:
    """Return the share by which the head may be slower because only one of the two mostly took turns."""
    before, after = (
        2 * sum(bool(one.turn_s) for one in side.rounds) > len(side.rounds) for side in (base, head)
    )
    if before == after:
        return 0
    return _MOST_COST_OF_TURNS if after else _MOST_COST_OF_WHOLE_RUNS


def allowance_for_the_machine(bases: Sequence[Record], head: Record) -> float:
    """Return the share by which the head's CPU time rose, as far as the machine's own speed can explain it."""
    before = [one for base in bases for one in base.rounds]
    after = head.rounds
    if not (before and after and all(one.own_write_ns and one.cpu_s for one in (*before, *after))):
        return 0

    def rise(figure: Callable[[Round], float | None]) -> float:
        return fmean(figure(one) or 0 for one in after) / fmean(figure(one) or 0 for one in before)

    def distance(one: Round) -> float:
        return (one.shared_write_ns or 1) / (one.own_write_ns or 1)

    factor = max(1, rise(lambda one: one.own_write_ns))
    if (
        head.settings.workers > 1
        and max(map(distance, after)) >= _DISTANT
        and rise(distance) >= _MORE_DISTANT
    ):
        factor *= _MOST_COST_OF_DISTANCE
    share = min(factor, rise(lambda one: one.cpu_s)) - 1
    return share if share >= _LEAST_DRIFT else 0
