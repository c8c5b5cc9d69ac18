"""How much each group of a set's questions moves a score: a grouped jackknife.

All trainings of one vocabulary get the same groups. So the difference of two trainings' influences shows how
their gap depends on the questions, which is far less than either score does.
"""

import base64
import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from w2vbench.quality.score import Z_95

_MOST_GROUPS = 64
_SAVED_AS = "<f2"

Influences = tuple[float, ...]


def groups_of(kinds: ArrayLike) -> NDArray[np.intp]:
    """Questions of one kind, which tend to succeed and fail together, go into one group."""
    return np.asarray(np.unique(kinds, return_inverse=True)[1] % _MOST_GROUPS)


def influences(scores_without_each_group: ArrayLike) -> Influences:
    """Scaled so that their squares add up to the score's variance."""
    scores = np.asarray(scores_without_each_group)
    if len(scores) < 2 or not np.isfinite(scores).all():
        return ()
    return tuple(((scores.mean() - scores) * math.sqrt(1 - 1 / len(scores))).tolist())


def influences_on_share(
    groups: NDArray[np.intp], wins: ArrayLike, tries: ArrayLike | None = None
) -> Influences:
    won, tried = np.bincount(groups, wins), np.bincount(groups, tries)
    return influences((won.sum() - won) / np.maximum(1, tried.sum() - tried))


def interval_around(share: float, moves: Influences) -> tuple[float, float]:
    margin = Z_95 * math.hypot(*moves)
    return max(0, share - margin), min(1, share + margin)


def packed(values: Influences) -> str:
    """As a list, they would double the size of a saved run."""
    return base64.b64encode(np.array(values, _SAVED_AS).tobytes()).decode()


def unpacked(text: str) -> NDArray[np.float64]:
    return np.frombuffer(base64.b64decode(text), _SAVED_AS).astype(float)
