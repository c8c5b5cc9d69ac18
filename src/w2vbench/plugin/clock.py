"""The timer that pytest-benchmark reads."""


class ChildClock:
    """It moves only by a child's own wall time, so that starting and scoring are no part of a benchmark."""

    __name__ = "child_clock"

    def __init__(self) -> None:
        self._now = 0.0

    def __call__(self) -> float:
        return self._now

    def advance(self, seconds: float) -> None:
        self._now += seconds


child_clock = ChildClock()
