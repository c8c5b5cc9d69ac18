"""What the linear probes share: the split, the model, the score of random vectors and the intervals."""

import warnings
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from w2vbench.messages import InputError
from w2vbench.quality.score import Score, groups_of, half_of, influences, is_applicable
from w2vbench.quality.vectors import Case, Matrix, RowOf, Vectors, fold_case, unit_rows

_SEED = 2017
_TEST_SHARE = 0.25
_FEWEST_SENTENCES = 8
_ITERATIONS = 200
_RESAMPLES = 500

Example = TypeVar("Example", bound=tuple[Any, ...])  # its words come first
Counts = NDArray[np.float64]


@dataclass(frozen=True)
class Probe(ABC, Generic[Example]):
    endings: ClassVar[Sequence[str]]  # of its scores' names

    name: str
    training: Sequence[Example]
    test: Sequence[Example]
    summary: str
    case: Case = Case.EXACT_FIRST
    _floors: dict[Hashable, Counts] = field(default_factory=dict)

    @property
    def content(self) -> object:
        return self.training, self.test

    def half(self, which: int) -> Self:
        return replace(
            self, test=half_of(self.test, which, lambda one: tuple(map(fold_case, one[0]))), _floors={}
        )

    @abstractmethod
    def rows(self, example: Example, row_of: RowOf) -> list[int]:
        """Return the rows of an example's words; −1 for an unknown one."""

    def known_items(self, rows: Sequence[Sequence[int]]) -> list[bool]:
        """Return whether each labelled thing has a vector. `rows` are those of the test sentences."""
        return [row >= 0 for some in rows for row in some]

    @abstractmethod
    def outcomes(self, features: Callable[[Example], Matrix]) -> Counts:
        """Fit and predict from each sentence's word vectors. Return a line of counts for each test sentence."""

    @abstractmethod
    def metrics(self, totals: Counts) -> dict[str, float]:
        """Compute the scores, by the endings of their names, from a sum of such lines."""

    def score(self, vectors: Vectors) -> dict[str, Score]:
        rows = [self.rows(example, vectors.row_of(self.case)) for example in self.test]
        items = self.known_items(rows)
        words = Probe.known_items(self, rows)
        blank = Score(None, sum(items), len(items), share_of_words=sum(words) / max(1, len(words)))
        if not (is_applicable(sum(words), len(words)) and is_applicable(blank.covered, blank.total)):
            return {self.name + ending: blank for ending in self.endings}
        outcomes = self._outcomes_with(vectors, vectors.matrix)
        floors = self.metrics(self._floor(vectors))
        random = np.random.RandomState(_SEED)
        resampled = [
            self.metrics(outcomes[random.randint(len(outcomes), size=len(outcomes))].sum(axis=0))
            for _ in range(_RESAMPLES)
        ]
        groups = groups_of(range(len(outcomes)))
        left_out = [self.metrics(outcomes[groups != out].sum(axis=0)) for out in range(groups.max() + 1)]
        scores = {}
        for ending, value in self.metrics(outcomes.sum(axis=0)).items():
            low, high = np.quantile([one[ending] for one in resampled], [0.025, 0.975]).tolist()
            interval = min(low, value), max(high, value)
            moves = influences([one[ending] for one in left_out])
            scores[self.name + ending] = replace(
                blank, value=value, interval=interval, floor=floors[ending], influences=moves
            )
        return scores

    def _floor(self, vectors: Vectors) -> Counts:
        """Return the counts of random vectors, which still tell words apart and so score well above chance."""
        if (key := (hash(tuple(vectors.words)), vectors.matrix.shape)) not in self._floors:
            noise = np.random.default_rng(_SEED).standard_normal(vectors.matrix.shape, np.float32)
            self._floors[key] = self._outcomes_with(vectors, noise).sum(axis=0)
        return self._floors[key]

    def _outcomes_with(self, vectors: Vectors, matrix: Matrix) -> Counts:
        def features(example: Example) -> Matrix:
            rows = np.array(self.rows(example, vectors.row_of(self.case)), np.intp)
            return np.asarray(unit_rows(matrix[rows]) * (rows >= 0)[:, None], np.float32)

        return self.outcomes(features)


def fit_and_predict(training: Matrix, labels: Sequence[str], test: Matrix) -> list[str]:
    return list(map(str, _fitted(training, labels).predict(test)))


def odds_of_each_label(training: Matrix, has_label: NDArray[np.bool_], test: Matrix) -> Counts:
    """Return each label's log-odds, from one model for each column against the rest."""
    odds = np.full((len(test), has_label.shape[1]), np.inf)
    for at, column in enumerate(has_label.T):
        if column.min() < column.max():
            odds[:, at] = _fitted(training, column).decision_function(test)
    return odds


def _fitted(training: Matrix, labels: ArrayLike) -> Any:
    """Fit a logistic regression. Features are standardised, so that the length of the vectors earns nothing."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=_ITERATIONS))
    # The budget of iterations is part of the probe.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(training, labels)


def split(
    paths: Sequence[Path],
    parts: Sequence[Sequence[Example]],
    text_of: Callable[[Example], Hashable],
    stratum_of: Callable[[Example], Hashable],
) -> tuple[Sequence[Example], Sequence[Example]]:
    """Return the user's two parts, or else test on a seeded quarter of each stratum. Copies of a text stay together."""
    if len(parts) == 2:
        return parts[0], parts[1]
    strata = defaultdict(list)
    for text, example in {text_of(example): example for example in parts[0]}.items():
        strata[stratum_of(example)].append(text)
    random = np.random.RandomState(_SEED)
    tested = {
        texts[at]
        for texts in strata.values()
        for at in random.permutation(len(texts))[: int(len(texts) * _TEST_SHARE)]
    }
    if len(tested) < _FEWEST_SENTENCES * _TEST_SHARE:
        raise InputError(f"{paths[0]} has too few different sentences to test on a quarter of them; add more")
    return (
        [example for example in parts[0] if text_of(example) not in tested],
        [example for example in parts[0] if text_of(example) in tested],
    )


def f1_of(hits: Counts, claimed: Counts, true: Counts) -> Counts:
    return 2 * hits / np.maximum(claimed + true, 1)
