"""Remember which lines or edges a model was trained on, without keeping any of them: a Bloom filter with one hash."""

import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint32]

# About one in sixteen of all other lines then seems to be seen too, so the filter proves nothing of a single line.
_BITS_EACH = 16
_MOST_BITS = 1 << 27
_STANDARD_ERRORS = 3
_FEWEST_LONG_LINES = 20
_SHORTEST_LONG_LINE = 4


@dataclass(frozen=True)
class Seen:
    bits: NDArray[np.uint8]  # packed

    @classmethod
    def of(cls, hashes: Hashes) -> Self:
        is_set = np.zeros(min(_MOST_BITS, _BITS_EACH * max(len(hashes), 64)), bool)
        is_set[hashes % len(is_set)] = True
        return cls(np.packbits(is_set))

    def least_share_of(self, hashes: Hashes) -> float:
        """Return the share of these that it has seen at the least, allowing for those that only seem so."""
        is_set = np.unpackbits(self.bits)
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
    return crc32(" ".join(sorted(line)).encode())
