"""The machine that we run on: what it is, and how much of it we may use."""

import math
import os
import platform
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any

import psutil
import pynvml
from pydantic import BaseModel, ConfigDict

_NO_LIMIT_BYTES = 1 << 60  # cgroup v1 spells "none" as a huge number

_VECTOR_INSTRUCTIONS = re.compile(r"sse4_2|avx\w*|fma|amx\w+|asimd\w*|neon|sve\d?")


class Machine(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    cpu_model: str
    architecture: str
    vector_instructions: list[str]
    usable_cores: int
    memory_gib: float
    cpu_limit_cores: float | None
    memory_limit_gib: float | None
    blas: list[str]
    gpus: list[str]
    system: str
    python_version: str
    image: str | None = None  # of the container

    def hardware(self) -> dict[str, object]:
        """Return what decides a training's time and memory, as opposed to the software, which is under test."""
        names = {"cpu_model", "architecture", "vector_instructions", "usable_cores", "cpu_limit_cores"}
        # In doublings, since machines of one type report a little more or less memory.
        memory = 2 ** round(math.log2(max(self.memory_limit_gib or self.memory_gib, 0.1)))
        return self.model_dump(include=names) | {"memory": f"about {memory} GiB"}


def describe_machine() -> Machine:
    cpu = processor_info()
    limit = memory_limit()
    return Machine(
        cpu_model=cpu.get("brand_raw") or platform.processor() or "unknown CPU",
        architecture=platform.machine(),
        vector_instructions=sorted(filter(_VECTOR_INSTRUCTIONS.fullmatch, cpu.get("flags", []))),
        usable_cores=usable_cores(),
        memory_gib=_gib(psutil.virtual_memory().total),
        cpu_limit_cores=cpu_limit(),
        memory_limit_gib=_gib(limit) if limit else None,
        blas=_blas(),
        gpus=gpu_names(),
        system=f"{platform.system()} {platform.release()}",
        python_version=platform.python_version(),
        image=os.environ.get("W2VBENCH_IMAGE"),
    )


def _gib(size: int) -> float:
    return round(size / 2**30, 1)


def _blas() -> list[str]:
    from threadpoolctl import threadpool_info

    import_module("scipy.linalg")  # loads the BLAS that gensim trains with
    libraries = [library for library in threadpool_info() if library["user_api"] == "blas"]
    parts = ("internal_api", "version", "architecture")
    return sorted({" ".join(filter(None, map(library.get, parts))) for library in libraries})


@cache
def processor_info() -> dict[str, Any]:
    """Return what py-cpuinfo finds out. It is cached, since that starts child processes."""
    import cpuinfo

    return dict(cpuinfo.get_cpu_info())


def has_avx2() -> bool:
    return "avx2" in processor_info().get("flags", [])


def is_amd() -> bool:
    return processor_info().get("vendor_id_raw") == "AuthenticAMD"


def allowed_cpus() -> set[int]:
    if hasattr(os, "sched_getaffinity"):
        return os.sched_getaffinity(0)
    return set(range(os.cpu_count() or 1))


def usable_cores() -> int:
    """Return how many cores this process may keep busy. A quota is rounded down: threads beyond it get throttled."""
    return max(1, int(min(len(allowed_cpus()), cpu_limit() or math.inf)))


def usable_memory_bytes() -> int:
    total = psutil.virtual_memory().total
    return min(total, memory_limit() or total)


def free_memory_bytes() -> int:
    """Return what children of this process can take without swapping."""
    own = psutil.Process().memory_info().rss
    return int(min(psutil.virtual_memory().available, usable_memory_bytes() - own))


def cpu_limit(root: Path = Path("/")) -> float | None:
    """Return the container's CPU quota in cores, or None if it has none."""
    limits = []
    for folder in _cgroups("cpu", root):
        quota_and_period = _words(folder / "cpu.max") or [
            *_words(folder / "cpu.cfs_quota_us"),
            *_words(folder / "cpu.cfs_period_us"),
        ]
        if len(quota_and_period) == 2 and quota_and_period[0].isdigit():
            limits.append(int(quota_and_period[0]) / int(quota_and_period[1]))
    return min(limits, default=None)


def throttled_s(root: Path = Path("/")) -> float:
    """Return the time for which the container's CPU quota has held it back so far, summed over the CPUs."""
    total = 0.0
    for folder in _cgroups("cpu", root):
        counts = dict(pairwise(_words(folder / "cpu.stat")))
        total += int(counts.get("throttled_usec", 0)) / 1e6 + int(counts.get("throttled_time", 0)) / 1e9
    return total


def memory_limit(root: Path = Path("/")) -> int | None:
    """Return the container's memory limit in bytes, or None if it has none."""
    limits = [
        int(word)
        for folder in _cgroups("memory", root)
        for word in _words(folder / "memory.max") + _words(folder / "memory.limit_in_bytes")
        if word.isdigit() and int(word) < _NO_LIMIT_BYTES
    ]
    return min(limits, default=None)


def _cgroups(controller: str, root: Path) -> Iterator[Path]:
    """Yield the folders of our own cgroup and of all above it, since any of them may set the limit."""
    for line in _words(root / "proc/self/cgroup"):
        controllers, _, group = line.partition(":")[2].partition(":")
        if not controllers or controller in controllers.split(","):
            relative = Path(group.lstrip("/"))
            for level in (relative, *relative.parents):
                yield root / "sys/fs/cgroup" / (controller if controllers else "") / level


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []


def gpu_names() -> list[str]:
    return list(map(gpu_name, gpu_devices()))


def gpu_name(device: Any) -> str:
    with suppress(pynvml.NVMLError):
        return str(pynvml.nvmlDeviceGetName(device))
    return "unknown GPU"


def gpu_devices() -> list[Any]:
    """Return NVML's handles of the visible GPUs, in CUDA's order. NVML itself ignores CUDA_VISIBLE_DEVICES."""
    cards = {}
    visible = []
    with suppress(pynvml.NVMLError):  # no driver, or a MIG instance that names nothing and so ends the list
        pynvml.nvmlInit()
        for index in range(pynvml.nvmlDeviceGetCount()):
            with suppress(pynvml.NVMLError):  # NVML counts the cards that we may not use, and CUDA does not
                card = pynvml.nvmlDeviceGetHandleByIndex(index)
                cards[pynvml.nvmlDeviceGetUUID(card)] = card
        chosen = os.environ.get("CUDA_VISIBLE_DEVICES")
        for uuid in cards if chosen is None else visible_uuids(list(cards), chosen):
            visible.append(cards[uuid] if uuid in cards else pynvml.nvmlDeviceGetHandleByUUID(uuid))
    return visible


def visible_uuids(cards: Sequence[str], chosen: str) -> Iterator[str]:
    """Parse CUDA_VISIBLE_DEVICES: indices, starts of UUIDs or MIG instances, up to the first that names nothing."""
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
