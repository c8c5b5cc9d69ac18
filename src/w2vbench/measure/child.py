"""Run a command under the supervisor, and measure it."""

import json
import math
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from w2vbench.measure.gpu import GpuMemory
from w2vbench.measure.load import OtherLoad
from w2vbench.measure.memory import TreeMemory
from w2vbench.measure.output import LineListener, relayed_output

_SUPERVISOR = [sys.executable, "-I", "-S", str(Path(__file__).with_name("supervisor.py"))]


class SupervisorError(Exception):
    """The supervisor itself died, so nothing was measured."""


@dataclass(frozen=True)
class Child:
    argv: Sequence[str]
    folder: Path
    log: Path
    environment: Mapping[str, str] | None = None
    timeout_s: float | None = None
    on_gpu: bool = False


@dataclass(frozen=True)
class Measurement:
    started: float  # by time.monotonic(), which all processes share
    wall_s: float
    cpu_s: float
    peak_rss_mib: float
    peak_memory_mib: float
    mean_memory_mib: float | None
    gpu: str | None
    peak_gpu_memory_mib: float | None
    other_load_cores: float
    timed_out: bool
    exit_status: int  # negative for a signal

    @property
    def ending(self) -> str:
        if self.exit_status >= 0:
            return f"exited with status {self.exit_status}"
        number = -self.exit_status
        name = next((known.name for known in signal.Signals if known == number), "unnamed")
        hint = ", which often means that memory ran out" if number == signal.SIGKILL else ""
        return f"was killed by signal {number} ({name}){hint}"


def measure(
    child: Child,
    on_line: LineListener = lambda line, when: None,
    on_sample: Callable[[float, float], None] = lambda elapsed_s, memory_mib: None,
) -> Measurement:
    """When this returns or raises, the child and all its descendants are gone."""
    gpu_memory = GpuMemory(watch=child.on_gpu)
    load, began = OtherLoad(), time.monotonic()
    with relayed_output(child.log, on_line) as output:
        supervisor = subprocess.Popen(
            [*_SUPERVISOR, str(child.timeout_s or math.inf), *child.argv],
            cwd=child.folder,
            env=child.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=output,
            start_new_session=True,  # out of reach of Ctrl-C and of signals to our process group
        )
        assert supervisor.stdout
        try:
            memory = TreeMemory(supervisor.pid)
            while not select.select([supervisor.stdout], [], [], memory.pause_s)[0]:
                memory.sample()
                gpu_memory.sample()
                on_sample(time.monotonic() - began, memory.latest_mib)
        finally:
            answer, _ = supervisor.communicate()  # cuts the lifeline first
    if not answer:
        raise SupervisorError(f"lost its supervisor, which ended with status {supervisor.returncode}")
    report = json.loads(answer)
    peak = memory.peak_mib(report["peak_rss_mib"])
    return Measurement(
        **report,
        peak_memory_mib=peak,
        mean_memory_mib=memory.mean_mib(peak),
        gpu=gpu_memory.gpu,
        peak_gpu_memory_mib=gpu_memory.peak_mib,
        other_load_cores=load.cores(report["cpu_s"]),
    )
