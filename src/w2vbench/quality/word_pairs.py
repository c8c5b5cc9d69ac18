"""Read and score word pairs: Spearman's correlation between people's ratings and the vectors' cosines."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from w2vbench.messages import InputError
from w2vbench.quality.score import (
    Z_95,
    Influences,
    Interval,
    Score,
    groups_of,
    half_of,
    influences,
    is_applicable,
)
from w2vbench.quality.set_files import Row, SetFile, as_number, varies_most
from w2vbench.quality.vectors import Case, Vectors, fold_case, unit_rows
from w2vbench.tables.columns import Columns

_FEWEST_TO_RANK = 3

_EXPECTED = "two words and a number"
_INDEX = re.compile(r"(?i)|unnamed: 0|id|index|no\.?|nr\.?|row|pair.?id")
_SPREAD = r".*(?<![a-z])(sd|std|stdev|stddev|dev|deviation|var|variance|err|error|count)(?![a-z]).*"
_MEAN = "mean|avg?|average|gold"
_RATING = "[a-z]*(score|rating)|sim|similarity|simlex|simverb|human|related(ness)?|value"
_COLUMNS = Columns(
    {
        "WORD1": [r"(word|w|term|item)[ _]?(1|a|one)"],
        "WORD2": [r"(word|w|term|item)[ _]?(2|b|two)"],
        "RATING": [
            rf"(({_RATING})[\W_]*)?({_MEAN})([\W_]*({_RATING}))?\W*",  # `Human (mean)`, but not `mean_frequency`
            *(rf"(?!{_SPREAD}).*(?<![a-z])({title})(?![a-z]).*" for title in (_RATING, _MEAN)),
        ],
    }
)


@dataclass(frozen=True)
class WordPairs:
    name: str
    items: Sequence[tuple[str, str, float]]
    summary: str
    case: Case = Case.IGNORED

    @property
    def content(self) -> object:
        return [(fold_case(a), fold_case(b), rating) for a, b, rating in self.items]

    @property
    def words(self) -> list[str]:
        return [word for a, b, _ in self.items for word in (a, b)]

    def half(self, which: int) -> Self:
        return replace(
            self, items=half_of(self.items, which, lambda pair: frozenset(map(fold_case, pair[:2])))
        )

    def score(self, vectors: Vectors) -> dict[str, Score]:
        rows = vectors.row_of(self.case)
        covered = [(rows[a], rows[b], rating) for a, b, rating in self.items if min(rows[a], rows[b]) >= 0]
        blank = Score(None, len(covered), len(self.items))
        if len(covered) >= _FEWEST_TO_RANK and is_applicable(len(covered), len(self.items)):
            first, second, ratings = map(list, zip(*covered, strict=True))
            cosines = (unit_rows(vectors.matrix[first]) * unit_rows(vectors.matrix[second])).sum(axis=1)
            has_vectors = vectors.matrix[first].any(axis=1) & vectors.matrix[second].any(axis=1)
            if has_vectors.any():  # a zero vector stands for an unknown word, whose pairs rank in the middle
                cosines[~has_vectors] = np.median(cosines[has_vectors])
            if np.ptp(cosines) > 0 and np.ptp(ratings) > 0:  # a constant has no ranks
                correlation = round(_spearman(ratings, cosines), 12)
                interval = _interval(correlation, len(covered))
                moves = _influences(np.array(ratings), cosines)
                return {self.name: replace(blank, value=correlation, interval=interval, influences=moves)}
        return {self.name: blank}


def pooled(name: str, sets: Sequence[WordPairs]) -> WordPairs:
    """Join sets that have their own scales, by each rating's percentile in its set. A pair that recurs counts once."""
    pairs = {
        frozenset((a, b)): (a, b, (rank - 0.5) / len(one.items))
        for one in sets
        for (a, b, _), rank in zip(one.items, _ranks([pair[2] for pair in one.items]).tolist(), strict=True)
    }
    return WordPairs(
        name, list(pairs.values()), f"{len(pairs):,} pairs, pooled from {len(sets)} sets", sets[0].case
    )


def _spearman(ratings: ArrayLike, cosines: ArrayLike) -> float:
    return float(np.corrcoef(_ranks(ratings), _ranks(cosines))[0, 1])


def _influences(ratings: NDArray[np.float64], cosines: NDArray[np.float32]) -> Influences:
    groups = groups_of(range(len(ratings)))
    with np.errstate(invalid="ignore"):  # what remains of a tiny set may have no ranks
        return influences(
            [_spearman(ratings[groups != out], cosines[groups != out]) for out in np.unique(groups)]
        )


