"""A child's own clock, which stands still while it is paused."""

import time
from bisect import bisect_right


class OwnClock:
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
        """With the supervisor's exact figures for the turn."""
        self._turns.append(resumed)
        self._readings.append(elapsed_s)
        self._running_since = None

    def reading_at(self, moment: float) -> float:
        turn = bisect_right(self._turns, moment) - 1
        if turn < 0:
            return 0
        return min(self._readings[turn] + moment - self._turns[turn], self._readings[turn + 1])
