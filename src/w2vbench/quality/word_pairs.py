"""Word pairs: Spearman's correlation between people's ratings and the vectors' cosines."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from w2vbench.errors import InputError
from w2vbench.files.reading import read_lines
from w2vbench.quality.score import Score, is_applicable
from w2vbench.quality.vectors import Vectors, fold_case, unit_rows

_FEWEST_TO_RANK = 3


@dataclass(frozen=True)
class WordPairs:
    name: str
    rated: Sequence[tuple[str, str, float]]


def read_word_pairs(path: Path, name: str) -> WordPairs:
    """Read two words and a rating a line. The first line may be a header."""
    lines = [(n, line) for n, line in read_lines(path) if line.strip() and not line.lstrip().startswith("#")]
    rated = []
    for number, line in lines:
        fields = _fields(line)
        rating = _number(fields[2]) if len(fields) == 3 else None
        if rating is not None:
            rated.append((fold_case(fields[0]), fold_case(fields[1]), rating))
        elif number != lines[0][0] or any(_number(field) is not None for field in fields[2:]):
            raise InputError(
                f"{path}, line {number}: expected two words and a number, separated by tabs or spaces, but "
                f"found {line.strip()!r:.80}; mend it, or start it with # to leave it out"
            )
    if not rated:
        raise InputError(f"{path} holds no word pairs; write two words and a number a line")
    return WordPairs(name, rated)


def _fields(line: str) -> list[str]:
    by_tabs = [field.strip() for field in line.strip().split("\t")]  # a phrase may hold spaces
    return by_tabs if len(by_tabs) == 3 else line.split()


def _number(text: str) -> float | None:
    try:
        return number if math.isfinite(number := float(text)) else None
    except ValueError:
        return None


def score_word_pairs(vectors: Vectors, pairs: WordPairs) -> Score:
    rows = vectors.row_by_folded_word
    covered = [(rows[a], rows[b], rating) for a, b, rating in pairs.rated if a in rows and b in rows]
    correlation = None
    if len(covered) >= _FEWEST_TO_RANK and is_applicable(len(covered), len(pairs.rated)):
        from scipy.stats import spearmanr

        first, second, ratings = map(list, zip(*covered, strict=True))
        cosines = (unit_rows(vectors.matrix[first]) * unit_rows(vectors.matrix[second])).sum(axis=1)
        if np.ptp(cosines) > 0 and np.ptp(ratings) > 0:  # a constant has no ranks
            correlation = float(spearmanr(ratings, cosines).statistic)
    return Score(correlation, len(covered), len(pairs.rated))
