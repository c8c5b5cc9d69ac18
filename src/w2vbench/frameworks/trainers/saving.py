"""Write a matrix in the C tool's text format. Numbers are spelled by table, at a fraction of printf's cost."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .protocol import OUTPUT_MATRIX_VARIABLE, save_vectors
from .vocabulary import Floats

_NUMBERS_AT_ONCE = 1 << 15  # which stay in the CPU's cache
_LARGEST_IN_THE_TABLES = 99


def _table(texts: Iterable[bytes]) -> NDArray[np.uint32]:
    """Return each text as four bytes, padded with zeros that are deleted later."""
    return np.array(list(texts), "S4").view(np.uint32)


_WHOLE_PARTS = _table(b" %s%d" % (sign, whole) for whole in range(100) for sign in (b"", b"-"))
_FIRST_DECIMALS = _table(b".%03d" % digits for digits in range(1000))
_LAST_DECIMALS = _table(b"%03d" % digits for digits in range(1000))


def save_matrix(words: Sequence[bytes], vectors: Floats, output: Path) -> None:
    """Write the same bytes as `save_vectors`."""
    size = vectors.shape[1]
    if not -_LARGEST_IN_THE_TABLES <= vectors.min() <= vectors.max() <= _LARGEST_IN_THE_TABLES:  # or NaN
        save_vectors(words, (row.tolist() for row in vectors), size, output)
        return
    rows_at_once = 1 + _NUMBERS_AT_ONCE // size
    with output.open("wb") as file:
        file.write(b"%d %d\n" % vectors.shape)
        for start in range(0, len(words), rows_at_once):
            some = slice(start, start + rows_at_once)
            lines = zip(words[some], _spelled(vectors[some]), strict=True)
            file.write(b"".join(b"%s%s\n" % line for line in lines))


def save_output_matrix(outputs: Floats) -> None:
    if path := os.environ.get(OUTPUT_MATRIX_VARIABLE):
        np.save(path, outputs)


def _spelled(rows: Floats) -> list[bytes]:
    """Return each row's numbers with six decimals, and a space before each."""
    millionths = np.rint(np.abs(rows, dtype=float) * 1e6).astype(np.int32)
    thousandths = millionths // 1000
    wholes = thousandths // 1000
    text = np.zeros((len(rows), 3 * rows.shape[1] + 1), np.uint32)
    text[:, 0:-1:3] = _WHOLE_PARTS.take(2 * wholes + np.signbit(rows))
    text[:, 1:-1:3] = _FIRST_DECIMALS.take(thousandths - 1000 * wholes)
    text[:, 2:-1:3] = _LAST_DECIMALS.take(millionths - 1000 * thousandths)
    text[:, -1] = ord("\n")
    return text.tobytes().translate(None, b"\0").splitlines()
