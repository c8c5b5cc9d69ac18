"""The JVM, through its flight recorder."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from w2vbench.frameworks.contract import Command
from w2vbench.frameworks.java import java_tool
from w2vbench.messages import InputError
from w2vbench.profiling.profiler import Profiler, Recording, in_shell
from w2vbench.profiling.samples import Frame, Sample, within_cpu_time

_OPTIONS = (
    "-XX:StartFlightRecording=settings=profile,dumponexit=true,maxsize=0",  # each JVM names its own file
    "-XX:FlightRecorderOptions=repository=.",  # or a killed JVM leaves files in /tmp
    "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints",  # or a tight loop is charged to the code after it
)
# A JVM writes its recording as it exits, and Spark's outlives the trainer. The pipe stays open until it has.
_UNTIL_ALL_END = '{ "$@"; echo $? >jfr.status; } 2>&1 | cat; read status <jfr.status && exit "$status"'
_PRINT = ("print", "--events", "jdk.ExecutionSample,jdk.NativeMethodSample", "--stack-depth", "64")
_PERIOD_S, _LONGEST_GAP_S = 0.01, 0.1

_EVENT = re.compile(r"startTime = (\d+):(\d+):([\d.]+).*?sampledThread = ([^\n]*)(.*?)\n}", re.DOTALL)
_FRAME = re.compile(r"^ {4}(\S+)\(", re.MULTILINE)
# To the recorder, a thread that is blocked in one of these is at work in native code.
_WAIT = re.compile(
    r"\.(?:accept|poll|wait|waitForProcessExit|epollWait|keventWait|socketAccept|socketRead)0?$"
    r"|\.read0$|^FileInputStream\.readBytes$"
)


class FlightRecorder(Profiler):
    name = "jfr"
    blind_spot = "the flight recorder does not sample the JVM's compiler, its collector or native threads"

    def require_usable(self) -> None:
        _jfr()

    def around(self, command: Command) -> Command:
        own = (os.environ | dict(command.environment)).get("JAVA_TOOL_OPTIONS", "")
        environment = {**command.environment, "JAVA_TOOL_OPTIONS": " ".join([own, *_OPTIONS])}
        return in_shell(_UNTIL_ALL_END, replace(command, environment=environment))

    def read(self, folder: Path, cpu_s: float) -> Recording:
        printed = (
            self._printed_by([_jfr(), *_PRINT, one.name], folder) for one in folder.glob("hotspot-*.jfr")
        )
        return Recording(within_cpu_time([one for text in printed for one in _samples(text)], cpu_s), cpu_s)


def _jfr() -> str:
    if not (program := java_tool("jfr")):
        raise InputError(
            "the JVM is profiled with `jfr`, which is part of a JDK from 11 on; install one, "
            "for example with `apt-get install default-jdk-headless`, or set JAVA_HOME to it"
        )
    return program


def _samples(printed: str) -> Iterator[Sample]:
    """The recorder visits only some threads each time, so a sample stands for the time since its thread's last."""
    events = sorted(
        (3600 * int(hours) + 60 * int(minutes) + float(seconds), thread, frames)
        for hours, minutes, seconds, thread, frames in _EVENT.findall(printed)
    )
    last_seen: dict[str, float] = {}
    for time_s, thread, frames in events:
        gap_s = time_s - last_seen.get(thread, time_s - _PERIOD_S)
        last_seen[thread] = time_s
        stack = [_frame(method) for method in reversed(_FRAME.findall(frames))]
        if stack and not _WAIT.search(stack[-1].function):
            yield Sample(stack, min(gap_s, _LONGEST_GAP_S))


def _frame(method: str) -> Frame:
    """`org.example.Model.fit` is `Model.fit` in `org/example/Model`."""
    parts = Frame.readable(method, "").function.split(".")
    return Frame(".".join(parts[-2:]), "/".join(parts[:-1]).partition("$")[0])
