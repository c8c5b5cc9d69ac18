"""A description of the machine that stays the same from run to run: no host name, no current clock speed."""

import math
import os
import platform
import re
from importlib import import_module

import psutil
from pydantic import BaseModel, ConfigDict

from w2vbench.machine import cgroups
from w2vbench.machine.gpus import gpu_names
from w2vbench.machine.processor import processor_info
from w2vbench.machine.resources import usable_cores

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
        """What decides a training's time and memory, as opposed to the software, which is under test."""
        names = {"cpu_model", "architecture", "vector_instructions", "usable_cores", "cpu_limit_cores"}
        # In doublings, since machines of one type report a little more or less memory.
        memory = 2 ** round(math.log2(max(self.memory_limit_gib or self.memory_gib, 0.1)))
        return self.model_dump(include=names) | {"memory": f"about {memory} GiB"}


def describe_machine() -> Machine:
    cpu = processor_info()
    memory_limit = cgroups.memory_limit()
    return Machine(
        cpu_model=cpu.get("brand_raw") or platform.processor() or "unknown CPU",
        architecture=platform.machine(),
        vector_instructions=sorted(filter(_VECTOR_INSTRUCTIONS.fullmatch, cpu.get("flags", []))),
        usable_cores=usable_cores(),
        memory_gib=_gib(psutil.virtual_memory().total),
        cpu_limit_cores=cgroups.cpu_limit(),
        memory_limit_gib=_gib(memory_limit) if memory_limit else None,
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
