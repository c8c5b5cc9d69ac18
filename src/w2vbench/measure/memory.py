"""The memory of a whole process tree, with shared pages counted once, and that of its GPU."""

import sys
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise

import numpy as np
import psutil
import pynvml
from memory_profiler import memory_usage

from w2vbench.machine import gpu_devices

# Only Linux has the proportional set size; elsewhere pages shared by forks count once per process.
_BACKEND = "psutil_pss" if sys.platform == "linux" else "psutil"
_FIRST_PAUSE_S, _GROWING_PAUSE_S, _USUAL_PAUSE_S = 0.02, 0.25, 0.5
# A sample walks every page table, so the time between two is a multiple of what one costs.
_PAUSE_PER_COST, _GROWING_PAUSE_PER_COST, _FILES_PAUSE_PER_COST = 200, 10, 200
_NOTABLE_GROWTH = 0.02
_FEWEST_SAMPLES = 10
_STEPS_KEPT = 40


class _Throttle:
    """The schedule of a costly action, which is repeated the less often the more it costs."""

    def __init__(self) -> None:
        self.done_at = 0.0
        self._costs_s = deque([0.0], maxlen=2)

    def is_due(self, moment: float, pause_per_cost: float) -> bool:
        # The lower of two, since one garbage collection in our own process can cost as much as twenty samples.
        return moment - self.done_at >= pause_per_cost * min(self._costs_s)

    @contextmanager
    def doing(self, moment: float) -> Iterator[None]:
        cpu_before = time.thread_time()
        yield
        self.done_at = moment
        self._costs_s.append(time.thread_time() - cpu_before)


class TreeMemory:
    """The memory samples of all descendants of a process, without the process itself."""

    def __init__(self, parent: int) -> None:
        self._parent = psutil.Process(parent)
        self._samples: list[tuple[float, float]] = []
        self._shared_files_mib: list[float] = []  # the part of each sample
        self._resident_mib = deque([0.0], maxlen=2)  # at the latest samples
        self._sampling, self._reading_files = _Throttle(), _Throttle()
        self.pause_s = _FIRST_PAUSE_S

    @property
    def latest_mib(self) -> float:
        return self._samples[-1][1] if self._samples else 0.0

    def sample(self, moment: float, is_paused: bool) -> None:
        """Take a cheap look, and a full sample if one is due. Call it every `pause_s`."""
        processes = []
        with suppress(psutil.NoSuchProcess):
            processes = self._parent.children(recursive=True)
        resident = sum(map(_resident_mib, processes))
        is_growing = len(processes) > 1 and self._growth_mib(resident) > _NOTABLE_GROWTH * self.latest_mib
        self.pause_s = min(2 * self.pause_s, _GROWING_PAUSE_S if is_growing else _USUAL_PAUSE_S)
        is_due = self._sampling.is_due(moment, _GROWING_PAUSE_PER_COST if is_growing else _PAUSE_PER_COST)
        if is_due or (is_paused and moment - self._sampling.done_at >= brief_pause_s(moment)):
            self._resident_mib.append(resident)
            with self._sampling.doing(moment):
                mib = sum(map(_process_mib, processes))
            if mib:
                self._shared_files_mib.append(shared := self._shared_files(processes, moment, is_paused))
                self._samples.append((moment, mib + shared))

    def peak_mib(self, largest_process_mib: float, whole_files: bool = True) -> float:
        """Return the kernel's exact peak of one process, or the highest level that the tree held.

        A level must hold for two samples, because a child between vfork and exec counts its parent again.
        """
        parts = zip(self._samples, self._shared_files_mib, strict=True)
        levels = [mib if whole_files else mib - shared for (_, mib), shared in parts]
        return max([largest_process_mib, *map(min, pairwise(levels))])

    def mean_mib(self, peak_mib: float) -> float | None:
        """Return the mean of the samples, weighted by time since the pauses vary."""
        levels = [(when, min(mib, peak_mib)) for when, mib in self._samples]
        if len(levels) < 2:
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

    def _growth_mib(self, resident_mib: float) -> float:
        """Return the growth that two samples have not yet seen. Only samples tell the peak of several processes."""
        # Forks that write to their shared pages take more memory, though no resident size changes.
        sampled = [mib for _, mib in self._samples[-2:]]
        return max(resident_mib - min(self._resident_mib), self.latest_mib - min(sampled, default=0))

    def _shared_files(self, processes: Sequence[psutil.Process], moment: float, is_paused: bool) -> float:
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


def _charged_to_others_mib(processes: Sequence[psutil.Process]) -> float:
    """Return what the proportional size charges to others who map our files. Without it, rivals shrink a tree."""
    whole: Counter[str] = Counter()
    ours: Counter[str] = Counter()
    for process in processes:
        with suppress(psutil.Error):
            for mapped in process.memory_maps():
                whole[mapped.path] = max(whole[mapped.path], mapped.rss)
                ours[mapped.path] += mapped.pss
    return sum(size for path, size in (whole - ours).items() if path.startswith("/")) / 2**20


def _resident_mib(process: psutil.Process) -> float:
    with suppress(psutil.Error):
        return float(process.memory_info().rss) / 2**20
    return 0.0


def _process_mib(process: psutil.Process) -> float:
    # One call per process, because `include_children` stops counting at the first zombie.
    with suppress(psutil.Error):
        return float(memory_usage(process.pid, interval=0, backend=_BACKEND)[0] or 0)
    return 0.0


class GpuMemory:
    """The greatest rise in used memory on the first visible GPU, which is the one that libraries train on.

    NVML's figures by process are no use in a container, where it knows the processes by other ids.
    """

    def __init__(self, watch: bool) -> None:
        self._device = next(iter(gpu_devices()), None) if watch else None
        self.gpu = str(pynvml.nvmlDeviceGetName(self._device)) if self._device else None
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
