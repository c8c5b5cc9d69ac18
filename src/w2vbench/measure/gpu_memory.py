"""The GPU memory that a training takes."""

from contextlib import suppress
from typing import Any

import pynvml

from w2vbench.machine.gpus import gpu_devices


class GpuMemory:
    """The greatest rise in any GPU's used memory, and that GPU's name.

    NVML's figures by process are no use in a container, where it knows the processes by other ids.
    """

    def __init__(self, watch: bool) -> None:
        self._used_before = [(device, _used_mib(device)) for device in (gpu_devices() if watch else [])]
        self.gpu: str | None = None
        self.peak_mib: float | None = None

    def sample(self) -> None:
        for device, before in self._used_before:
            if (rise := _used_mib(device) - before) > (self.peak_mib or 0):
                self.gpu, self.peak_mib = str(pynvml.nvmlDeviceGetName(device)), rise


def _used_mib(device: Any) -> float:
    with suppress(pynvml.NVMLError):
        return float(pynvml.nvmlDeviceGetMemoryInfo(device).used) / 2**20
    return 0.0
