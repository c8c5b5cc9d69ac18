"""Known allocations, in the shapes that simpler methods get wrong. `pytest -s` prints the figures."""

import sys
import time

import pytest

from w2vbench.measure.child import Child, measure

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="needs the proportional set size"),
]

PRELUDE = """
import os, subprocess, sys, time
def allocate(mib): return b"x" * (mib << 20)
def fork(work):
    if os.fork() == 0:
        work()
        os._exit(0)
def hold(mib, seconds):
    held = allocate(mib)
    time.sleep(seconds)
"""
CASES = {
    "a spike of 20 ms": (300, "time.sleep(0.3); hold(300, 0.02); time.sleep(0.3)"),
    "a parent and two forks that share pages": (
        500,
        "held = allocate(500); [fork(lambda: time.sleep(3)) for _ in 'ab']; os.wait(); os.wait()",
    ),
    "a short-lived child": (
        50,
        "subprocess.run([sys.executable, '-ISc', 'import subprocess; bytes([1]) * (50 << 20)']); time.sleep(0.5)",
    ),
    "a parent that spawns through vfork": (
        300,
        "held = allocate(300); [(subprocess.run('true'), time.sleep(0.01)) for _ in range(150)]",
    ),
    "two children that each hold their own, beside a zombie": (
        400,
        "fork(int); [fork(lambda: hold(200, 9)) for _ in 'ab']; time.sleep(4)",
    ),
    "a grandchild that nobody waits for": (200, "fork(lambda: fork(lambda: hold(200, 9))); time.sleep(2)"),
}


def run(code, folder):
    return measure(Child([sys.executable, "-I", "-S", "-c", PRELUDE + code], folder, folder / "log"))


@pytest.mark.parametrize("case", CASES)
def test_peak_memory_is_within_3_percent(case, tmp_path):
    true_mib, code = CASES[case]
    measured = run(code, tmp_path).peak_memory_mib - run("", tmp_path).peak_memory_mib
    print(f"\n{case}: {measured:.1f} MiB for {true_mib}")
    assert measured == pytest.approx(true_mib, rel=0.03)


def test_one_costly_sample_hides_no_level(tmp_path):
    """As when our own garbage is collected during it, which takes over 0.1 s beside the whole test suite."""

    def dawdle_once(frame, *_):
        if frame.f_code.co_name == "memory_usage":
            sys.setprofile(None)
            until = time.thread_time() + 0.2
            while time.thread_time() < until:
                pass

    sys.setprofile(dawdle_once)
    result = run("[fork(lambda: hold(200, 9)) for _ in 'ab']; time.sleep(3)", tmp_path)
    assert sys.getprofile() is None
    assert result.peak_memory_mib == pytest.approx(410, rel=0.03)


def test_a_small_child_does_not_inherit_our_size(tmp_path):
    ballast = b"x" * (300 << 20)
    assert run("", tmp_path).peak_rss_mib < len(ballast) / 2**20 / 10


def test_the_mean_lies_between_the_levels_held(tmp_path):
    result = run("time.sleep(1.5); hold(200, 1.5)", tmp_path)
    assert 40 < result.mean_memory_mib < 180 < result.peak_memory_mib
