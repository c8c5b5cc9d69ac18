"""How busy other programs kept the machine during a training."""

import os
import time

import psutil

from w2vbench.machine.resources import allowed_cpus

# The kernel counts in ticks, so less than this is rounding.
_RESOLUTION_S = 0.1


class OtherLoad:
    def __init__(self) -> None:
        self._started = time.monotonic()
        self._busy_before = self._busy_outside_harness_s()

    def cores(self, child_cpu_s: float) -> float:
        """The mean number of our CPUs that worked for someone else since this was made."""
        others_s = self._busy_outside_harness_s() - self._busy_before - child_cpu_s
        return max(0.0, others_s - _RESOLUTION_S) / (time.monotonic() - self._started)

    @staticmethod
    def _busy_outside_harness_s() -> float:
        allowed = allowed_cpus()
        busy = sum(
            times.user + times.nice + times.system + getattr(times, "steal", 0)
            for cpu, times in enumerate(psutil.cpu_times(percpu=True))
            if cpu in allowed
        )
        return float(busy) - time.process_time()


def share_of_a_core() -> float:
    """What a thread that never waits can expect. On a crowded machine it queues for the rest."""
    cores = os.cpu_count() or 1
    return cores / max(cores, os.getloadavg()[0] + 1)
