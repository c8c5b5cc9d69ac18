"""Sampled call stacks, which every profiler's recording is turned into, and their file for speedscope."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from w2vbench.files.writing import atomic_write

_CYTHON_SYMBOL = re.compile(r"_+pyx_(?:fuse_\w+?__pyx_)?(?:f|pf|pw|gb)_")
_MAYBE_CYTHON = re.compile(r"\.(?:pyx|pxd|pxi|c|cpp|so)$")
_PLATFORM_TAG = re.compile(r"\.cpython-[\w-]+(?=\.so$)")
# What compilers add to a name, which differs from build to build.
_DECORATIONS = re.compile(
    r"\.(?:constprop|isra|part|cold|lto_priv|llvm|localalias)\b.*|\[abi:\w+\]|@.*|::h[0-9a-f]{16}$"
    r"|(?<=\$\$Lambda)[$/.+][0-9a-fx$/.+]*(?=\.)"
)
_COMPREHENSIONS = re.compile(r"(?:\.<locals>)?(?:\.<(?:genexpr|listcomp|dictcomp|setcomp)>)+$")
_ADDRESS = re.compile(r"0x[0-9a-f]+|\[unknown\]")
UNNAMED = "(no symbol)"

_SPEEDSCOPE_SCHEMA = "https://www.speedscope.app/file-format-schema.json"  # how it knows its own format


class Frame(NamedTuple):
    function: str
    path: str  # of its source, or else of its program or library

    @classmethod
    def readable(cls, symbol: str, path: str) -> "Frame":
        """Make a frame with the name that the function has in its source, which is the same in every build."""
        if _ADDRESS.fullmatch(symbol):
            return cls(UNNAMED, path)
        frame = cls(_COMPREHENSIONS.sub("", _DECORATIONS.sub("", symbol)), path)
        return cls(_without_cython_scopes(frame), path)

    @property
    def file(self) -> str:
        return _PLATFORM_TAG.sub("", PurePath(self.path).name)

    @property
    def module(self) -> str:
        """The file's stem, which a Cython source shares with the C made of it and with its build for any Python."""
        return self.file.partition(".")[0]


class Sample(NamedTuple):
    stack: Sequence[Frame]  # from the outermost call to the innermost
    seconds: float


def total_s(samples: Iterable[Sample]) -> float:
    return sum(sample.seconds for sample in samples)


def within_cpu_time(samples: Sequence[Sample], cpu_s: float) -> list[Sample]:
    """Scale samples down to the CPU time. A sampler that goes by the clock also counts queueing, and its pauses."""
    share = min(1, cpu_s / (total_s(samples) or 1))
    return [Sample(stack, seconds * share) for stack, seconds in samples]


def _without_cython_scopes(frame: Frame) -> str:
    name = frame.function
    module = frame.module
    if _CYTHON_SYMBOL.match(name):  # such as __pyx_pw_6gensim_14word2vec_inner_5Class_3method
        name = name.rpartition(f"{len(module)}{module}_")[2]
        return re.sub(r"^\d+(?:([A-Z]\w*?_)\d+)?", r"\1", name)
    if _MAYBE_CYTHON.search(frame.file):  # py-spy takes off all but the module
        return name.removeprefix(f"{module}_")
    return name


def write_speedscope(samples: Sequence[Sample], title: str, path: Path) -> None:
    """Write all threads and processes as one flame graph. Files lose their folders, so that it can be shared."""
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
        "$schema": _SPEEDSCOPE_SCHEMA,
        "name": title,
        "exporter": "w2vbench",
        "shared": shared,
        "profiles": [profile],
    }
    with atomic_write(path) as file:
        file.write(json.dumps(whole).encode())
