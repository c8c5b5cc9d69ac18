"""The profilers: py-spy for Python, the flight recorder for the JVM, and perf for native programs."""

import json
import os
import re
import shutil
import sys
import sysconfig
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, NamedTuple

from w2vbench.frameworks.contract import Command, Contestant, RunUntimed
from w2vbench.frameworks.jvm import java_tool
from w2vbench.frameworks.python_trainer import PythonTrainer
from w2vbench.messages import InputError, unknown_name
from w2vbench.profiling.samples import Frame, Sample, within_cpu_time

_SPY_RATE = 50  # each sample pauses the training for some milliseconds, to unwind its native stacks
# Only native frames tell a sleep from a wait for another thread, and macOS has none.
_SPY_DEPTH = ["--native", "--idle"] if sys.platform == "linux" else []
_SPY_STATUS_FILE = "py-spy.status"

_SPY_DELAY = re.compile(r"(?:__)?(?:clock_)?nanosleep|time_sleep|PyGILState_Ensure")
_SPY_WAIT = re.compile(
    r"_*(?:PyThread_acquire_lock|pthread_(?:cond_\w*wait|\w*join|barrier_wait)|sem_\w*wait|futex|lll_lock_wait)\w*"
    r"|_*(?:p?poll|p?select|epoll_p?wait|wait4|waitpid|waitid|accept4?|recv\w*|syscall|system|pause)"
)
_WAITING_MODULES = {"threading.py", "subprocess.py", "connection.py", "synchronize.py", "resource_tracker.py"}

_SPY_ADVICE = (
    "It needs root on macOS: run the command with sudo."
    if sys.platform == "darwin"
    else "It needs ptrace. On a host, allow that with `sudo sysctl kernel.yama.ptrace_scope=1`. "
    "Start a container with `--cap-add SYS_PTRACE`. Or try `--profiler perf`."
)

_JFR_OPTIONS = (
    "-XX:StartFlightRecording=settings=profile,dumponexit=true,maxsize=0",  # each JVM names its own file
    "-XX:FlightRecorderOptions=repository=.",  # or a killed JVM leaves files in /tmp
    "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints",  # or a tight loop is charged to the code after it
)
# A JVM writes its recording as it exits, and Spark's outlives the trainer. The pipe stays open until it has.
_UNTIL_ALL_END = '{ "$@"; echo $? >jfr.status; } 2>&1 | cat; read status <jfr.status && exit "$status"'
_JFR_PRINT = ("print", "--events", "jdk.ExecutionSample,jdk.NativeMethodSample", "--stack-depth", "64")
_JFR_PERIOD_S = 0.01
_JFR_LONGEST_GAP_S = 0.1

_JFR_EVENT = re.compile(r"startTime = (\d+):(\d+):([\d.]+).*?sampledThread = ([^\n]*)(.*?)\n}", re.DOTALL)
_JFR_FRAME = re.compile(r"^ {4}(\S+)\(", re.MULTILINE)
# To the recorder, a thread that is blocked in one of these is at work in native code.
_JFR_WAIT = re.compile(
    r"\.(?:accept|poll|wait|waitForProcessExit|epollWait|keventWait|socketAccept|socketRead)0?$"
    r"|\.read0$|^FileInputStream\.readBytes$"
)

_PERF_PERIOD_NS = 10_000_000
_PERF_RECORD = [
    *("perf", "record", "--output", "perf.data", "--no-buildid"),
    # A timer on user code, which needs no hardware counter and the least permission.
    *("--event", "cpu-clock:u", "--count", str(_PERF_PERIOD_NS)),
    # Optimised code has no frame pointers. The top of the stack holds the nearest callers.
    *("--call-graph", "dwarf,4096"),
    "--",
]
_PERF_FRAME = re.compile(r"^\s*[0-9a-f]+ (.+?) \(([/\[].*)\)$", re.MULTILINE)
_PERF_ADVICE = (
    "It needs perf events. On a host, allow them with `sudo sysctl kernel.perf_event_paranoid=2`. "
    "Start a container with `--cap-add PERFMON`."
)


class Recording(NamedTuple):
    samples: list[Sample]
    cpu_s: float  # that the training took, whether or not the profiler saw it


