"""What the linear probes share: the split, the model, the score of random vectors and the intervals."""

import warnings
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from w2vbench.messages import InputError
from w2vbench.prose import words_of_prose
from w2vbench.quality.score import Score, groups_of, half_of, influences, is_applicable
from w2vbench.quality.vectors import Case, Matrix, RowOf, Vectors, fold_case, unit_rows

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_SEED = 2017
_TEST_SHARE = 0.25
_FEWEST_SENTENCES = 8
_ITERATIONS = 200
_RESAMPLES = 500
_STRENGTHS = (1e-4, 1e-3, 1e-2, 0.1, 1, 10, 100, 1_000)  # scikit-learn's C, from the strongest regularisation
_USUAL_STRENGTH = 1.0
_MOST_EXAMPLES_TO_CHOOSE_BY = 6_000
_CLEARLY_WORSE = 1.01

Example = TypeVar("Example", bound=tuple[Any, ...])  # its words come first
Counts = NDArray[np.float64]
Features: TypeAlias = "Matrix | csr_array"  # a row for each example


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

    def words_in(self, examples: Sequence[Example]) -> list[str]:
        """Return the words that `rows` may look up."""
        tokens = dict.fromkeys(token for example in examples for token in example[0])
        return [word for token in tokens for word in (token, *words_of_prose(token, keep_case=True))]

    def known_items(self, rows: Sequence[Sequence[int]]) -> list[bool]:
        """Return whether each labelled thing has a vector. `rows` are those of the test sentences."""
        return [row >= 0 for some in rows for row in some]

    @abstractmethod
    def texts(self, examples: Sequence[Example]) -> list[str]:
        """Return the texts that need a vector: the sentences, or the words that are tagged."""

    @abstractmethod
    def embed(self, examples: Sequence[Example], word_vectors: Callable[[Example], Matrix]) -> Matrix:
        """Make a vector for each of `texts` from the vectors of each example's words."""

    @abstractmethod
    def outcomes(self, training: Features, test: Features) -> Counts:
        """Fit and predict from the vectors of the texts. Return a line of counts for each test sentence."""

    @abstractmethod
    def metrics(self, totals: Counts) -> dict[str, float]:
        """Compute the scores, by the endings of their names, from a sum of such lines."""

    def blank_score(self, vectors: Vectors) -> tuple[Score, bool]:
        """Return how much of it these vectors cover, and whether that is enough for a score."""
        rows = [self.rows(example, vectors.row_of(self.case)) for example in self.test]
        items = self.known_items(rows)
        words = Probe.known_items(self, rows)
        blank = Score(None, sum(items), len(items), share_of_words=sum(words) / max(1, len(words)))
        return blank, is_applicable(sum(words), len(words)) and is_applicable(blank.covered, blank.total)

    def score(self, vectors: Vectors) -> dict[str, Score]:
        blank, applies = self.blank_score(vectors)
        if not applies:
            return {self.name + ending: blank for ending in self.endings}
        floors = self.metrics(self._floor(vectors))
        return self._scores(self._outcomes_with(vectors, vectors.matrix), blank, floors)

    def score_texts(self, features: Features) -> dict[str, Score]:
        """Score a vector for each text of the training part, and then for each of the test part."""
        split_at = len(self.texts(self.training))
        blank = Score(None, len(self.test), len(self.test))
        return self._scores(self.outcomes(features[:split_at], features[split_at:]), blank, {})

    def _scores(self, outcomes: Counts, blank: Score, floors: Mapping[str, float]) -> dict[str, Score]:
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
                blank, value=value, interval=interval, floor=floors.get(ending), influences=moves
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

        return self.outcomes(self.embed(self.training, features), self.embed(self.test, features))


def fit_and_predict(training: Features, labels: Sequence[str], test: Features) -> list[str]:
    training, test = _standardised(training, test)
    return list(map(str, _fitted(training, np.array(labels), is_tuned=True).predict(test)))


def odds_of_each_label(
    training: Features, has_label: NDArray[np.bool_], test: Features, is_tuned: bool = True
) -> Counts:
    """Return each label's log-odds, from one model for each column against the rest."""
    training, test = _standardised(training, test)
    odds = np.full((test.shape[0], has_label.shape[1]), np.inf)
    for at, column in enumerate(has_label.T):
        if column.min() < column.max():
            odds[:, at] = _fitted(training, column, is_tuned).decision_function(test)
    return odds


def _standardised(training: Features, test: Features) -> tuple[Features, Features]:
    """Standardise dense features, so that the length of the vectors earns nothing. Sparse ones keep their weights."""
    from sklearn.preprocessing import StandardScaler

    if not isinstance(training, np.ndarray):
        return training, test
    scaler = StandardScaler().fit(training)
    return scaler.transform(training), scaler.transform(test)


def _fitted(training: Features, labels: NDArray[Any], is_tuned: bool) -> Any:
    """Fit a logistic regression."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    # The budget of iterations is part of the probe. On matrices this small, threads mostly wait for each other.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), threadpool_limits(1):
        strength = _best_strength(training, labels) if is_tuned else _USUAL_STRENGTH
        return LogisticRegression(C=strength, max_iter=_ITERATIONS).fit(training, labels)


def _best_strength(features: Features, labels: NDArray[Any]) -> float:
    """Weaken the regularisation until the log loss rises on a quarter of the training examples."""
    from sklearn.linear_model import LogisticRegression

    some = np.random.RandomState(_SEED).permutation(len(labels))[:_MOST_EXAMPLES_TO_CHOOSE_BY]
    checked, learned = np.split(some, [int(len(some) * _TEST_SHARE)])
    classes = np.unique(labels[learned])
    checked = checked[np.isin(labels[checked], classes)]
    if len(classes) < 2 or len(checked) < _FEWEST_SENTENCES:
        return _USUAL_STRENGTH
    is_true = labels[checked, None] == classes
    model = LogisticRegression(max_iter=_ITERATIONS, warm_start=True)
    losses: dict[float, float] = {}
    for strength in _STRENGTHS:
        model.set_params(C=strength).fit(features[learned], labels[learned])
        losses[strength] = -np.log(model.predict_proba(features[checked])[is_true].clip(1e-12)).mean()
        if losses[strength] > _CLEARLY_WORSE * min(losses.values()):
            break
    return min(losses, key=losses.__getitem__)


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
