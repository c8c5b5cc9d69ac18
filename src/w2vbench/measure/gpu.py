"""NVIDIA GPUs, as NVML sees them."""

from contextlib import suppress

import pynvml


def gpu_names() -> list[str]:
    with suppress(pynvml.NVMLError):  # no driver, so no GPU
        pynvml.nvmlInit()
        devices = map(pynvml.nvmlDeviceGetHandleByIndex, range(pynvml.nvmlDeviceGetCount()))
        return [str(pynvml.nvmlDeviceGetName(device)) for device in devices]
    return []
