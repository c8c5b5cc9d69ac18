"""Time one command, and leave none of its descendants behind.

Run as `python -I -S supervisor.py TIMEOUT TURN COMMAND...`. Each byte on standard input lets the command run
for TURN seconds, which may be `inf`. A line of JSON on standard output says that it is stopped, as it is at
first, or that it has ended. The command's own output goes to standard error.

Standard input is also a lifeline: when it closes, however the harness ended, everything is killed. A turn ends
early if the harness is suspended, as by Ctrl-Z, because nobody then reads the command's output.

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
# A sleep would go on during a pause, for free. So a sleeping tree keeps its turn, up to a limit.
_LONGEST_SLEEP_S, _LOOK_AGAIN_S = 2, 0.005
_WATCH_HARNESS_S = 0.2
_BRIEF_PAUSES_S = 0.1
# Parts of the kernel's names for the waits that only another process of the tree ends.
_WAITS_FOR_THE_TREE = (b"do_wait", b"sigsuspend", b"pipe_read", b"pipe_write", b"pipe_wait")


class AbandonedError(Exception):
    """The end of the harness, or a signal to stop."""


class Tree:
    """The command and its descendants. They are charged only for the time that they were let run."""

    def __init__(self, command: list[str]) -> None:
        self._command = command
        self._child = 0
        self._strays: list[int] = []  # descendants that a signal to the child's group does not reach
        self._known: list[int] = []  # all descendants, as of the last pause
        self._working_thread = ""  # its status file
        self._waiting_since = 0.0  # its latest pause, if one of its waits may go on during that
        self.started = self.resumed = self.wall_s = self.cpu_s = self.resident_mib = 0.0
        self.asleep_s = 0.0  # for which it kept its turns
        self.paused_waiting_s = 0.0  # counted only until it is more than brief
        self.slept_through_pause = False
        self.suspended = False  # which cut its latest turn short
        self.miscounted = False  # a suspension stopped its work but not its clock, or the reverse
        self.status: int | None = None

    def run(self, seconds: float, signals: int, most_seconds: float = 0) -> None:
        self.resumed = time.monotonic()
        self.suspended = False
        if self._child:
            self._signal(signal.SIGCONT)
            self.paused_waiting_s += self.resumed - (self._waiting_since or self.resumed)
        else:
            self.started = self.resumed
            self._start()
        self._wait(signals, self.resumed + seconds)
        latest = self.resumed + min(seconds + _LONGEST_SLEEP_S, most_seconds)
        looked = time.monotonic()
        while self.status is None and not self._is_working():
            if self.suspended or time.monotonic() >= latest:
                self.slept_through_pause = True
                self.miscounted |= self.suspended
                break
            self._wait(signals, time.monotonic() + _LOOK_AGAIN_S)
            before = looked
            looked = time.monotonic()
            self.asleep_s += looked - before
        if self.status is None:
            is_waiting = self.paused_waiting_s <= _BRIEF_PAUSES_S and self._has_wait_that_goes_on()
            self._waiting_since = time.monotonic() if is_waiting else 0
            self._signal(signal.SIGSTOP)
        self.wall_s += time.monotonic() - self.resumed
        if self.status is None:
            descendants = _descendants()
            self._known = list(descendants)
            self._strays = [pid for pid, fields in descendants.items() if int(fields[2]) != self._child]
            self._signal(signal.SIGSTOP)
            pages = sum(int(fields[21]) for fields in descendants.values())
            self.resident_mib = pages * resource.getpagesize() / (1 << 20)
            ticks = sum(int(field) for fields in descendants.values() for field in fields[11:15])
            self.cpu_s = (
                ticks / os.sysconf("SC_CLK_TCK") + os.times().children_user + os.times().children_system
            )

    def note_own_suspension(self, *_: object) -> None:
        """Record that we were stopped. A batch system stops every process of a job, and we learn of it afterwards."""
        self.suspended = self.miscounted = True

    def turn(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in ("resumed", "wall_s", "suspended", "miscounted")}

    def kill(self) -> None:
        self._signal(signal.SIGKILL)  # all that systems without subreapers allow
        with suppress(ChildProcessError):
            while True:  # those forked meanwhile become our children
                for pid in _descendants():
                    with suppress(OSError):
                        os.kill(pid, signal.SIGKILL)
                os.wait()

    def _start(self) -> None:
        try:
            self._child = _spawn(self._command)
        except OSError as error:
            print(f"cannot start {self._command[0]}: {error.strerror}", file=sys.stderr)
            self.status = 127

    def _wait(self, signals: int, deadline: float) -> None:
        while self.status is None and not self.suspended and time.monotonic() < deadline:
            self.status = _wait(self._child, signals, min(deadline, time.monotonic() + _WATCH_HARNESS_S))
            self.suspended |= _status(f"/proc/{os.getppid()}/stat")[:1] == [b"T"]

    def _is_working(self) -> bool:
        if sys.platform != "linux" or _status(self._working_thread)[:1] == [b"R"]:
            return True
        # Looking for new processes takes a while, during which the child's clock runs.
        return any(map(self._has_working_thread, self._known)) or any(
            map(self._has_working_thread, _descendants())
        )

    def _has_working_thread(self, pid: int) -> bool:
        for thread in _threads(pid):
            if _status(path := f"{thread}/stat")[:1] == [b"R"]:
                self._working_thread = path
                return True
        return False

    def _has_wait_that_goes_on(self) -> bool:
        return any(
            _waits_by_itself(thread) for pid in self._known or _descendants() for thread in _threads(pid)
        )

    def _signal(self, number: int) -> None:
        for target in (-self._child, *self._strays) if self._child else ():
            with suppress(OSError):
                os.kill(target, number)


def main(timeout: float, turn: float, command: list[str]) -> None:
    if sys.platform == "linux":  # orphans become our children, whatever session they moved to
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signals = _signal_pipe()
    tree = Tree(command)
    signal.signal(signal.SIGCONT, tree.note_own_suspension)
    try:
        with suppress(AbandonedError, BrokenPipeError):
            while tree.status is None and tree.wall_s < timeout:
                _reply(**tree.turn(), cpu_s=tree.cpu_s, resident_mib=tree.resident_mib)
                while not _listen(signals, 3600):
                    pass
                tree.run(min(turn, timeout - tree.wall_s), signals, timeout - tree.wall_s)
    finally:
        tree.kill()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    with suppress(BrokenPipeError):
        _reply(
            **tree.turn(),
            started=tree.started,
            cpu_s=usage.ru_utime + usage.ru_stime,
            peak_rss_mib=usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10),
            slept_through_pause=tree.slept_through_pause,
            waited_while_paused=tree.paused_waiting_s > _BRIEF_PAUSES_S,
            asleep_s=tree.asleep_s,
            timed_out=tree.status is None and tree.wall_s >= timeout,
            exit_status=-signal.SIGKILL if tree.status is None else tree.status,
        )


def _reply(**facts: float) -> None:
    os.write(1, json.dumps(facts).encode() + b"\n")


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


def _listen(signals: int, seconds: float) -> bool:
    """Sleep until something happens. Return whether that was the harness giving a turn."""
    ready, _, _ = select.select([_LIFELINE, signals], [], [], seconds)
    if signals in ready and _STOP_SIGNALS.intersection(os.read(signals, 512)):
        raise AbandonedError
    if _LIFELINE in ready and not os.read(_LIFELINE, 1):
        raise AbandonedError
    return _LIFELINE in ready


def _wait(child: int, signals: int, deadline: float) -> int | None:
    """Return the child's exit status, or None if it is still running at the deadline."""
    while True:
        while (reaped := os.waitpid(-1, os.WNOHANG))[0]:
            if reaped[0] == child:
                return os.waitstatus_to_exitcode(reaped[1])
        if (left := deadline - time.monotonic()) <= 0:
            return None
        _listen(signals, left)


