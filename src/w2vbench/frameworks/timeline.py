"""Follow a child's output, to tell its phases apart and to show how far it is."""

import re
from itertools import pairwise

from w2vbench.frameworks.contract import PHASES, Framework


class Timeline:
    def __init__(self, framework: Framework) -> None:
        self._awaited = {phase: re.compile(pattern) for phase, pattern in framework.phase_patterns.items()}
        self._progress = re.compile(framework.progress_pattern)
        self.starts: dict[str, float] = {}
        self.status = "running"

    def read(self, line: str, when: float) -> None:
        if match := self._progress.search(line):
            self.status = f"training {match[1]}%"
        for phase, pattern in self._awaited.items():
            if phase not in self.starts and pattern.search(line):
                self.starts[phase] = when
                self.status = phase

    def durations(self, started: float, wall_s: float) -> dict[str, float | None]:
        """A phase lasts until the next starts. It is unknown if either start is missing or out of turn."""
        ended = started + wall_s
        # A line may be read a moment after its writer has exited.
        starts = {"startup": started} | {phase: min(when, ended) for phase, when in self.starts.items()}
        edges = [*map(starts.get, PHASES), ended]
        return {
            phase: end - start if start is not None and end is not None and start <= end else None
            for phase, (start, end) in zip(PHASES, pairwise(edges), strict=True)
        }