class Profiler(ABC):
    """A profiler's adapter. Its files go into the training's work folder, and are removed with it."""

    name: ClassVar[str]
    # What it cannot see, and what to do about that.
    blind_spot: ClassVar[str]

    def __init__(self, run: RunUntimed) -> None:
        self._run = run

    @abstractmethod
    def require_usable(self) -> None:
        """Raise an `InputError` that says what to install or to allow."""

    @abstractmethod
    def around(self, command: Command) -> Command:
        """Wrap a training's command so that it is recorded, and still ends with the training's exit status."""

    @abstractmethod
    def read(self, folder: Path, cpu_s: float) -> Recording:
        """Read the recording. `cpu_s` is the CPU time of the training and the profiler together."""

    def _try_out(self, argv: Sequence[str], advice: str) -> None:
        try:
            self._run(f"trying {self.name}", Command(argv), None)
        except InputError as error:
            raise InputError(f"{self.name} cannot profile here. {advice}\n{error}") from error

    def _printed_by(self, argv: Sequence[str], folder: Path) -> str:
        """Return a command's output. It goes through a file, since a log keeps only the two ends of a long one."""
        self._run(f"reading the recording of {self.name}", _in_shell('"$@" >printed', Command(argv)), folder)
        return (folder / "printed").read_text("utf-8", errors="replace")


def _in_shell(script: str, command: Command) -> Command:
    """Wrap a command in a script that runs it as "$@", so that the shell never interprets its words."""
    return replace(command, argv=["sh", "-c", script, "sh", *command.argv])


class PySpy(Profiler):
    name = "py-spy"
    blind_spot = "py-spy sees only the threads that Python started; `--profiler perf` sees them all"

    def require_usable(self) -> None:
        # Without --subprocesses, under which it keeps quiet about a process that it may not read.
        self._try_out(
            [*_spy_record(), "--", sys.executable, "-I", "-c", "import time; time.sleep(0.5)"], _SPY_ADVICE
        )

    def around(self, command: Command) -> Command:
        # py-spy drops the training's exit status, and adds CPU time of its own.
        noted = _in_shell(f'"$@"; {{ echo $?; times; }} >{_SPY_STATUS_FILE}', command)
        spied = replace(noted, argv=[*_spy_record(), "--subprocesses", "--", *noted.argv])
        # If a training dies at once, py-spy fails too, and its backtrace would push the cause out of view.
        return _in_shell(
            f'RUST_LIB_BACKTRACE=0 "$@"; read status <{_SPY_STATUS_FILE} && exit "$status"', spied
        )

    def read(self, folder: Path, cpu_s: float) -> Recording:
        of_children = (folder / _SPY_STATUS_FILE).read_text().splitlines()[-1].replace(",", ".")
        cpu_s = sum(60 * int(minutes) + float(s) for minutes, s in re.findall(r"(\d+)m(\S+)s", of_children))
        working = []
        delayed = []
        for stack in _spy_stacks(folder / "py-spy.json"):
            native = _below_python(stack)
            if any(_SPY_DELAY.fullmatch(frame.function) for frame in native):
                delayed.append(Sample(stack, 1 / _SPY_RATE))
            elif not _waits_for_others(stack, native):
                working.append(Sample(stack, 1 / _SPY_RATE))
        return Recording(within_cpu_time(working, cpu_s) + delayed, cpu_s)


def _spy_record() -> list[str]:
    program = shutil.which(
        "py-spy", path=os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    )
    if not program:
        raise InputError("py-spy is not installed; run `pip install py-spy`")
    output = ["--format", "speedscope", "--output", "py-spy.json", "--nolineno", "--full-filenames"]
    return [program, "record", "--rate", str(_SPY_RATE), *_SPY_DEPTH, *output]


def _spy_stacks(path: Path) -> Iterator[list[Frame]]:
    if not path.exists():
        return
    recorded = json.loads(path.read_bytes())
    frames = [Frame.readable(one["name"], one["file"] or "") for one in recorded["shared"]["frames"]]
    for thread in recorded["profiles"]:
        for numbers in thread["samples"]:
            # A frame without a file stands for a process, and spells out its command line.
            if stack := [frames[number] for number in numbers if frames[number].path]:
                yield stack


def _below_python(stack: Sequence[Frame]) -> Sequence[Frame]:
    return stack[max((at + 1 for at, one in enumerate(stack) if one.path.endswith(".py")), default=0) :]


def _waits_for_others(stack: Sequence[Frame], native: Sequence[Frame]) -> bool:
    """Return whether a stack only waits for another thread or process, which has samples of its own."""
    caller = stack[-len(native) - 1].file if len(native) < len(stack) else ""
    is_in_libc = stack[-1].file.startswith(("libc.", "libc-", "libpthread"))
    return any(_SPY_WAIT.fullmatch(one.function) for one in native) or (
        is_in_libc and caller in _WAITING_MODULES
    )


