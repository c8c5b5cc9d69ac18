"""Give every score of one corpus and vocabulary, and check scores against their thresholds."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict

from w2vbench.messages import InputError
from w2vbench.quality.analogies import Analogies
from w2vbench.quality.answers import Answers, Questions, words_beyond
from w2vbench.quality.evaluation import Evaluation, LabelledSet
from w2vbench.quality.heldout import build_heldout, score_heldout
from w2vbench.quality.linear import Probe
from w2vbench.quality.links import Links
from w2vbench.quality.next_item import NextItems
from w2vbench.quality.score import Score, groups_of, half_of, on_all_questions
from w2vbench.quality.similarity_sets import POOLS, SETS
from w2vbench.quality.vectors import Case, Vectors, fold_case
from w2vbench.quality.word_pairs import WordPairs
from w2vbench.validation import read_toml

# Raise this when the same vectors would get another score, so that old and new are never compared.
RULES_VERSION = 1

HELDOUT_FLOOR = 0.53


class Scorer:
    def __init__(
        self,
        evaluation: Evaluation,
        counts: Mapping[str, int],
        held_out: Sequence[Sequence[str]],
        asks_all: bool = False,
    ) -> None:
        """Score on these sets. With `asks_all`, each set of words also gets a score that leaves no question out."""
        self.evaluation = evaluation
        self.vocabulary = list(counts)
        self._counts = counts
        self._passages = held_out
        self._heldout = build_heldout(held_out, counts)
        self._asks_all = asks_all

    def half(self, which: int) -> "Scorer":
        """Return a scorer with the first (0) or the second (1) half of every set's questions."""
        passages = half_of(self._passages, which, tuple)
        return Scorer(self.evaluation.half(which), self._counts, passages, self._asks_all)

    @cached_property
    def asking_all(self) -> "Scorer":
        """The scorer for a run in which some contestant has a vocabulary of its own."""
        return Scorer(self.evaluation, self._counts, self._passages, asks_all=True)

    @cached_property
    def questions(self) -> Questions:
        return Questions.of(self._sets_of_other_methods, self.vocabulary)

    @property
    def _sets_of_other_methods(self) -> Sequence[LabelledSet]:
        """The added sets, and the standard ones unless the user has a task."""
        has_a_task = self.evaluation.added_sets.keys() - {*SETS, *POOLS}
        return list(self.evaluation.added_sets.values()) if has_a_task else self.evaluation.sets

    def score(self, vectors: Vectors) -> dict[str, Score]:
        """Score vectors of exactly the vocabulary."""
        # Frameworks order their rows differently, and order decides the case rule and the analogy limit.
        ordered = vectors.in_order(self.vocabulary)
        scores = {"heldout": score_heldout(ordered, self._heldout), **self.evaluation.score(ordered)}
        return scores | self._on_all_questions(ordered)

    def score_answers(self, answers: Answers, keeps_vocabulary: bool) -> dict[str, Score]:
        scores = {}
        if answers.vectors:
            scores = (self.score if keeps_vocabulary else self._score_any_words)(answers.vectors)
        for one in self.evaluation.added_sets.values():
            if isinstance(one, Probe) and one.name in answers.texts:
                scores |= one.score_texts(answers.texts[one.name])
            elif isinstance(one, NextItems) and answers.lists is not None:
                scores |= one.score_lists(answers.lists)
            elif isinstance(one, Links) and answers.pair_scores is not None:
                scores |= one.score_pairs(answers.pair_scores)
        return scores

    def _score_any_words(self, vectors: Vectors) -> dict[str, Score]:
        """Ask the questions that the vocabulary covers. A word that the vectors lack drops none of them."""
        is_exact = any(one.case is Case.EXACT for one in self.evaluation.sets)
        aligned = vectors.of_words(self.vocabulary, Case.EXACT if is_exact else Case.EXACT_FIRST)
        scores = {"heldout": score_heldout(aligned, self._heldout)}
        for one in self.evaluation.sets:
            scores |= one.score(vectors if isinstance(one, Probe) else aligned)
        return scores | self._on_all_questions(vectors)

    def _on_all_questions(self, vectors: Vectors) -> dict[str, Score]:
        scores = {}
        for one in self._sets_of_other_methods if self._asks_all else ():
            if isinstance(one, WordPairs | Analogies):
                scores[on_all_questions(one.name)] = self._with_unknown_words(one, vectors)
        return scores

    def _with_unknown_words(self, one: WordPairs | Analogies, vectors: Vectors) -> Score:
        if isinstance(one, Analogies):
            candidates = self.vocabulary[: one.limit]
            one = replace(one, limit=len(candidates) + len(one.words))
        else:
            candidates = []
        words = [*candidates, *words_beyond(candidates, [(one.case, word) for word in one.words])]
        score = one.score(vectors.of_words(words, one.case))[one.name]
        if score.value is None and isinstance(one, WordPairs):  # it knows no pair, which is no correlation
            groups = len(set(groups_of(range(score.total))))
            return replace(score, value=0.0, interval=(0, 0), influences=(0.0,) * groups)
        return replace(score, sections={})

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
        vectors = Vectors(self.vocabulary, noise)
        found = {"heldout": score_heldout(vectors, self._heldout).value is not None}
        for one in self.evaluation.sets:
            if isinstance(one, Probe):  # which would take long to fit
                found |= dict.fromkeys(
                    (one.name + ending for ending in one.endings), one.blank_score(vectors)[1]
                )
            else:
                found |= {name: score.value is not None for name, score in one.score(vectors).items()}
        return found | {
            name: score.value is not None for name, score in self._on_all_questions(vectors).items()
        }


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
        if (score := scores.get(name)) is None or score < minimum
    ]
