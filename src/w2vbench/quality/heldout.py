"""The score that needs no labels.

In text kept out of training, how often is a word nearer to its true neighbour than to a random word of the
same frequency? Chance is 0.5.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from w2vbench.quality.score import Score, groups_of, influences_on_share, share_interval
from w2vbench.quality.vectors import Rows, Vectors, unit_rows

_REACH = 3
_COMMONEST_LEFT_OUT = 100  # they neighbour everything; a small vocabulary loses only its top tenth
_RIVALS = 4
# With this many independent pairs, random vectors score 0.5 with about this standard error.
_FEWEST_PAIRS, _ERROR_OF_CHANCE = 500, 0.013
_FEWEST_TRAINED_PAIRS = 10
_ERRORS_ABOVE_CHANCE = 5
_PAIRS_AT_ONCE = 8_192
_SEED = 2017


@dataclass(frozen=True)
class HeldOut:
    """The test's pairs, as rows of the vocabulary. A corpus and a min_count fix them for all trainings."""

    words: Rows
    neighbours: Rows
    rivals: Rows  # one line per pair
    tokens: int
    known_tokens: int

    @cached_property
    def independent_pairs(self) -> float:
        if not len(self.words):
            return 0
        low, high = np.sort([self.words, self.neighbours], axis=0)
        _, repeats = np.unique(low * (high.max() + 1) + high, return_counts=True)
        # Kish's effective sample size: a pair that recurs is still one piece of evidence.
        return float(repeats.sum() ** 2 / np.square(repeats).sum())


def build_heldout(passages: Sequence[Sequence[str]], counts: Mapping[str, int]) -> HeldOut:
    """Make the test from the held-out passages. `counts` is the vocabulary, commonest word first."""
    row_of = {word: row for row, word in enumerate(counts)}
    gap = [-1] * _REACH
    rows = np.array([r for words in passages for r in [row_of.get(w, -1) for w in words] + gap], np.intp)
    left = np.concatenate([rows[:-distance] for distance in range(1, _REACH + 1)])
    right = np.concatenate([rows[distance:] for distance in range(1, _REACH + 1)])
    first_row = min(_COMMONEST_LEFT_OUT, len(counts) // 10)
    usable = (np.minimum(left, right) >= first_row) & (left != right)
    words = np.concatenate([left[usable], right[usable]])
    neighbours = np.concatenate([right[usable], left[usable]])
    rivals = _draw_rivals(neighbours, np.fromiter(counts.values(), np.int64))
    return HeldOut(words, neighbours, rivals, sum(map(len, passages)), int(np.count_nonzero(rows >= 0)))


def _draw_rivals(neighbours: Rows, counts: NDArray[np.int64]) -> Rows:
    """Draw words within a tenth of each neighbour's rank, so that knowing frequencies alone earns nothing."""
    random = np.random.RandomState(_SEED)
    # Equal counts are shuffled: their order follows the text, and would pair a word with its own topic.
    row_by_rank = np.lexsort((random.random_sample(len(counts)), -counts))
    ranks = np.argsort(row_by_rank)[neighbours, None]
    reach = np.maximum(10, ranks // 10)
    low = np.maximum(0, ranks - reach)
    high = np.minimum(len(counts), ranks + reach + 1)
    draws = random.random_sample((len(neighbours), _RIVALS))
    rivals: Rows = row_by_rank[low + (draws * (high - low)).astype(np.intp)]
    return rivals


def learning_problem(
    vectors: Vectors, passages: Sequence[Sequence[str]], counts: Mapping[str, int], least: float
) -> str | None:
    """Say why vectors may know nothing of the passages that they were trained on. Few pairs need a higher score."""
    test = build_heldout(passages, counts)
    if (pairs := test.independent_pairs) < _FEWEST_TRAINED_PAIRS:
        return "the text has too few different pairs of words to tell"
    least = max(least, 0.5 + _ERRORS_ABOVE_CHANCE * _ERROR_OF_CHANCE * math.sqrt(_FEWEST_PAIRS / pairs))
    if (share := _scored(vectors, test).value or 0) >= least:
        return None
    return (
        f"a word is nearer to its neighbour in the text than to a random word in {share:.0%} of the cases, "
        f"where chance is 50% and {least:.0%} is needed"
    )


def score_heldout(vectors: Vectors, test: HeldOut) -> Score:
    if test.independent_pairs < _FEWEST_PAIRS:
        return Score(None, test.known_tokens, test.tokens)
    return _scored(vectors, test)


def _scored(vectors: Vectors, test: HeldOut) -> Score:
    # Centring removes the direction that all words share early in training.
    units = unit_rows(vectors.matrix - vectors.matrix.mean(axis=0))
    wins, contests = np.zeros((2, len(test.words)))
    for start in range(0, len(test.words), _PAIRS_AT_ONCE):
        some = slice(start, start + _PAIRS_AT_ONCE)
        words = test.words[some, None]
        neighbours = test.neighbours[some, None]
        rivals = test.rivals[some]
        lead = np.einsum("pd,prd->pr", units[words[:, 0]], units[neighbours] - units[rivals])
        fair = (rivals != words) & (rivals != neighbours)
        wins[some] = (np.heaviside(lead, 0.5) * fair).sum(axis=1)
        contests[some] = fair.sum(axis=1)
    share = float(wins.sum() / contests.sum())
    influences = influences_on_share(groups_of(np.maximum(test.words, test.neighbours)), wins, contests)
    return Score(
        share,
        test.known_tokens,
        test.tokens,
        share_interval(share, test.independent_pairs),
        influences=influences,
    )
