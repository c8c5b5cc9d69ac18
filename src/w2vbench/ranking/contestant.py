"""What a ranking needs to know of a training, and which of its scores decides."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

from w2vbench.quality.next_item import HIT_RATE
from w2vbench.quality.similarity_sets import SETS
from w2vbench.store.record import COSTS, Record, Round

COST, MEAN_SCORE = "cost", "mean_score"
RATIOS = (*COSTS, COST)  # the metrics whose gaps are shares, and of which less is better
_STANDARD_SETS = ("wordsim353", "simlex999", "analogy")
_SETS_THAT_WE_BRING = {*SETS, "planted_similarity", "planted_analogy"}


@dataclass(frozen=True, eq=False)
class Contestant:
    name: str
    figures: Mapping[str, Sequence[float]]  # by metric, round by round
    record: Record | None  # the 2017 tool kept none

    @property
    def rounds(self) -> Sequence[Round]:
        return self.record.rounds if self.record else []


def main_sets(contestants: Sequence[Contestant]) -> list[str]:
    if not contestants:
        return []
    shared = [name for name in contestants[0].figures if all(one.figures.get(name) for one in contestants)]
    record = contestants[0].record
    return main_among(shared, record.scoring.sets if record else (), record.floors if record else ())


def main_among(scores: Sequence[str], added_sets: Container[str], probes: Container[str]) -> list[str]:
    """The next item, the user's own task, or else the standard sets. `heldout` ranks poorly, so it comes last."""
    added = [name for name in scores if name in added_sets]
    return (
        [name for name in added if name == HIT_RATE]
        or [name for name in added if name in probes]
        or [name for name in added if name not in _SETS_THAT_WE_BRING]
        or [name for name in scores if name in _STANDARD_SETS]
        or added
        or [name for name in scores if name == "heldout"]
    )
