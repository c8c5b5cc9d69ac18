"""Refuse scores that would say more of how the vectors' file is laid out than of the vectors."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median

from w2vbench.messages import InputError
from w2vbench.quality.analogies import Analogies
from w2vbench.quality.classifying import Classification
from w2vbench.quality.evaluation import Evaluation, LabelledSet
from w2vbench.quality.score import Score, is_applicable
from w2vbench.quality.similarity_sets import POOLS, SETS
from w2vbench.quality.tagging import Tagging
from w2vbench.quality.vectors import Case, Vectors
from w2vbench.quality.word_pairs import WordPairs
from w2vbench.tables.columns import some_of

_ALMOST_NONE = 0.05
_MOSTLY_SORTED = 0.9  # of neighbouring words, since each program has its own alphabet
_COMMONEST_ENGLISH = [
    "the",
    "of",
    "and",
    "to",
    "in",
    "is",
    "that",
    "for",
    "it",
    "was",
    "on",
    "with",
    "as",
    "by",
    "at",
]
_LATEST_COMMON_PLACE = 0.2  # even in another language's vectors, they come before this share of the rows


def require_frequency_order(path: Path, vectors: Vectors, evaluation: Evaluation, is_unordered: bool) -> None:
    """Refuse to answer analogies among the first rows, if those are not the commonest words."""
    size = len(vectors.words)
    limit = evaluation.analogy_limit
    if size <= limit or not any(_asks_of(vectors, one) for one in _all_sets(evaluation)):
        return
    if is_unordered or _is_alphabetical(vectors.words) or _has_common_words_late(vectors):
        raise InputError(
            f"{path}: its {size:,} rows are not in order of frequency (they start with {some_of(vectors.words[:4])}), "
            f"so analogies among the first {limit:,} would leave out common words; give --analogy-limit {size}"
        )


def require_coverage(
    path: Path, vectors: Vectors, evaluation: Evaluation, scores: Mapping[str, Score]
) -> None:
    """Refuse a set of the user's that the vectors have almost no word of, and having no score at all."""
    unscored = [one for one in _all_sets(evaluation) if scores[one.name].value is None]
    own = [one for one in unscored if one.name in evaluation.added_sets.keys() - {*SETS, *POOLS}]
    for one in own:
        known, unknown = _known_and_unknown(vectors, one)
        if len(known) < _ALMOST_NONE * (len(known) + len(unknown)):
            raise InputError(
                f"{path} has {len(known):,} of the {len(known) + len(unknown):,} words of {one.name}. "
                f"{_both(vectors, unknown)}; write the words alike in both, or leave that set out"
            )
    if all(score.value is None for score in scores.values()):
        example = (own or unscored)[0]
        score = scores[example.name]
        raise InputError(
            f"nothing was scored: {path} has the words of too few items, such as {score.covered:,} of {score.total:,} "
            f"in {example.name}. {_both(vectors, _known_and_unknown(vectors, example)[1])}; write the words alike in "
            "both, or bring a set that fits with --word-pairs, --analogies or --classify"
        )


def _all_sets(evaluation: Evaluation) -> Iterable[LabelledSet]:
    return [*evaluation.added_sets.values(), *evaluation.standard_sets]


def _known_and_unknown(vectors: Vectors, one: LabelledSet) -> tuple[list[str], list[str]]:
    words = dict.fromkeys(
        one.words if isinstance(one, WordPairs | Analogies | Classification | Tagging) else ()
    )
    rows = vectors.row_of(one.case)
    shown = str.lower if one.case is Case.IGNORED else str
    return [word for word in words if rows[word] >= 0], [shown(word) for word in words if rows[word] < 0]


def _both(vectors: Vectors, unknown: Sequence[str]) -> str:
    return f"Its words are like {some_of(vectors.words[:4])}" + (
        f", and it lacks {some_of(unknown[:4])}" if unknown else ""
    )


def _asks_of(vectors: Vectors, one: LabelledSet) -> bool:
    """Tell whether these are analogies that all the vectors would get a score on."""
    if not isinstance(one, Analogies):
        return False
    rows = vectors.row_of(one.case)
    covered = [
        min(rows[word] for word in question) >= 0 for section in one.items.values() for question in section
    ]
    return is_applicable(sum(covered), len(covered))


def _is_alphabetical(words: Sequence[str]) -> bool:
    rising = (
        sum(a < b for a, b in pairwise(map(spelled, words))) / (len(words) - 1)
        for spelled in (str, str.casefold)
    )
    return any(max(share, 1 - share) >= _MOSTLY_SORTED for share in rising)


def _has_common_words_late(vectors: Vectors) -> bool:
    rows = vectors.row_of(Case.IGNORED)
    places = [rows[word] for word in _COMMONEST_ENGLISH if rows[word] >= 0]
    return 2 * len(places) > len(_COMMONEST_ENGLISH) and median(places) > max(
        100, _LATEST_COMMON_PLACE * len(vectors.words)
    )
