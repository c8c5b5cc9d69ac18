"""The memory of a whole process tree, with shared pages counted once."""

import sys
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise

import numpy as np
import psutil
from memory_profiler import memory_usage

# Only Linux has the proportional set size; elsewhere pages shared by forks count once per process.
_BACKEND = "psutil_pss" if sys.platform == "linux" else "psutil"
_FIRST_PAUSE_S, _GROWING_PAUSE_S, _USUAL_PAUSE_S = 0.02, 0.25, 0.5
# A sample walks every page table, so the time between two is a multiple of what one costs.
_PAUSE_PER_COST, _GROWING_PAUSE_PER_COST, _FILES_PAUSE_PER_COST = 200, 10, 200
_NOTABLE_GROWTH = 0.02
_FEWEST_SAMPLES = 10
_STEPS_KEPT = 40


class _Chore:
    """Something that is costly to repeat."""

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
    """Samples all descendants of a process, but not the process itself."""

    def __init__(self, parent: int) -> None:
        self._parent = psutil.Process(parent)
        self._samples: list[tuple[float, float]] = []
        self._shared_files_mib: list[float] = []  # the part of each sample
        self._resident_mib = deque([0.0], maxlen=2)  # at the latest samples
        self._sampling, self._reading_files = _Chore(), _Chore()
        self.pause_s = _FIRST_PAUSE_S

    @property
    def latest_mib(self) -> float:
        return self._samples[-1][1] if self._samples else 0.0

    def sample(self, moment: float | None = None, is_paused: bool = False) -> None:
        """Take a cheap look, and a full sample if one is due. Call it every `pause_s`."""
        moment = time.monotonic() if moment is None else moment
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
        """The kernel's exact peak of one process, or the highest level that the tree held.

        A level must hold for two samples, because a child between vfork and exec counts its parent again.
        """
        parts = zip(self._samples, self._shared_files_mib, strict=True)
        levels = [mib if whole_files else mib - shared for (_, mib), shared in parts]
        return max([largest_process_mib, *map(min, pairwise(levels))])

    def mean_mib(self, peak_mib: float) -> float | None:
        """Weighted by time, since the pauses vary."""
        levels = [(when, min(mib, peak_mib)) for when, mib in self._samples]
        if len(levels) < 2:
            return levels[0][1] if levels else None
        area = sum((end - start) * (first + second) / 2 for (start, first), (end, second) in pairwise(levels))
        return area / (levels[-1][0] - levels[0][0])

    def over_time_mib(self, started: float, wall_s: float, peak_mib: float) -> list[float]:
        """The level at even steps from start to exit. Few enough to be saved with every round."""
        if not self._samples:
            return []
        moments, levels = zip((started, 0.0), *self._samples, strict=True)
        steps = np.interp(np.linspace(started, started + wall_s, _STEPS_KEPT), moments, levels)
        return [round(min(level, peak_mib), 1) for level in steps.tolist()]

    def _growth_mib(self, resident_mib: float) -> float:
        """What two samples have not yet seen. The peak of several processes is known only from those."""
        # Forks that write to their shared pages take more memory, though no resident size changes.
        sampled = [mib for _, mib in self._samples[-2:]]
        return max(resident_mib - min(self._resident_mib), self.latest_mib - min(sampled, default=0))

    def _shared_files(self, processes: Sequence[psutil.Process], moment: float, is_paused: bool) -> float:
        """One process needs none, since its exact peak holds whole files. Beside a running tree, it is read rarely."""
        if len(processes) < 2 or sys.platform != "linux":
            return 0
        if not (is_paused or self._reading_files.is_due(moment, _FILES_PAUSE_PER_COST)):
            return self._shared_files_mib[-1]
        with self._reading_files.doing(moment):
            return _charged_to_others_mib(processes)


def brief_pause_s(elapsed_s: float) -> float:
    """With few samples, a brief training's peak would be caught in some rounds and missed in others."""
    return elapsed_s / _FEWEST_SAMPLES


def _charged_to_others_mib(processes: Sequence[psutil.Process]) -> float:
    """The proportional size splits a file's pages with all who map it, so a tree would shrink beside its rivals."""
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
