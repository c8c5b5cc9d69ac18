"""A trained model as a whole, and how two of them differ in their words and neighbours."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from w2vbench.messages import Progress, silent
from w2vbench.quality.answers import Answers
from w2vbench.quality.neighbours import Search
from w2vbench.quality.next_item import Lists
from w2vbench.quality.vectors import Vectors, unit_rows

_SEED = 2017


@dataclass(frozen=True)
class Model:
    """Vectors, lists of neighbours, or both. Where it has lists, those are what is served."""

    counts: Mapping[str, float]  # of its words, commonest first
    answers: Answers

    @classmethod
    def without_counts(cls, vectors: Vectors) -> Self:
        """Take the rows to be in order of frequency, and their counts to follow Zipf's law."""
        return cls({word: 1 / rank for rank, word in enumerate(vectors.words, 1)}, Answers(vectors))

    def nearest(self, words: Sequence[str], count: int, progress: Progress = silent) -> dict[str, list[str]]:
        """Return the neighbours of those of these words that it has."""
        if (lists := self.answers.lists) is not None:
            return {word: list(lists[word][:count]) for word in words if word in lists}
        assert self.answers.vectors
        return Search.by_cosine(self.answers.vectors).lists(words, count, progress)


def sample_of(words: Sequence[str], count: int) -> list[str]:
    """Choose up to so many words by seed, and keep their order."""
    rows = np.random.default_rng(_SEED).permutation(len(words))[:count]
    return [words[row] for row in np.sort(rows)]


def shares_kept(old: Lists, new: Lists) -> dict[str, float]:
    """Return the share of each word's old neighbours that are still among its new ones."""
    return {
        word: len(set(before) & set(new[word])) / len(before)
        for word, before in old.items()
        if before and word in new
    }


def share_of_use(words: Collection[str], counts: Mapping[str, float]) -> float:
    """Return the share of all occurrences that these words have."""
    return sum(counts[word] for word in words) / sum(counts.values())


def cosines_with_themselves(old: Vectors, new: Vectors, words: Sequence[str]) -> NDArray[np.float32]:
    before, after = (unit_rows(one.in_order(words).matrix) for one in (old, new))
    return np.asarray((before * after).sum(axis=1), np.float32)
