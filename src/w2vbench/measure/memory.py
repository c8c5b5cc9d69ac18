"""The memory of a whole process tree, with shared pages counted once, and that of its GPU."""

import mmap
import os
import re
import sys
import time
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path

import numpy as np
import psutil
import pynvml
from memory_profiler import memory_usage

from w2vbench.machine import gpu_devices, gpu_name

# Only Linux has the proportional set size; elsewhere pages shared by forks count once per process.
_BACKEND = "psutil_pss" if sys.platform == "linux" else "psutil"
_FIRST_PAUSE_S = 0.02
_GLANCE_PAUSE_S = 0.04
_USUAL_PAUSE_S = 0.5
# A sample walks every page table, so the time between two is a multiple of what one costs.
_PAUSE_PER_COST, _FILES_PAUSE_PER_COST, _GLANCE_PAUSE_PER_COST = 200, 200, 25
_NOTABLE_GROWTH = 0.02
_PAUSE_PER_COST_AND_RISE = 0.2
_RISING_HASTE = 8
_MOST_IN_VAIN_S = 0.1
_FEWEST_SAMPLES = 10
_STEPS_KEPT = 40
_MAPPED_FILE = re.compile(rb" (/.*)\n(?:.*\n)*?Rss: +(\d+) kB\nPss: +(\d+)")


class _Throttle:
    """The schedule of a costly action, which is repeated the less often the more it costs."""

    def __init__(self) -> None:
        self.done_at = 0.0
        self._costs_s = deque([0.0], maxlen=2)

    @property
    def cost_s(self) -> float:
        # The lower of two, since one garbage collection in our own process can cost as much as twenty samples.
        return min(self._costs_s)

    def is_due(self, moment: float, pause_per_cost: float) -> bool:
        return moment - self.done_at >= pause_per_cost * self.cost_s

    @contextmanager
    def doing(self, moment: float) -> Iterator[None]:
        cpu_before = time.thread_time()
        yield
        self.done_at = moment
        self._costs_s.append(time.thread_time() - cpu_before)


class _Descendants:
    """The descendants of a process. It reads only what is new, so it can be asked many times a second."""

    def __init__(self, ancestor: int) -> None:
        self._ancestor = ancestor
        self._newest = b""
        self._parents: dict[int, int] = {}  # of every process
        self.found: dict[int, int] = {}  # the parent of each

    def update(self, only_after_a_fork: bool) -> None:
        newest = b"".join(_fields("/proc/loadavg")[-1:])
        if only_after_a_fork and newest == self._newest:
            return
        alive = {0, *psutil.pids()}
        known = self._parents
        self._newest = newest
        self._parents = {}
        children = defaultdict[int, list[int]](list)
        for pid in alive - {0}:
            with suppress(psutil.Error):  # an orphan has a new parent
                self._parents[pid] = known[pid] if known.get(pid) in alive else psutil.Process(pid).ppid()
                children[self._parents[pid]].append(pid)
        pids = children.pop(self._ancestor, [])
        for pid in pids:
            pids += children.pop(pid, [])
        self.found = {pid: self._parents[pid] for pid in pids}

    def resident_mib(self) -> dict[int, float]:
        """Return each one's resident size. Between vfork and exec a child has its parent's memory, and is left out."""
        if sys.platform != "linux":
            return dict.fromkeys(self.found, 0)
        pages = {pid: _fields(f"/proc/{pid}/statm") for pid in self.found}
        return {
            pid: int(counts[1]) * mmap.PAGESIZE / 2**20
            for pid, counts in pages.items()
            if counts and int(counts[1]) and counts != pages.get(self.found[pid])
        }