class FlightRecorder(Profiler):
    name = "jfr"
    blind_spot = "the flight recorder does not sample the JVM's compiler, its collector or native threads"

    def require_usable(self) -> None:
        _jfr()

    def around(self, command: Command) -> Command:
        own = (os.environ | dict(command.environment)).get("JAVA_TOOL_OPTIONS", "")
        environment = {**command.environment, "JAVA_TOOL_OPTIONS": " ".join([own, *_JFR_OPTIONS])}
        return _in_shell(_UNTIL_ALL_END, replace(command, environment=environment))

    def read(self, folder: Path, cpu_s: float) -> Recording:
        printed = (
            self._printed_by([_jfr(), *_JFR_PRINT, one.name], folder) for one in folder.glob("hotspot-*.jfr")
        )
        return Recording(
            within_cpu_time([one for text in printed for one in _jfr_samples(text)], cpu_s), cpu_s
        )


def _jfr() -> str:
    if not (program := java_tool("jfr")):
        raise InputError(
            "the JVM is profiled with `jfr`, which is part of a JDK from 11 on; install one, "
            "for example with `apt-get install default-jdk-headless`, or set JAVA_HOME to it"
        )
    return program


def _jfr_samples(printed: str) -> Iterator[Sample]:
    """Parse the events. Only some threads are visited each time, so a sample lasts since its thread's last."""
    events = sorted(
        (3600 * int(hours) + 60 * int(minutes) + float(seconds), thread, frames)
        for hours, minutes, seconds, thread, frames in _JFR_EVENT.findall(printed)
    )
    last_seen: dict[str, float] = {}
    for time_s, thread, frames in events:
        gap_s = time_s - last_seen.get(thread, time_s - _JFR_PERIOD_S)
        last_seen[thread] = time_s
        stack = [_jfr_frame(method) for method in reversed(_JFR_FRAME.findall(frames))]
        if stack and not _JFR_WAIT.search(stack[-1].function):
            yield Sample(stack, min(gap_s, _JFR_LONGEST_GAP_S))


def _jfr_frame(method: str) -> Frame:
    """Turn `org.example.Model.fit` into `Model.fit` in `org/example/Model`."""
    parts = Frame.readable(method, "").function.split(".")
    return Frame(".".join(parts[-2:]), "/".join(parts[:-1]).partition("$")[0])


class Perf(Profiler):
    name = "perf"
    blind_spot = "perf does not sample the time in the kernel"

    def require_usable(self) -> None:
        if not shutil.which("perf"):
            raise InputError(
                "a native program is profiled with Linux's perf, which is not on the PATH; install it with "
                "`apt-get install linux-perf` (linux-tools-generic on Ubuntu), or choose another --profiler"
            )
        self._try_out([*_PERF_RECORD, "true"], _PERF_ADVICE)

    def around(self, command: Command) -> Command:
        return replace(command, argv=[*_PERF_RECORD, *command.argv])

    def read(self, folder: Path, cpu_s: float) -> Recording:
        script = ["perf", "script", "--input", "perf.data", "--fields", "ip,sym,dso", "--no-inline"]
        stacks = (
            [Frame.readable(symbol, path) for symbol, path in reversed(_PERF_FRAME.findall(block))]
            for block in self._printed_by(script, folder).split("\n\n")
        )
        return Recording([Sample(stack, _PERF_PERIOD_NS / 1e9) for stack in stacks if stack], cpu_s)


_PROFILERS: dict[str, type[Profiler]] = {one.name: one for one in (PySpy, FlightRecorder, Perf)}
# Python only starts these. They train in a JVM, or in threads of their own that py-spy does not see.
_BEHIND_PYTHON: dict[str, type[Profiler]] = {"spark": FlightRecorder, "fasttext": Perf, "tensorflow": Perf}
_RUNTIME = re.compile(r"(?<![\w.-])(?:(?P<jvm>java|spark-submit)|python[\d.]*|[\w.-]+\.py)(?![\w./-])")
_SCRIPT_START_BYTES = 4_096


def profiler_named(name: str) -> type[Profiler]:
    if name not in _PROFILERS:
        raise unknown_name("profiler", name, _PROFILERS)
    return _PROFILERS[name]


def profiler_for(framework: Contestant, command: Command) -> type[Profiler]:
    """Choose a profiler by the first runtime that is named in the command, or in the script that it starts."""
    if isinstance(framework, PythonTrainer):
        return _BEHIND_PYTHON.get(framework.family, PySpy)
    program, *arguments = command.argv
    scripts = [shutil.which(program) or program, *(word for word in arguments if word.endswith(".sh"))]
    if runtime := _RUNTIME.search("\n".join([*command.argv, *map(_start_of_script, scripts)])):
        return FlightRecorder if runtime["jvm"] else PySpy
    return Perf


def _start_of_script(name: str) -> str:
    if not (path := Path(name)).is_absolute() or not path.is_file():
        return ""
    with path.open("rb") as file:
        start = file.read(_SCRIPT_START_BYTES)
    return "" if b"\0" in start else start.decode(errors="replace")
