"""The cores and the memory that this process may use, which in a container are not the machine's."""

import math
import os

import psutil

from w2vbench.machine import cgroups


def allowed_cpus() -> set[int]:
    if hasattr(os, "sched_getaffinity"):
        return os.sched_getaffinity(0)
    return set(range(os.cpu_count() or 1))


def usable_cores() -> int:
    """The cores that this process may keep busy. A quota is rounded down: threads beyond it get throttled."""
    return max(1, int(min(len(allowed_cpus()), cgroups.cpu_limit() or math.inf)))


def usable_memory_bytes() -> int:
    total = psutil.virtual_memory().total
    return min(total, cgroups.memory_limit() or total)


def free_memory_bytes() -> int:
    """What children of this process can take without swapping."""
    return int(
        min(psutil.virtual_memory().available, usable_memory_bytes() - psutil.Process().memory_info().rss)
    )
