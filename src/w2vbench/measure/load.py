"""What held a training back: other programs, and a container's CPU quota."""

import math
import os
import time

import psutil

from w2vbench.machine import allowed_cpus, cpu_limit, throttled_s

# The kernel counts in ticks, so less than this is rounding.
_RESOLUTION_S = 0.1
_QUOTA_PERIOD_S = 0.1  # the kernel's default


class OtherLoad:
    def __init__(self) -> None:
        self._watched_s = self._busy_s = 0.0
        self.resume()

    def resume(self) -> None:
        self._since: tuple[float, float] | None = time.monotonic(), self._busy_outside_harness_s()

    def pause(self, longest_s: float = math.inf) -> None:
        """Stop counting. Other children's turns are no load, nor is a stretch so long that we were suspended."""
        if self._since and (stretch_s := time.monotonic() - self._since[0]) <= longest_s:
            self._watched_s += stretch_s
            self._busy_s += self._busy_outside_harness_s() - self._since[1]
        self._since = None

    def cores(self, child_cpu_s: float) -> float:
        """Return the mean number of our CPUs that worked for someone else while this watched."""
        self.pause()
        return max(0.0, self._busy_s - child_cpu_s - _RESOLUTION_S) / (self._watched_s or 1)

    @staticmethod
    def _busy_outside_harness_s() -> float:
        allowed = allowed_cpus()
        busy = sum(
            times.user + times.nice + times.system + getattr(times, "steal", 0)
            for cpu, times in enumerate(psutil.cpu_times(percpu=True))
            if cpu in allowed
        )
        return float(busy) - time.process_time()


class Quota:
    """How far a CPU quota may have moved a child's time. Those who take turns draw on the same quota."""

    def __init__(self) -> None:
        self._cores = cpu_limit()
        self._wall_s = self._cpu_s = self._throttled_before_s = self.error_s = 0.0
        self._credit_s = _QUOTA_PERIOD_S

    def resume(self) -> None:
        if self._cores:
            self._throttled_before_s = throttled_s()

    def pause(self, wall_s: float, cpu_s: float) -> None:
        """End a turn, given the child's totals. It may have been throttled for a rival, or spent a rival's share."""
        if self._cores:
            credit_s = self._credit_s + wall_s - self._wall_s - (cpu_s - self._cpu_s) / self._cores
            self.error_s += throttled_s() - self._throttled_before_s + max(0, -credit_s)
            self._wall_s = wall_s
            self._cpu_s = cpu_s
            self._credit_s = min(max(0, credit_s), _QUOTA_PERIOD_S)


def share_of_a_core() -> float:
    """Return the share of a core that a busy thread can expect. On a crowded machine it queues for the rest."""
    cores = os.cpu_count() or 1
    return cores / max(cores, os.getloadavg()[0] + 1)
