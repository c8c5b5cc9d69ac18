"""The GPU memory that a training takes."""

from contextlib import suppress

import pynvml

from w2vbench.machine import gpu_devices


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
