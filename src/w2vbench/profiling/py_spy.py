"""Python and its extensions, through py-spy."""

import json
import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from w2vbench.frameworks.contract import Command
from w2vbench.messages import InputError
from w2vbench.profiling.profiler import Profiler, Recording, in_shell
from w2vbench.profiling.samples import Frame, Sample, within_cpu_time

_RATE = 50  # each sample pauses the training for some milliseconds, to unwind its native stacks
# Only native frames tell a sleep from a wait for another thread, and macOS has none.
_DEPTH = ["--native", "--idle"] if sys.platform == "linux" else []
_NOTES = "py-spy.status"

_DELAY = re.compile(r"(?:__)?(?:clock_)?nanosleep|time_sleep|PyGILState_Ensure")
_WAIT = re.compile(
    r"_*(?:PyThread_acquire_lock|pthread_(?:cond_\w*wait|\w*join|barrier_wait)|sem_\w*wait|futex|lll_lock_wait)\w*"
    r"|_*(?:p?poll|p?select|epoll_p?wait|wait4|waitpid|waitid|accept4?|recv\w*|syscall|system|pause)"
)
_WAITING_MODULES = {"threading.py", "subprocess.py", "connection.py", "synchronize.py", "resource_tracker.py"}

_REMEDY = (
    "It needs root on macOS: run the command with sudo."
    if sys.platform == "darwin"
    else "It needs ptrace. On a host, allow that with `sudo sysctl kernel.yama.ptrace_scope=1`. "
    "Start a container with `--cap-add SYS_PTRACE`. Or try `--profiler perf`."
)


class PySpy(Profiler):
    name = "py-spy"
    blind_spot = "py-spy sees only the threads that Python started; `--profiler perf` sees them all"

    def require_usable(self) -> None:
        # Without --subprocesses, under which it keeps quiet about a process that it may not read.
        self._try_out([*_record(), "--", sys.executable, "-I", "-c", "import time; time.sleep(0.5)"], _REMEDY)

    def around(self, command: Command) -> Command:
        # py-spy drops the training's exit status, and adds CPU time of its own.
        noted = in_shell(f'"$@"; {{ echo $?; times; }} >{_NOTES}', command)
        spied = replace(noted, argv=[*_record(), "--subprocesses", "--", *noted.argv])
        # If a training dies at once, py-spy fails too, and its backtrace would push the cause out of view.
        return in_shell(f'RUST_LIB_BACKTRACE=0 "$@"; read status <{_NOTES} && exit "$status"', spied)

    def read(self, folder: Path, cpu_s: float) -> Recording:
        of_children = (folder / _NOTES).read_text().splitlines()[-1].replace(",", ".")
        cpu_s = sum(60 * int(minutes) + float(s) for minutes, s in re.findall(r"(\d+)m(\S+)s", of_children))
        working, delayed = [], []
        for stack in _stacks(folder / "py-spy.json"):
            native = _below_python(stack)
            if any(_DELAY.fullmatch(frame.function) for frame in native):
                delayed.append(Sample(stack, 1 / _RATE))
            elif not _waits_for_others(stack, native):
                working.append(Sample(stack, 1 / _RATE))
        return Recording(within_cpu_time(working, cpu_s) + delayed, cpu_s)


def _record() -> list[str]:
    program = shutil.which(
        "py-spy", path=os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    )
    if not program:
        raise InputError("py-spy is not installed; run `pip install py-spy`")
    output = ["--format", "speedscope", "--output", "py-spy.json", "--nolineno", "--full-filenames"]
    return [program, "record", "--rate", str(_RATE), *_DEPTH, *output]


def _stacks(path: Path) -> Iterator[list[Frame]]:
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
    """Its time is that of the thread or process that it waits for, which has samples of its own."""
    caller = stack[-len(native) - 1].file if len(native) < len(stack) else ""
    is_in_libc = stack[-1].file.startswith(("libc.", "libc-", "libpthread"))
    return any(_WAIT.fullmatch(one.function) for one in native) or (is_in_libc and caller in _WAITING_MODULES)
