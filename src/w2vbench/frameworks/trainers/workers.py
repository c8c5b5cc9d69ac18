"""Several workers for a mini-batch trainer: processes that exchange rows with two shared matrices after each block.

Cores that write to the same rows at every step spend their time passing cache lines to each other. So a worker copies
the rows that a block touches, trains on its copies, and adds what changed.
"""

import math
import mmap
import multiprocessing
from collections.abc import Callable

import numpy as np

from .vocabulary import Floats, Ids

_ROWS_AT_ONCE = 256  # which stay in the CPU's cache
_CURVATURE = 0.1  # how much of its error an update removes, at a rate of 1; measured: see docs/frameworks.md


def in_processes(work: Callable[[int], object], workers: int) -> None:
    """Call `work` with each worker's number. The first is this process."""
    fork = multiprocessing.get_context("fork").Process
    others = [fork(target=work, args=[part], daemon=True) for part in range(1, workers)]
    for process in others:
        process.start()
    work(0)
    for process in others:
        process.join()
        if process.exitcode:
            raise SystemExit(f"a worker ended with status {process.exitcode}")


class SharedMatrix:
    def __init__(self, shape: tuple[int, int], workers: int) -> None:
        self.rows: Floats = np.ndarray(shape, np.float32, mmap.mmap(-1, 4 * math.prod(shape)))
        self._workers, self._before = workers, self.rows[:0]
        self._taken, self._updates = np.zeros(0, np.intp), np.zeros(0, np.intp)

    def take(self, ids: Ids, is_used: np.ndarray) -> tuple[Floats, Ids]:
        """Return a copy of the rows that these ids name, and the ids within that copy."""
        updates = np.bincount(ids[is_used], minlength=len(self.rows))
        self._taken = np.flatnonzero(updates)
        self._updates, count = updates[self._taken], len(self._taken)
        if count > len(self._before):  # with room to spare, since a compiler runs again for each new shape
            self._before = np.zeros((min(len(self.rows), count * 3 // 2), self.rows.shape[1]), np.float32)
        self.rows.take(self._taken, axis=0, out=self._before[:count], mode="clip")
        places = np.append(np.maximum(np.cumsum(updates > 0, dtype=np.int32) - 1, 0), np.int32(-1))
        return self._before, places[ids]

    def add_changes(self, trained: Floats, rate: float) -> None:
        """Add what training did to the rows that were taken.

        A busy row nears its goal in each worker alone, so the sum of their changes would overshoot. It gets the share
        that they would have made one after another: all of it for a rare row, and the mean for the busiest.
        """
        progress = _CURVATURE * rate * self._updates
        shares = np.expm1(-self._workers * progress) / np.expm1(-progress) / self._workers
        for start in range(0, len(self._taken), _ROWS_AT_ONCE):
            rows = self._taken[start : start + _ROWS_AT_ONCE]
            some = slice(start, start + len(rows))
            change = trained[some] - self._before[some]
            change *= shares[some, None].astype(np.float32)
            self.rows[rows] += change
