"""NVIDIA GPUs, as NVML sees them."""

from contextlib import suppress
from typing import Any

import pynvml


def gpu_names() -> list[str]:
    return [str(pynvml.nvmlDeviceGetName(device)) for device in gpu_devices()]


def gpu_devices() -> list[Any]:
    with suppress(pynvml.NVMLError):  # no driver, so no GPU
        pynvml.nvmlInit()
        return [pynvml.nvmlDeviceGetHandleByIndex(index) for index in range(pynvml.nvmlDeviceGetCount())]
    return []