def _descendants() -> dict[int, list[bytes]]:
    """Return the status of each descendant, by its id."""
    children: dict[int, list[tuple[int, list[bytes]]]] = {}
    for entry in os.listdir("/proc") if sys.platform == "linux" else []:
        if entry.isdigit() and (fields := _status(f"/proc/{entry}/stat")):
            children.setdefault(int(fields[1]), []).append((int(entry), fields))
    found = children.pop(os.getpid(), [])
    for pid, _ in found:
        found += children.pop(pid, [])
    return dict(found)


def _threads(pid: int) -> list[str]:
    """Return the folders of a process's threads, the newest first."""
    with suppress(OSError):
        return [f"/proc/{pid}/task/{thread}" for thread in reversed(os.listdir(f"/proc/{pid}/task"))]
    return []


def _waits_by_itself(thread: str) -> bool:
    """Tell whether a thread sleeps until a time or an event that a pause may not hold back. If unknown, it does."""
    if _status(f"{thread}/stat")[:1] != [b"S"]:
        return False
    where = b"".join(_status(f"{thread}/wchan"))
    if b"futex" in where:  # a lock, whose fourth argument is its time-out
        return _status(f"{thread}/syscall")[4:5] != [b"0x0"]
    return not any(name in where for name in _WAITS_FOR_THE_TREE)


def _status(path: str) -> list[bytes]:
    """Return the fields of a file in /proc, after the process's name if it has one, or none if the process is gone."""
    with suppress(OSError), open(path, "rb") as stat:
        return stat.read().rpartition(b")")[2].split()
    return []


if __name__ == "__main__":
    main(float(sys.argv[1]), float(sys.argv[2]), sys.argv[3:])
