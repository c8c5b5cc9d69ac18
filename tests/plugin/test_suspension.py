"""Ctrl-Z and SIGSTOP: a pause is never part of a training's time, nor does it shorten it."""

import os
import pty
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from tests.user import ANY_QUALITY, QUICK, finish, wait_until
from w2vbench.store.journal import Journal

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")]
PAUSE_S = 2


def actor_under(pid, is_ready):
    found = []

    def is_found():
        with suppress(psutil.NoSuchProcess):
            processes = psutil.Process(pid).children(recursive=True)
            actors = (one for one in processes if "".join(one.cmdline()[1:2]).endswith("actor.py"))
            found.extend(filter(is_ready, actors))
        return found

    wait_until(is_found)
    return found[0]


def is_at_work(process):
    return process.cpu_times().user > 0.1


def is_asleep(process):
    return is_at_work(process) and process.status() == psutil.STATUS_SLEEPING


def times(user):
    (folder,) = user.folder.glob("persistent/runs/*")
    return [one.wall_s for record in Journal(folder).read() for one in record.rounds]


def test_ctrl_z_in_a_terminal_stops_the_child_and_its_clock(user):
    flags = (*QUICK, *ANY_QUALITY, *user.actor("costly", 1.5, 0, 0), "-m", "costly")
    command = shlex.join([sys.executable, "-m", "w2vbench", "run", *map(str, flags)])
    keyboard, terminal = pty.openpty()
    script = f"{command} > output; read _; fg"
    with subprocess.Popen(
        ["setsid", "--ctty", "bash", "-mc", script], cwd=user.folder, stdin=terminal, stderr=terminal
    ) as shell:
        try:
            child = actor_under(shell.pid, is_at_work)
            born = child.parent().create_time() - psutil.boot_time()
            os.write(keyboard, b"\x1a")
            wait_until(lambda: child.status() == psutil.STATUS_STOPPED)
            time.sleep(PAUSE_S)
            os.write(keyboard, b"\n")
            wait_until(lambda: not child.is_running())
            lifetime_s = time.clock_gettime(time.CLOCK_BOOTTIME) - born
            assert shell.wait(90) == 0
        finally:
            os.close(terminal)
            os.close(keyboard)  # the hang-up ends whatever is left
    (wall_s,) = times(user)
    assert 1.5 <= wall_s <= lifetime_s - PAUSE_S


@pytest.mark.parametrize("way", ["ab in turns", "every process"])
def test_a_round_whose_clock_a_suspension_has_spoiled_starts_again(user, way):
    """A sleep goes on while its process is stopped, as does the work of a GPU or a cluster."""
    (_, base), (_, head) = (user.actor("costly", 0.25, 0, 1, name, name=name) for name in ("base", "head"))
    if way == "ab in turns":
        process = user.start("ab", base, head, *QUICK, *ANY_QUALITY, "--time-budget", "1")
    else:
        sides = ("--add-framework", base, "--add-framework", head, "-m", "base or head")
        process = user.start("run", *QUICK, *ANY_QUALITY, *sides, "--whole-runs")
    child = actor_under(process.pid, is_at_work if way == "every process" else is_asleep)
    job = [process, *([child.parent(), child] if way == "every process" else [])]
    for one in job:
        one.send_signal(signal.SIGSTOP)
    time.sleep(1)
    for one in reversed(job):
        one.send_signal(signal.SIGCONT)
    outcome = finish(process)
    assert outcome.text.count("the run was suspended") == 1, outcome.text
    assert len(times(user)) == (4 if way == "ab in turns" else 2)
    assert min(times(user)) >= 1.25


def test_a_suspension_does_not_use_up_a_budget():
    code = f"""
import subprocess
from w2vbench.measure.clock import AwakeClock
clock = AwakeClock()
before = clock.now()
with clock.watching():
    subprocess.run("kill -STOP $PPID; sleep {PAUSE_S}; kill -CONT $PPID", shell=True)
print(clock.now() - before)
"""
    assert float(subprocess.check_output([sys.executable, "-c", code])) < PAUSE_S
