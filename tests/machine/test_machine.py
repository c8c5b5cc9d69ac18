import os
import platform
import subprocess
import sys

import pytest

from w2vbench import machine
from w2vbench.machine import describe_machine


def test_the_description_is_stable_and_anonymous():
    machine = describe_machine()
    assert machine == describe_machine()
    assert platform.node() not in machine.model_dump().values()
    assert machine.usable_cores >= 1
    assert machine.memory_gib > 0


@pytest.mark.skipif(sys.platform != "linux", reason="needs CPU affinity")
def test_usable_cores_follow_the_affinity():
    code = (
        f"import os; os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}]); "
        "from w2vbench.machine import usable_cores; print(usable_cores())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1\n"


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, (None, None)),
        ("0::/pod/box", {"pod/cpu.max": "150000 100000", "pod/box/memory.max": "1024"}, (1.5, 1024)),
        (
            "4:cpu,cpuacct:/docker/abc\n3:memory:/docker/abc",
            {
                "cpu/cpu.cfs_quota_us": "50000",
                "cpu/cpu.cfs_period_us": "100000",
                "memory/memory.limit_in_bytes": "2048",
            },
            (0.5, 2048),
        ),
        (
            "4:cpu:/\n3:memory:/",
            {
                "cpu/cpu.cfs_quota_us": "-1",
                "cpu/cpu.cfs_period_us": "1",
                "memory/memory.limit_in_bytes": str(2**63),
            },
            (None, None),
        ),
    ],
    ids=["v2 without limits", "v2 nested", "v1 in a container", "v1 without limits"],
)
def test_container_limits(tmp_path, membership, files, expected):
    tree = {"proc/self/cgroup": membership} | {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in tree.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert (machine.cpu_limit(tmp_path), machine.memory_limit(tmp_path)) == expected


@pytest.mark.parametrize(
    ("membership", "name", "text"),
    [
        ("0::/", "cpu.stat", "usage_usec 9\nnr_throttled 3\nthrottled_usec 1500000"),
        ("4:cpu,cpuacct:/", "cpu/cpu.stat", "nr_throttled 3\nthrottled_time 1500000000"),
    ],
    ids=["v2", "v1"],
)
def test_throttled_time_is_read_in_seconds(tmp_path, membership, name, text):
    for path, content in {"proc/self/cgroup": membership, f"sys/fs/cgroup/{name}": text}.items():
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).write_text(content)
    assert machine.throttled_s(tmp_path) == 1.5
