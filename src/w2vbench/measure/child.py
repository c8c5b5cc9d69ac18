"""Run a command under the supervisor, and measure it."""

import json
import math
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from w2vbench.masking import secrets_of
from w2vbench.measure.clock import SUSPENSION_S, ChildClock
from w2vbench.measure.load import OtherLoad, Quota
from w2vbench.measure.memory import GpuMemory, TreeMemory, brief_pause_s
from w2vbench.measure.output import LineListener, relayed_output

_SUPERVISOR = [sys.executable, "-I", "-S", str(Path(__file__).with_name("supervisor.py"))]
_KEYS_OF_A_TURN = ("resumed", "suspended", "miscounted")

# Takes the seconds since the start, and the MiB in use.
SampleListener = Callable[[float, float], None]


class SupervisorError(Exception):
    """The death of the supervisor itself, after which nothing was measured."""


class SuspendedError(Exception):
    """A suspension of the harness that has made the child's clock wrong."""


@dataclass(frozen=True)
class Child:
    argv: Sequence[str]
    folder: Path
    log: Path
    environment: Mapping[str, str] | None = None
    timeout_s: float | None = None
    on_gpu: bool = False
    turn_s: float = math.inf
    can_be_paused: bool = True  # no GPU or cluster works on while its processes are stopped


@dataclass(frozen=True)
class Measurement:
    started: float  # by time.monotonic(), which all processes share
    wall_s: float
    cpu_s: float
    peak_rss_mib: float
    peak_memory_mib: float
    mean_memory_mib: float | None
    memory_over_time_mib: list[float]
    gpu: str | None
    peak_gpu_memory_mib: float | None
    other_load_cores: float
    timed_out: bool
    exit_status: int  # negative for a signal
    slept_through_pause: bool = False  # so some of its waiting is missing from its time
    waited_while_paused: bool = False  # in a thread of its own, which the others may or may not depend on
    asleep_s: float = 0  # for which it kept its turns while none of its threads worked
    quota_error_s: float = 0  # by which a CPU quota may have moved its time in turns
    shared_files_mib: float = 0  # the part of the peak that other programs map too

    @property
    def ending(self) -> str:
        if self.exit_status >= 0:
            return f"exited with status {self.exit_status}"
        number = -self.exit_status
        name = next((known.name for known in signal.Signals if known == number), "unnamed")
        hint = ", which often means that memory ran out" if number == signal.SIGKILL else ""
        return f"was killed by signal {number} ({name}){hint}"


