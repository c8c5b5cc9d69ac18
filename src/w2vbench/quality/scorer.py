"""Give every score of one corpus and vocabulary, and check scores against their thresholds."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict

from w2vbench.messages import InputError
from w2vbench.quality.evaluation import Evaluation
from w2vbench.quality.heldout import build_heldout, score_heldout
from w2vbench.quality.score import Score, half_of
from w2vbench.quality.vectors import Vectors, fold_case
from w2vbench.validation import read_toml

# Raise this when the same vectors would get another score, so that old and new are never compared.
RULES_VERSION = 1

HELDOUT_FLOOR = 0.53


class Scorer:
    def __init__(
        self, evaluation: Evaluation, counts: Mapping[str, int], held_out: Sequence[Sequence[str]]
    ) -> None:
        self.evaluation = evaluation
        self.vocabulary = list(counts)
        self._counts = counts
        self._passages = held_out
        self._heldout = build_heldout(held_out, counts)

    def half(self, which: int) -> "Scorer":
        """Return a scorer with the first (0) or the second (1) half of every set's questions."""
        return Scorer(self.evaluation.half(which), self._counts, half_of(self._passages, which, tuple))

    def score(self, vectors: Vectors) -> dict[str, Score]:
        # Frameworks order their rows differently, and order decides the case rule and the analogy limit.
        ordered = vectors.in_order(self.vocabulary)
        return {"heldout": score_heldout(ordered, self._heldout), **self.evaluation.score(ordered)}

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        """The hash of each added set, marked if some words differ only in case, which changes how a set finds them."""
        has_twins = len(set(map(fold_case, self.vocabulary))) < len(self.vocabulary)
        ending = "-cased" if has_twins else ""
        return {name: mark + ending for name, mark in self.evaluation.fingerprints.items()}

    @cached_property
    def applicable(self) -> dict[str, bool]:
        """Every score's name, and whether it can be given. Only the words decide, so noise will tell."""
        noise = np.random.default_rng(0).standard_normal((len(self.vocabulary), 2), np.float32)
        return {name: s.value is not None for name, s in self.score(Vectors(self.vocabulary, noise)).items()}


class SettingThresholds(BaseModel):
    """Minimum scores by name, and under `frameworks` the exceptions for a known defect of one of them."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, float]

    frameworks: dict[str, dict[str, float]] = {}

    def of(self, framework: str) -> dict[str, float]:
        return self.__pydantic_extra__ | self.frameworks.get(framework, {})


def read_thresholds(path: Path) -> dict[str, dict[str, SettingThresholds]]:
    """Read the thresholds, by corpus and then by named setting."""
    return read_toml(path, dict[str, dict[str, SettingThresholds]])


def parse_minimums(words: Iterable[str], flag: str) -> dict[str, float]:
    minimums = {}
    for word in words:
        name, _, text = word.rpartition("=")
        try:
            minimums[name] = float(text)
        except ValueError:
            minimums[name] = math.nan
        if not name or not -1 <= minimums[name] <= 1:
            raise InputError(f"cannot use {flag} {word}; write a score and a fraction, such as heldout=0.6")
    return minimums


def shortfalls(scores: Mapping[str, float | None], thresholds: Mapping[str, float]) -> list[str]:
    return [
        f"{name} is {'undefined' if score is None else f'{score:.3f}'}, under its threshold of {minimum:g}"
        for name, minimum in thresholds.items()
        if (score := scores[name]) is None or score < minimum
    ]
