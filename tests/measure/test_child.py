import os
import re
import subprocess
import sys

import pytest

from tests.user import all_gone
from w2vbench.measure.child import Child, measure
from w2vbench.measure.output import last_lines


def shell(script, folder, **options):
    return measure(Child(["sh", "-c", script], folder, folder / "log", **options))


def test_wall_time_counts_waiting_and_cpu_time_counts_descendants(tmp_path):
    burn = f"{sys.executable} -I -S -c 'import time\nwhile time.process_time() < 0.3: pass'"
    result = shell(f"sleep 0.5; {burn}; {burn}", tmp_path)
    assert result.wall_s >= 1.1
    assert 0.6 <= result.cpu_s <= result.wall_s - 0.4


@pytest.mark.parametrize(
    ("script", "ending"),
    [("exit 3", "exited with status 3"), ("kill -ABRT $$", "was killed by signal 6 (SIGABRT)")],
)
def test_endings_are_put_in_words(script, ending, tmp_path):
    assert shell(script, tmp_path).ending == ending


def test_a_program_that_cannot_start_says_why(tmp_path):
    result = measure(Child(["./absent"], tmp_path, tmp_path / "log"))
    assert result.exit_status == 127
    assert last_lines(tmp_path / "log") == ["cannot start ./absent: No such file or directory"]


def test_what_a_finished_child_leaves_running_is_killed(tmp_path):
    result = shell("sleep 300 & echo $! > pid", tmp_path, timeout_s=60)
    assert (result.exit_status, result.timed_out) == (0, False)
    assert all_gone([int((tmp_path / "pid").read_text())])


def test_a_child_that_reads_its_input_does_not_hang(tmp_path):
    assert not shell("cat", tmp_path, timeout_s=60).timed_out


def test_much_output_is_logged_whole(tmp_path):
    shell("seq 200000; echo oops >&2", tmp_path)
    assert (tmp_path / "log").read_text().split() == [*map(str, range(1, 200_001)), "oops"]
    assert last_lines(tmp_path / "log", 2) == ["200000", "oops"]


def test_a_flood_of_output_is_logged_without_its_middle(tmp_path):
    shell("echo first; head -c 10000000 /dev/zero; echo; echo last", tmp_path)
    start, left_out, end = re.split(
        rb"\n\[w2vbench left out (.+) bytes here]\n", (tmp_path / "log").read_bytes()
    )
    assert (start[:6], end[-6:]) == (b"first\n", b"\nlast\n")
    assert len(start + end) == 10_000_012 - int(left_out.replace(b",", b"")) <= 3 << 20


def test_lines_that_are_not_flushed_arrive_when_printed(tmp_path):
    code = "import time; print('early'); time.sleep(0.5)"
    arrivals = {}
    result = measure(
        Child([sys.executable, "-I", "-c", code], tmp_path, tmp_path / "log"), arrivals.__setitem__
    )
    assert result.started < arrivals["early"] < result.started + result.wall_s - 0.25


def test_other_programs_show_as_load(tmp_path):
    with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as other:
        try:
            result = shell("sleep 1.5", tmp_path)
        finally:
            other.kill()
    assert 0.25 < result.other_load_cores <= os.cpu_count()
