"""The fewest epochs that reach a target."""

from collections.abc import Callable

from w2vbench.quality.scorer import shortfalls
from w2vbench.store.record import Record


def fewest_epochs(reaches: Callable[[int], bool], most: int) -> int | None:
    """Double until it is reached, then halve the gap down to a tenth, below which noise would decide.

    It starts at 1, because a small corpus is overfitted: more epochs can miss what fewer reach.
    """
    too_few, enough = 0, 1
    while not reaches(enough):
        if enough == most:
            return None
        too_few, enough = enough, min(2 * enough, most)
    while enough - too_few > max(1, enough // 10):
        middle = (too_few + enough) // 2
        too_few, enough = (too_few, middle) if reaches(middle) else (middle, enough)
    return enough


def is_out_of_reach(record: Record, rounds: int) -> bool:
    """Whether so many of its rounds have missed a score that the median of all must miss it too."""
    return any(
        2 * sum(bool(shortfalls(finished.quality, {name: least})) for finished in record.rounds) > rounds
        for name, least in record.target.items()
    )
