"""Clocks that stand still: a child's while it is paused, and our own while we are suspended."""

import threading
import time
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager

# A wait that was due to end far sooner has lasted this long only if the process was stopped.
SUSPENSION_S = 1.5
_TICK_S = 0.5


class AwakeClock:
    """A monotonic clock without the suspensions that it was watching for. SIGSTOP gives no other sign of itself."""

    def __init__(self) -> None:
        self._suspended_s = 0.0

    def now(self) -> float:
        return time.monotonic() - self._suspended_s

    @contextmanager
    def watching(self) -> Iterator[None]:
        done = threading.Event()
        ticker = threading.Thread(target=self._tick, args=(time.monotonic(), done), daemon=True)
        ticker.start()
        try:
            yield
        finally:
            done.set()
            ticker.join()

    def _tick(self, latest: float, done: threading.Event) -> None:
        while not done.is_set():
            done.wait(_TICK_S)
            before = latest
            latest = time.monotonic()
            if latest - before > SUSPENSION_S:
                self._suspended_s += latest - before


class ChildClock:
    """The time for which a child has run, over all its turns."""

    def __init__(self) -> None:
        # When each turn began, by time.monotonic(), and the clock's reading before and after each.
        self._turns: list[float] = []
        self._readings = [0.0]
        self._running_since: float | None = None

    @property
    def elapsed_s(self) -> float:
        return self._readings[-1] + (time.monotonic() - self._running_since if self._running_since else 0)

    def resume(self) -> None:
        self._running_since = time.monotonic()

    def pause(self, resumed: float, elapsed_s: float) -> None:
        """End a turn, with the supervisor's exact figures for it."""
        self._turns.append(resumed)
        self._readings.append(elapsed_s)
        self._running_since = None

    def reading_at(self, moment: float) -> float:
        turn = bisect_right(self._turns, moment) - 1
        if turn < 0:
            return 0
        return min(self._readings[turn] + moment - self._turns[turn], self._readings[turn + 1])
