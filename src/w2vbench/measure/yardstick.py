"""A fixed piece of work that shows how fast the machine is right now.

A virtual machine's host slows its cores, and moves them apart, without any load that the guest can see.
"""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import fmean, median
from threading import Barrier

import numpy as np
from numpy.typing import NDArray

from w2vbench.machine import allowed_cpus

_SECONDS = 0.01
_CACHE_LINES = 64
_NUMBERS_IN_A_LINE = 8
_PLACES = _NUMBERS_IN_A_LINE * np.random.RandomState(0).randint(_CACHE_LINES, size=50_000)


def write_times_ns() -> dict[str, float]:
    """Time a write on two cores at once: each to its own memory, and both to the same, as a trainer's threads do."""
    cpus = sorted(allowed_cpus())
    cpus = cpus[:1] + cpus[1:][-1:]
    own = [np.zeros(_CACHE_LINES * _NUMBERS_IN_A_LINE, np.int64) for _ in cpus]
    with ThreadPoolExecutor(len(cpus)) as threads:
        write = partial(_write_ns, Barrier(len(cpus)))
        return {
            "own_write_ns": round(fmean(threads.map(write, cpus, own)), 2),
            "shared_write_ns": round(fmean(threads.map(write, cpus, own[:1] * len(cpus))), 2),
        }


def _write_ns(start: Barrier, cpu: int, memory: NDArray[np.int64]) -> float:
    start.wait()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {cpu})  # of this thread alone
    end = time.monotonic() + _SECONDS
    seconds: list[float] = []
    while not seconds or time.monotonic() < end:
        before = time.thread_time()
        memory.put(_PLACES, 1, mode="wrap")  # it lets go of the interpreter's lock
        seconds.append(time.thread_time() - before)
    return median(seconds) / len(_PLACES) * 1e9