class Running:
    """A child under its supervisor. It runs only while it has a turn."""

    def __init__(self, supervisor: subprocess.Popen[bytes], child: Child, on_sample: SampleListener) -> None:
        assert supervisor.stdin
        assert supervisor.stdout
        self._requests = supervisor.stdin
        self._replies = supervisor.stdout
        self._turn_s = child.turn_s
        self._can_be_paused = child.can_be_paused
        self._on_sample = on_sample
        self.clock = ChildClock()
        self._memory = TreeMemory(supervisor.pid)
        self._gpu_memory = GpuMemory(watch=child.on_gpu)
        self._sampled_at_s = 0.0
        self._reply = self._read()  # its own start must not fall into anyone's turn
        self._load = OtherLoad()
        self._quota = Quota()

    @property
    def has_ended(self) -> bool:
        return "resident_mib" not in self._reply

    @property
    def resident_mib(self) -> float:
        """The memory that it holds now, with shared pages counted in each process."""
        return float(self._reply.get("resident_mib", 0))

    def take_turn(self) -> None:
        self._load.resume()
        self._quota.resume()
        self._memory.forget_shared_files()
        self.clock.resume()
        with suppress(BrokenPipeError):
            os.write(self._requests.fileno(), b">")
        # Between short turns sampling costs the child nothing, so it waits for that unless the turn drags on.
        if self._turn_s < math.inf:
            select.select([self._replies], [], [], self._turn_s)
        while not self._watch_memory():
            self._sample(is_paused=False)
            self._load.pause(SUSPENSION_S)
            self._load.resume()
        self._reply = self._read()
        self._load.pause(SUSPENSION_S)
        if self._reply:
            self.clock.pause(self._reply["resumed"], self._reply["wall_s"])
            self._quota.pause(self._reply["wall_s"], self._reply["cpu_s"])
            if self._reply["miscounted"] or (self._reply["suspended"] and not self._can_be_paused):
                raise SuspendedError("the run was suspended when a training could not be paused")
        pause_s = min(self._memory.pause_s, brief_pause_s(self.clock.elapsed_s))
        if not self.has_ended and self.clock.elapsed_s - self._sampled_at_s >= pause_s:
            self._sample(is_paused=True)
        elif not self.has_ended:
            self._memory.glance(self.clock.elapsed_s, is_paused=True)

    def result(self) -> Measurement:
        if not self._reply:
            raise SupervisorError("lost its supervisor, which was killed")
        report = {name: value for name, value in self._reply.items() if name not in _KEYS_OF_A_TURN}
        peak = self._memory.peak_mib(report["peak_rss_mib"])
        return Measurement(
            **report,
            peak_memory_mib=peak,
            shared_files_mib=peak - self._memory.peak_mib(report["peak_rss_mib"], whole_files=False),
            mean_memory_mib=self._memory.mean_mib(peak),
            memory_over_time_mib=self._memory.over_time_mib(report["wall_s"], peak),
            gpu=self._gpu_memory.gpu,
            peak_gpu_memory_mib=self._gpu_memory.peak_mib,
            other_load_cores=self._load.cores(report["cpu_s"]),
            quota_error_s=self._quota.error_s,
        )

    def _watch_memory(self) -> bool:
        """Look out for a new peak until a sample is due or the turn ends. Return whether it has ended."""
        until = time.monotonic() + self._memory.pause_s
        while not select.select([self._replies], [], [], self._memory.glance_pause_s)[0]:
            if time.monotonic() >= until:
                return False
            self._memory.glance(self.clock.elapsed_s, is_paused=False)
        return True

    def _read(self) -> dict[str, Any]:
        return dict(json.loads(self._replies.readline() or "{}"))

    def _sample(self, is_paused: bool) -> None:
        self._sampled_at_s = self.clock.elapsed_s
        self._memory.sample(self._sampled_at_s, is_paused)
        self._gpu_memory.sample()
        self._on_sample(self._sampled_at_s, self._memory.latest_mib)


@contextmanager
def supervised(child: Child, on_line: LineListener, on_sample: SampleListener) -> Iterator[Running]:
    """Start a child's supervisor. However the block is left, the child and all its descendants are gone."""
    secrets = secrets_of(child.argv, child.environment or os.environ)
    with relayed_output(child.log, on_line, secrets) as output:
        supervisor = subprocess.Popen(
            [*_SUPERVISOR, str(child.timeout_s or math.inf), str(child.turn_s), *child.argv],
            cwd=child.folder,
            env=child.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=output,
            start_new_session=True,  # out of reach of Ctrl-C and of signals to our process group
        )
        try:
            yield Running(supervisor, child, on_sample)
        finally:
            supervisor.communicate()  # cuts the lifeline first


def take_turns(children: Sequence[Running]) -> None:
    """Run the children one at a time until all have ended."""
    while waiting := [child for child in children if not child.has_ended]:
        next_in_turn(dict.fromkeys(waiting, 1)).take_turn()


def next_in_turn(expected_s: Mapping[Running, float]) -> Running:
    """Return the child that is least far through its expected time, so that all end together."""
    return min(expected_s, key=lambda child: child.clock.elapsed_s / expected_s[child])


def measure(
    child: Child,
    on_line: LineListener = lambda line, when: None,
    on_sample: SampleListener = lambda elapsed_s, memory_mib: None,
) -> Measurement:
    """Run a child to its end, and return what it cost. A suspension never restarts it, since this also runs builds."""
    with supervised(child, on_line, on_sample) as running:
        while not running.has_ended:
            with suppress(SuspendedError):
                running.take_turn()
    return running.result()
