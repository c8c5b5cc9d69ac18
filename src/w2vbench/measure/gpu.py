"""NVIDIA GPUs, as NVML sees them."""

from contextlib import suppress
from typing import Any

import pynvml


def gpu_names() -> list[str]:
    return [str(pynvml.nvmlDeviceGetName(device)) for device in _devices()]


def _devices() -> list[Any]:
    with suppress(pynvml.NVMLError):  # no driver, so no GPU
        pynvml.nvmlInit()
        return [pynvml.nvmlDeviceGetHandleByIndex(index) for index in range(pynvml.nvmlDeviceGetCount())]
    return []


class GpuMemory:
    """The greatest rise in any GPU's used memory, and that GPU's name.

    NVML's figures by process are no use in a container, where it knows the processes by other ids.
    """

    def __init__(self, watch: bool) -> None:
        self._used_before = [(device, _used_mib(device)) for device in (_devices() if watch else [])]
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
