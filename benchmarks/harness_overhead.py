"""What the harness itself costs. Run it by name: `pytest benchmarks/harness_overhead.py -s`."""

import resource
import statistics
import subprocess
import sys
import time

import pytest

from w2vbench.measure.child import Child, measure

# It holds memory, so that sampling has pages to walk, and prints as often as the C tool does.
WAITING_CHILD = """
import sys, time
held = b"x" * (int(sys.argv[1]) << 20)
for _ in range(750):
    print("\\rAlpha: 0.025000  Progress: 12.34%  Words/thread/sec: 234.56k", end="", flush=True)
    time.sleep(0.02)
"""


def test_time_added_to_a_child(benchmark, tmp_path):
    argv = ["sleep", "0.1"]
    added = []

    def measured_beside_bare():
        started = time.perf_counter()
        subprocess.run(argv, check=True)
        bare_s = time.perf_counter() - started
        added.append(measure(Child(argv, tmp_path, tmp_path / "log")).wall_s - bare_s)

    benchmark.pedantic(measured_beside_bare, rounds=30)
    benchmark.extra_info["added_ms"] = added_ms = 1000 * statistics.median(added)
    print(f"\nadded to a measured time: median {added_ms:.2f} ms, most {1000 * max(added):.2f} ms")
    assert added_ms < 20


@pytest.mark.parametrize("child_mib", [100, 1_000, 4_000])
def test_cpu_used_while_waiting(benchmark, tmp_path, child_mib):
    def cpu_s():
        """Ours, the supervisor's and the child's."""
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    child = Child([sys.executable, "-c", WAITING_CHILD, str(child_mib)], tmp_path, tmp_path / "log")
    before = cpu_s()
    result = benchmark.pedantic(measure, (child,))
    benchmark.extra_info["share_of_a_core"] = share = (cpu_s() - before - result.cpu_s) / result.wall_s
    print(f"\nbeside a child of {child_mib} MiB: {share:.2%} of a core")
    assert share < 0.02
