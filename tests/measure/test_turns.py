"""What a child is charged for while it takes turns."""

import sys
from contextlib import ExitStack

import pytest

from w2vbench.measure.child import Child, next_in_turn, supervised, take_turns

BURN = "import time\ndef burn(until):\n    while time.process_time() < until: pass\n"


def start(stack, folder, code, name, turn_s=0.05, on_line=lambda line, when: None):
    child = Child([sys.executable, "-I", "-S", "-c", BURN + code], folder, folder / name, turn_s=turn_s)
    return stack.enter_context(supervised(child, on_line, lambda *_: None))


def test_a_sleep_is_not_done_for_free_in_the_turns_of_rivals(tmp_path):
    with ExitStack() as stack:
        sleeper = start(stack, tmp_path, "burn(0.03); time.sleep(0.6)", "sleeper")
        take_turns([sleeper, start(stack, tmp_path, "burn(0.8)", "rival", turn_s=0.4)])
    assert sleeper.result().wall_s >= 0.6


def test_lines_are_dated_by_the_childs_own_clock(tmp_path):
    arrivals = {}
    with ExitStack() as stack:
        code = "burn(0.3); print('half'); burn(0.6)"
        talker = start(stack, tmp_path, code, "talker", on_line=arrivals.__setitem__)
        take_turns([talker, start(stack, tmp_path, "burn(0.6)", "rival")])
    assert 0.29 <= talker.clock.reading_at(arrivals["half"]) <= talker.result().wall_s - 0.2


def test_turns_are_dealt_by_the_time_that_each_is_expected_to_take(tmp_path):
    with ExitStack() as stack:
        quick, slow = (start(stack, tmp_path, "burn(60)", name, turn_s=0.02) for name in "ab")
        while slow.clock.elapsed_s < 1:
            next_in_turn({quick: 1, slow: 4}).take_turn()
    assert quick.clock.elapsed_s == pytest.approx(slow.clock.elapsed_s / 4, abs=0.1)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs the proportional set size")
def test_a_tree_does_not_shrink_beside_rivals_that_map_the_same_file(tmp_path):
    (tmp_path / "model").write_bytes(b"x" * (100 << 20))
    code = """
import mmap, os
mapped = mmap.mmap(os.open("model", os.O_RDONLY), 0, prot=mmap.PROT_READ)
child = os.fork()
own = b"x" * (100 << 20)
mapped.find(b"y")
burn(1.5)
child and os.wait()
"""

    def peaks(count, turn_s):
        with ExitStack() as stack:
            take_turns(children := [start(stack, tmp_path, code, str(at), turn_s) for at in range(count)])
        return [child.result().peak_memory_mib for child in children]

    (alone,) = peaks(1, float("inf"))
    assert alone == pytest.approx(310, abs=15)
    assert peaks(3, 0.05) == pytest.approx([alone] * 3, rel=0.02)


@pytest.mark.skipif(sys.platform != "linux", reason="needs the proportional set size")
def test_the_peak_of_a_brief_tree_is_caught(tmp_path):
    code = "import os; child = os.fork(); own = b'x' * (50 << 20); burn(0.3); child and os.wait()"
    with ExitStack() as stack:
        take_turns([brief := start(stack, tmp_path, code, "brief")])
    assert brief.result().peak_memory_mib == pytest.approx(110, abs=8)


@pytest.mark.skipif(sys.platform != "linux", reason="needs the proportional set size")
@pytest.mark.parametrize("turn_s", [float("inf"), 0.05], ids=["alone", "in turns"])
def test_a_spike_of_a_tenth_of_a_second_over_eight_forks_is_caught(tmp_path, turn_s):
    code = """
import os
(is_ready, ready), (may_end, end) = os.pipe(), os.pipe()
for _ in range(4):  # on a busy machine, the harness itself may wait that long for a core
    time.sleep(0.7)
    for _ in range(8):
        if os.fork() == 0:
            held = b"x" * (40 << 20)
            os.write(ready, b".")
            os._exit(len(os.read(may_end, 1)))
    for _ in range(8): os.read(is_ready, 1)
    time.sleep(0.1)
    os.write(end, b"." * 8)
    for _ in range(8): os.wait()
"""
    with ExitStack() as stack:
        take_turns([forks := start(stack, tmp_path, code, "forks", turn_s)])
    peak = forks.result().peak_memory_mib
    assert peak == pytest.approx(330, rel=0.04)