def _ranks(values: ArrayLike) -> NDArray[np.float64]:
    """Return the ranks. Equal values share the mean of theirs."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(sizes) - (sizes - 1) / 2)[group])


def _interval(correlation: float, pairs: int) -> Interval:
    """Return Fisher's interval, with Bonett and Wright's variance for ranks."""
    if pairs == _FEWEST_TO_RANK:
        return -1, 1
    reach = math.tanh(Z_95 * math.sqrt((1 + correlation**2 / 2) / (pairs - 3)))
    low, high = ((correlation + step) / (1 + correlation * step) for step in (-reach, reach))
    return low, high


def read_word_pairs(
    path: Path, name: str, encoding: str | None = None, columns: Sequence[str] = (), case: Case = Case.IGNORED
) -> WordPairs:
    """Read rated word pairs, and find their three columns among any others."""
    file = SetFile(path, encoding, _COLUMNS.for_file(name, columns))
    if not file.rows:
        raise InputError(f"{path} holds no word pairs; write {_EXPECTED} a line")
    if not (rated := [row for row in file.rows if _has_rating(row)]):
        raise file.error(file.rows[-1], f"expected {_EXPECTED}")
    first = next((row for row in rated if not _is_title(row, rated[-1])), rated[0])
    start = file.rows.index(first)
    heading = file.rows[:start]
    body = file.rows[start:]
    if heading and not file.header and len(heading[-1].fields) >= len(first.fields):
        file.header = heading[-1].fields
    if not columns:
        _refuse_split_decimals(file, body)
    places = file.find_columns(rated[rated.index(first) :], lambda rows: _by_content(rows, file.header))
    pairs = [_pair(row, *places) for row in body]
    items = [(case.stored(a), case.stored(b), rating) for a, b, rating in filter(None, pairs)]
    file.skip_heading(heading)
    file.skip_unreadable(
        [row for row, pair in zip(body, pairs, strict=True) if not pair], len(items), _EXPECTED
    )
    return WordPairs(name, items, file.summary(len(items), "pair"), case)


def _has_rating(row: Row) -> bool:
    return len(row.fields) >= 3 and any(as_number(field) is not None for field in row.fields)


def _is_title(row: Row, last: Row) -> bool:
    """Tell a title such as `Word pairs rated in 2024` from the table below it."""
    return (
        len(row.fields) != len(last.fields)
        and as_number(row.fields[2]) is None
        and as_number(last.fields[2]) is not None
    )


def _by_content(rows: Sequence[Sequence[str]], header: Sequence[str]) -> list[int] | None:
    """Return the columns of the two words and of the rating, if no others could be meant."""
    width = len(rows[0])
    has_index = width > 3 and bool(header) and bool(_INDEX.fullmatch(header[0]))
    columns = range(has_index, width)
    numeric = [at for at in columns if 2 * sum(as_number(row[at]) is not None for row in rows) > len(rows)]
    textual = [at for at in columns if at not in numeric]
    if len(textual) < 2 and len(columns) == 3:  # ids may be numbers
        return list(columns)
    first, second, titled = _COLUMNS.matches(header)
    words = [first[0], second[0]] if first and second else textual if textual[1:] else list(columns[:2])
    ratings = [at for at in titled or numeric if at in numeric and at not in words]
    ratings = [at for at in ratings if not re.fullmatch(_SPREAD, "".join(header[at : at + 1]), re.IGNORECASE)]
    return [*words[:2], *ratings] if len(ratings) == 1 and varies_most(rows, words[:2], words[2:]) else None


def _refuse_split_decimals(file: SetFile, rows: Sequence[Row]) -> None:
    """Refuse a row such as `a,b,7,35`, where the rating may be 7 or 7.35."""
    if len(file.header) > 3 or not all(re.fullmatch(r"-?\d*", "".join(row.fields[2:3])) for row in rows):
        return
    for row in rows:
        if file.delimiter == "," and len(row.fields) == 4 and row.fields[3].isdecimal():
            advice = f"use decimal points, semicolons or quotes, or else choose with {file.columns.flag}"
            raise file.error(row, "cannot tell a decimal comma from a separator", advice)


def _pair(row: Row, first: int, second: int, rating: int) -> tuple[str, str, float] | None:
    fields = row.fields
    if len(fields) <= max(first, second, rating) or not (fields[first] and fields[second]):
        return None
    number = as_number(fields[rating])
    return None if number is None else (fields[first], fields[second], number)
