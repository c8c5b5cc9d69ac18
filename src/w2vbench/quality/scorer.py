"""Every score of one corpus and vocabulary."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from w2vbench.quality.evaluation import Evaluation
from w2vbench.quality.heldout import build_heldout, score_heldout
from w2vbench.quality.score import Score
from w2vbench.quality.vectors import Vectors, fold_case

# Raise this when the same vectors would get another score, so that old and new are never compared.
RULES_VERSION = 1


class Scorer:
    def __init__(
        self, evaluation: Evaluation, counts: Mapping[str, int], held_out: Sequence[Sequence[str]]
    ) -> None:
        self.evaluation = evaluation
        self.vocabulary = list(counts)
        self._counts, self._passages = counts, held_out
        self._heldout = build_heldout(held_out, counts)

    def half(self, which: int) -> "Scorer":
        """With the first (0) or the second (1) half of every set's questions."""
        return Scorer(self.evaluation.half(which), self._counts, self._passages[which::2])

    def score(self, vectors: Vectors) -> dict[str, Score]:
        # Frameworks order their rows differently, and order decides the case rule and the analogy limit.
        ordered = vectors.in_order(self.vocabulary)
        return {"heldout": score_heldout(ordered, self._heldout), **self.evaluation.score(ordered)}

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        """Runs that folded every word's case scored such a vocabulary otherwise, and must not be compared."""
        has_twins = len(set(map(fold_case, self.vocabulary))) < len(self.vocabulary)
        return {name: mark + "-cased" * has_twins for name, mark in self.evaluation.fingerprints.items()}

    @cached_property
    def applicable(self) -> dict[str, bool]:
        """Every score's name, and whether it can be given. Only the words decide, so noise will tell."""
        noise = np.random.default_rng(0).standard_normal((len(self.vocabulary), 2), np.float32)
        return {name: s.value is not None for name, s in self.score(Vectors(self.vocabulary, noise)).items()}
