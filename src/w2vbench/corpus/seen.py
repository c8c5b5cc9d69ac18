"""Remember which lines or edges a model was trained on, without keeping any of them: a Bloom filter with one hash."""

import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2s
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint32]

# Up to one in sixteen of all other lines then seems to be seen too, so the filter proves nothing of a single line.
_SLOTS_EACH = 16
_MOST_SLOTS = 1 << 25
# After these, under a hundredth of a night's vectors is left in those that are shipped.
_NIGHTS_REMEMBERED = 30
_STANDARD_ERRORS = 3
_FEWEST_LONG_LINES = 20
_SHORTEST_LONG_LINE = 4


@dataclass(frozen=True)
class Seen:
    nights_left: NDArray[np.uint8]  # for each slot, until it is forgotten; their number is a power of two

    @classmethod
    def of(cls, hashes: Hashes) -> Self:
        wanted = _SLOTS_EACH * max(len(hashes), 64)
        slots = np.zeros(min(_MOST_SLOTS, 1 << (wanted - 1).bit_length()), np.uint8)
        slots[hashes % len(slots)] = _NIGHTS_REMEMBERED
        return cls(slots)

    def after(self, last_night: "Seen") -> "Seen":
        """Add what the vectors that were carried on had seen. A repeated filter finds the same lines."""
        size = max(len(self.nights_left), len(last_night.nights_left))
        older = last_night.nights_left.clip(min=1) - 1
        return Seen(np.maximum(np.resize(self.nights_left, size), np.resize(older, size)))

    def least_share_of(self, hashes: Hashes) -> float:
        """Return the share of these that it has seen at the least, allowing for those that only seem so."""
        is_set = self.nights_left > 0
        if not len(hashes) or (by_chance := float(is_set.mean())) == 1:
            return 0
        excess = float(is_set[hashes % len(is_set)].mean()) - by_chance
        doubt = _STANDARD_ERRORS * math.sqrt(by_chance * (1 - by_chance) / len(hashes))
        return max(0, (excess - doubt) / (1 - by_chance))


def hashes_of(lines: Iterable[Sequence[str]]) -> Hashes:
    """Hash each different line, whatever the order of its words."""
    return np.unique(np.fromiter(map(_hash_of, lines), np.uint32))


def edges_of(walks: Iterable[Sequence[str]]) -> Iterator[Sequence[str]]:
    return iter({step for walk in walks for step in pairwise(walk)})


def telling_hashes(lines: Iterable[Sequence[str]], but_not: Hashes) -> Hashes:
    """Hash the lines that are not among the others. Short sessions recur by chance, so long ones are preferred."""
    long, short = array("I"), array("I")
    for line in lines:
        (long if len(line) >= _SHORTEST_LONG_LINE else short).append(_hash_of(line))
    of_long = np.setdiff1d(np.asarray(long, np.uint32), but_not)
    if len(of_long) >= _FEWEST_LONG_LINES:
        return of_long
    return np.union1d(of_long, np.setdiff1d(np.asarray(short, np.uint32), but_not))


def _hash_of(line: Sequence[str]) -> int:
    # Not a CRC, under which ids that are alike would share their slots more often than by chance.
    return int.from_bytes(blake2s(" ".join(sorted(line)).encode(), digest_size=4).digest())
