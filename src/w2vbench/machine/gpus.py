"""The NVIDIA GPUs that a training may use."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import pynvml


def gpu_names() -> list[str]:
    return [str(pynvml.nvmlDeviceGetName(device)) for device in gpu_devices()]


def gpu_devices() -> list[Any]:
    """NVML's handles, in CUDA's order. NVML itself pays no heed to CUDA_VISIBLE_DEVICES."""
    with suppress(pynvml.NVMLError):  # no driver, so no GPU
        pynvml.nvmlInit()
        cards = map(pynvml.nvmlDeviceGetHandleByIndex, range(pynvml.nvmlDeviceGetCount()))
        uuids = list(map(pynvml.nvmlDeviceGetUUID, cards))
        if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
            uuids = list(visible_uuids(uuids, chosen))
        return list(map(pynvml.nvmlDeviceGetHandleByUUID, uuids))
    return []


def visible_uuids(cards: Sequence[str], chosen: str) -> Iterator[str]:
    """As CUDA reads that variable: indices, starts of UUIDs or MIG instances, up to the first that names nothing."""
    for name in map(str.strip, chosen.split(",")):
        matches = [uuid for uuid in cards if name.startswith("GPU-") and uuid.startswith(name)]
        if name.isdecimal() and int(name) < len(cards):
            yield cards[int(name)]
        elif name.startswith("MIG-"):
            yield name
        elif len(matches) == 1:
            yield matches[0]
        else:
            return
