"""The CPU and memory limits of the container or service that we run in."""

from collections.abc import Iterator
from pathlib import Path

_NO_LIMIT_BYTES = 1 << 60  # cgroup v1 spells "none" as a huge number


def cpu_limit(root: Path = Path("/")) -> float | None:
    """In cores."""
    limits = []
    for folder in _groups("cpu", root):
        quota_and_period = _words(folder / "cpu.max") or [
            *_words(folder / "cpu.cfs_quota_us"),
            *_words(folder / "cpu.cfs_period_us"),
        ]
        if len(quota_and_period) == 2 and quota_and_period[0].isdigit():
            limits.append(int(quota_and_period[0]) / int(quota_and_period[1]))
    return min(limits, default=None)


def memory_limit(root: Path = Path("/")) -> int | None:
    """In bytes."""
    limits = [
        int(word)
        for folder in _groups("memory", root)
        for word in _words(folder / "memory.max") + _words(folder / "memory.limit_in_bytes")
        if word.isdigit() and int(word) < _NO_LIMIT_BYTES
    ]
    return min(limits, default=None)


def _groups(controller: str, root: Path) -> Iterator[Path]:
    """Our own group and all above it, since any of them may set the limit."""
    for line in _words(root / "proc/self/cgroup"):
        controllers, _, group = line.partition(":")[2].partition(":")
        if not controllers or controller in controllers.split(","):
            relative = Path(group.lstrip("/"))
            for level in (relative, *relative.parents):
                yield root / "sys/fs/cgroup" / (controller if controllers else "") / level


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []
