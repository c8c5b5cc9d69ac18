"""Store vectors with fewer bits. They are scaled to length 1 first, so that a dot product ranks as the cosine does."""

from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from w2vbench.options import Precision
from w2vbench.quality.vectors import Matrix

PRECISIONS: tuple[Precision, ...] = get_args(Precision)  # the largest first


def quantised(units: Matrix, precision: Precision) -> NDArray[Any]:
    if precision == "binary":
        # Without centring, a direction that all words share would fill most of the bits.
        return np.packbits(units > units.mean(axis=0), axis=1)
    if precision == "int8":
        scaled = units * (127 / (max(units.max(), -units.min()) or 1))
        return np.asarray(np.rint(scaled, out=scaled), np.int8)
    return units.astype(precision, copy=False)


def as_floats(stored: NDArray[Any], size: int) -> Matrix:
    """Return vectors that rank as the stored ones do. Bits become ±1, whose cosine follows the Hamming distance."""
    if stored.dtype == np.uint8:
        return np.asarray(np.unpackbits(stored, axis=1, count=size).astype(np.float32) * 2 - 1)
    return stored.astype(np.float32, copy=False)
