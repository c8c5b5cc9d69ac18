"""Time one command, and leave none of its descendants behind.

Run as `python -I -S supervisor.py TIMEOUT COMMAND...`. Standard input is a lifeline: when it closes, however
the harness ended, everything is killed. The command's output goes to standard error, and one line of JSON to
standard output.

This is a process of its own, and a tiny one, because a child's `ru_maxrss` starts at its parent's size.
"""

import ctypes
import json
import os
import resource
import select
import signal
import sys
import time
from contextlib import suppress

_PR_SET_CHILD_SUBREAPER = 36
_LIFELINE = 0
_STOP_SIGNALS = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP}


def main(timeout: float, command: list[str]) -> None:
    if sys.platform == "linux":  # orphans become our children, whatever session they moved to
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signals = _signal_pipe()
    started = time.monotonic()
    try:
        child = _spawn(command)
    except OSError as error:
        print(f"cannot start {command[0]}: {error.strerror}", file=sys.stderr)
        child = None
    status = _wait(child, signals, started + timeout) if child else 127
    ended = time.monotonic()
    if child:
        _kill_descendants(child)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    report = {
        "started": started,
        "wall_s": ended - started,
        "cpu_s": usage.ru_utime + usage.ru_stime,
        "peak_rss_mib": usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10),
        "timed_out": status is None and ended - started >= timeout,
        "exit_status": -signal.SIGKILL if status is None else status,
    }
    with suppress(BrokenPipeError):
        os.write(1, json.dumps(report).encode() + b"\n")


def _signal_pipe() -> int:
    """Deliver signals as bytes, so that one `select` waits for everything."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer)
    for number in (signal.SIGCHLD, *_STOP_SIGNALS):
        signal.signal(number, lambda *_: None)
    return reader


def _spawn(command: list[str]) -> int:
    return os.posix_spawnp(
        command[0],
        command,
        os.environ,
        file_actions=[(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0), (os.POSIX_SPAWN_DUP2, 2, 1)],
        setpgroup=0,
        setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),  # Python ignores these, and children would inherit that
    )


def _wait(child: int, signals: int, deadline: float) -> int | None:
    """Return the child's exit status, or None if it must be killed."""
    while (left := deadline - time.monotonic()) > 0:
        ready, _, _ = select.select([_LIFELINE, signals], [], [], min(left, 3600))
        if _LIFELINE in ready or (ready and _STOP_SIGNALS.intersection(os.read(signals, 512))):
            break
        while (reaped := os.waitpid(-1, os.WNOHANG))[0]:
            if reaped[0] == child:
                return os.waitstatus_to_exitcode(reaped[1])
    return None


def _kill_descendants(group: int) -> None:
    with suppress(OSError):
        os.killpg(group, signal.SIGKILL)  # all that systems without subreapers allow
    with suppress(ChildProcessError):
        while True:  # each death hands us the next generation
            for pid in _own_children():
                with suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
            os.wait()


def _own_children() -> list[int]:
    children = []
    for entry in os.listdir("/proc") if sys.platform == "linux" else []:
        if entry.isdigit():
            with suppress(OSError, IndexError), open(f"/proc/{entry}/stat", "rb") as stat:
                if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    children.append(int(entry))
    return children


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2:])