class TreeMemory:
    """The memory samples of all descendants of a process, without the process itself."""

    def __init__(self, parent: int) -> None:
        self._descendants = _Descendants(parent)
        self._samples: list[tuple[float, float]] = []
        self._shared_files_mib: list[float] = []  # the part of each sample
        self._resident_mib: dict[int, float] = {}  # of each process, at the latest sample
        self._held_mib = 0.0  # the highest level of two samples in a row
        self._wasted_sampling_s = self._largest_false_growth = (
            0.0  # what samples that found no new peak cost, and had expected
        )
        self._glancing = _Throttle()
        self._sampling = _Throttle()
        self._reading_files = _Throttle()
        self.pause_s = self.glance_pause_s = _FIRST_PAUSE_S

    @property
    def latest_mib(self) -> float:
        return self._samples[-1][1] if self._samples else 0.0

    def forget_shared_files(self) -> None:
        """Have them read again for the next sample, since rivals may have mapped or left them."""
        self._reading_files = _Throttle()

    def sample(self, moment: float, is_paused: bool) -> None:
        """Take a sample if one is due. Call it every `pause_s`."""
        self.pause_s = min(2 * self.pause_s, _USUAL_PAUSE_S)
        self._descendants.update(only_after_a_fork=False)
        is_due = self._sampling.is_due(moment, _PAUSE_PER_COST)
        if is_due or (is_paused and moment - self._sampling.done_at >= brief_pause_s(moment)):
            self._take_sample(moment, self._descendants.resident_mib(), is_paused)
        else:
            self.glance(moment, is_paused)

    def glance(self, moment: float, is_paused: bool) -> None:
        """Take a cheap look, and a sample if several processes may be at a new peak. Call it every `glance_pause_s`."""
        with self._glancing.doing(moment):
            self._descendants.update(only_after_a_fork=True)
            resident = self._descendants.resident_mib() if len(self._descendants.found) > 1 else {}
        self.glance_pause_s = max(_GLANCE_PAUSE_S, _GLANCE_PAUSE_PER_COST * self._glancing.cost_s)
        if len(resident) < 2:  # the kernel knows the peak of one
            return
        growth_mib = sum(max(0, mib - self._resident_mib.get(pid, 0)) for pid, mib in resident.items())
        rise = (self.latest_mib + growth_mib) / (self._held_mib or 1) - 1
        # A new fork looks like growth. A tree that keeps forking must look larger than it did in vain.
        is_wasteful = self._wasted_sampling_s > _MOST_IN_VAIN_S + moment / _PAUSE_PER_COST
        if rise <= max(_NOTABLE_GROWTH, 2 * self._largest_false_growth if is_wasteful else 0):
            return
        self.glance_pause_s /= _RISING_HASTE  # a level needs a second sample, and soon
        # The more that could be missed, the more a sample may cost: a tenth of a core at the least notable rise.
        if is_paused or self._sampling.is_due(moment, _PAUSE_PER_COST_AND_RISE / rise):
            notable_mib = (1 + _NOTABLE_GROWTH) * self._held_mib
            self._take_sample(moment, resident, is_paused)
            if self.latest_mib <= notable_mib:
                self._wasted_sampling_s += self._sampling.cost_s
                self._largest_false_growth = max(self._largest_false_growth, rise)

    def peak_mib(self, largest_process_mib: float, whole_files: bool = True) -> float:
        """Return the kernel's exact peak of one process, or the highest level that the tree held.

        A level must hold for two samples, because its processes are not read at the same moment.
        """
        parts = zip(self._samples, self._shared_files_mib, strict=True)
        levels = [mib if whole_files else mib - shared for (_, mib), shared in parts]
        return max([largest_process_mib, *map(min, pairwise(levels))])

    def mean_mib(self, peak_mib: float) -> float | None:
        """Return the mean of the samples, weighted by time since the pauses vary."""
        levels = [(when, min(mib, peak_mib)) for when, mib in self._samples]
        if not levels or levels[-1][0] <= levels[0][0]:
            return levels[0][1] if levels else None
        area = sum((end - start) * (first + second) / 2 for (start, first), (end, second) in pairwise(levels))
        return area / (levels[-1][0] - levels[0][0])

    def over_time_mib(self, wall_s: float, peak_mib: float) -> list[float]:
        """Return the level at even steps from start to exit, few enough to be saved with every round."""
        if not self._samples:
            return []
        moments, levels = zip((0.0, 0.0), *self._samples, strict=True)
        steps = np.interp(np.linspace(0, wall_s, _STEPS_KEPT), moments, levels)
        return [round(min(level, peak_mib), 1) for level in steps.tolist()]

    def _take_sample(self, moment: float, resident_mib: dict[int, float], is_paused: bool) -> None:
        self._resident_mib = resident_mib
        with self._sampling.doing(moment):
            sizes = {pid: _process_mib(pid) for pid in resident_mib}
        # The pages of one that has ended meanwhile would count again, in those that shared them.
        if mib := sum(sizes.get(pid, 0) for pid in self._descendants.resident_mib()):
            shared = self._shared_files(resident_mib, moment, is_paused)
            for _ in range(2 if is_paused else 1):  # a second sample of a paused tree would be the same
                self._held_mib = max(self._held_mib, min(self.latest_mib, mib + shared))
                self._shared_files_mib.append(shared)
                self._samples.append((moment, mib + shared))

    def _shared_files(self, processes: Collection[int], moment: float, is_paused: bool) -> float:
        """Return the MiB of our files that others are charged for. One process's exact peak already holds them."""
        if len(processes) < 2 or sys.platform != "linux":
            return 0
        # Beside a running tree, they are read rarely.
        if not (is_paused or self._reading_files.is_due(moment, _FILES_PAUSE_PER_COST)):
            return self._shared_files_mib[-1]
        with self._reading_files.doing(moment):
            return _charged_to_others_mib(processes)


