"""Samples, in the file format of speedscope."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from w2vbench.files.writing import atomic_write
from w2vbench.profiling.samples import Sample, total_s

_SCHEMA = "https://www.speedscope.app/file-format-schema.json"  # how speedscope knows its own format


def write_speedscope(samples: Sequence[Sample], title: str, path: Path) -> None:
    """All threads and processes in one flame graph. It names files without their folders, to be fit to share."""
    frames: dict[tuple[str, str], int] = {}
    seconds_by_stack: dict[tuple[int, ...], float] = defaultdict(float)
    for stack, seconds in samples:
        numbers = tuple(frames.setdefault((one.function, one.file), len(frames)) for one in stack)
        seconds_by_stack[numbers] += seconds
    stacks = sorted(seconds_by_stack)
    profile = {
        "type": "sampled",
        "name": title,
        "unit": "seconds",
        "startValue": 0,
        "endValue": total_s(samples),
        "samples": stacks,
        "weights": [seconds_by_stack[stack] for stack in stacks],
    }
    shared = {"frames": [{"name": name, "file": file} for name, file in frames]}
    whole = {
        "$schema": _SCHEMA,
        "name": title,
        "exporter": "w2vbench",
        "shared": shared,
        "profiles": [profile],
    }
    with atomic_write(path) as file:
        file.write(json.dumps(whole).encode())