def brief_pause_s(elapsed_s: float) -> float:
    """Return the longest pause between samples. With too few, a brief training's peak would be caught only by luck."""
    return elapsed_s / _FEWEST_SAMPLES


def _charged_to_others_mib(processes: Collection[int]) -> float:
    """Return what the proportional size charges to others who map our files. Without it, rivals shrink a tree."""
    whole: Counter[bytes] = Counter()
    ours: Counter[bytes] = Counter()
    for pid in processes:
        resident: Counter[bytes] = Counter()
        with suppress(OSError):  # psutil's memory_maps takes so long that a brief peak would pass meanwhile
            for path, rss, pss in _MAPPED_FILE.findall(Path(f"/proc/{pid}/smaps").read_bytes()):
                resident[path] += int(rss)
                ours[path] += int(pss)
        whole |= resident
    return (whole - ours).total() / 2**10


def _fields(path: str) -> list[bytes]:
    """Return the words of a short file in /proc, at a third of the cost of `open`, or none if it is not there."""
    with suppress(OSError):
        file = os.open(path, os.O_RDONLY)
        try:
            return os.read(file, 256).split()
        finally:
            os.close(file)
    return []


def _process_mib(pid: int) -> float:
    # One call per process, because `include_children` stops counting at the first zombie.
    with suppress(psutil.Error):
        return float(memory_usage(pid, interval=0, backend=_BACKEND)[0] or 0)
    return 0.0


class GpuMemory:
    """The greatest rise in used memory on the first visible GPU, which is the one that libraries train on.

    NVML's figures by process are no use in a container, where it knows the processes by other ids.
    """

    def __init__(self, watch: bool) -> None:
        self._device = next(iter(gpu_devices()), None) if watch else None
        self.gpu = gpu_name(self._device) if self._device else None
        self.peak_mib: float | None = None  # while NVML has not told
        self._before_mib = self._used_mib()

    def sample(self) -> None:
        if self._before_mib is not None and (used := self._used_mib()) is not None:
            self.peak_mib = max(self.peak_mib or 0, used - self._before_mib)

    def _used_mib(self) -> float | None:
        if self._device:
            with suppress(pynvml.NVMLError):  # of a card that MIG divides, it tells only the privileged
                return float(pynvml.nvmlDeviceGetMemoryInfo(self._device).used) / 2**20
        return None
