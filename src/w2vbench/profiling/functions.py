"""Add samples up into each function's time, and compare those times between two sides."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from w2vbench.profiling.samples import UNNAMED, Frame, Sample

# Nobody comes to change these, so their time is charged to the function that called them.
_STANDARD_LIBRARY = re.compile(
    r"""
    /(lib(c|m|mvec|pthread|stdc\+\+|gcc_s|crypto|ffi)[.-]|ld-(linux|musl))[^/]*$ | ^\[vdso\]  # C and C++
    | /sysdeps/ | /usr/include/                                           # the same, with debugging symbols
    | /(libpython[^/]*|python[\d.]*)$ | /lib-dynload/ | ^<frozen          # CPython, and its sources
    | (^|/)(Modules|Objects|Python|Include)/((_\w+|clinic|cpython|internal|stringlib)/)*[\w.]+\.[ch]$
    | /lib\w*(blas|lapack|mkl)[^/]*$ | /numpy/ | /scipy/linalg/
    | ^(javax?|jdk|sun|scala|dev/ludovic/netlib)/                         # the JVM, and Spark's BLAS
    """,
    re.VERBOSE,
)
_STANDARD_ERRORS = 2


@dataclass(frozen=True)
class Function:
    function: str
    file: str
    own_s: float  # in its own code, and in the standard libraries that it calls
    total_s: float  # with all that it calls
    mostly_in: str | None  # a standard library's function that takes most of its own time
    error_s: float = field(repr=False)  # the standard error of `own_s` that comes from sampling


@dataclass(frozen=True)
class Change:
    function: str
    file: str
    base_s: float
    head_s: float
    change_s: float
    noise_s: float  # sampling alone can make a change of this size


@dataclass
class _Times:
    file: str = ""
    own: list[float] = field(default_factory=list)
    total_s: float = 0
    in_libraries: dict[str, float] = field(default_factory=lambda: defaultdict(float))


def functions_of(samples: Sequence[Sample]) -> list[Function]:
    """Return the sampled functions, those with the most own time first."""
    times_by_key: dict[tuple[str, str], _Times] = defaultdict(_Times)
    is_own = {frame: _is_own_code(frame) for frame in {one for stack, _ in samples for one in stack}}
    for stack, seconds in samples:
        depth = max((at for at, frame in enumerate(stack) if is_own[frame]), default=len(stack) - 1)
        for key in {_key(frame) for frame in stack[: depth + 1]}:
            times_by_key[key].total_s += seconds
        times = times_by_key[_key(stack[depth])]
        times.file = stack[depth].file
        times.own.append(seconds)
        if called := [frame.function for frame in stack[depth + 1 :] if frame.function != UNNAMED]:
            times.in_libraries[called[0]] += seconds
    functions = (_function(name, times) for (name, _), times in times_by_key.items() if times.own)
    return sorted(functions, key=lambda one: -one.own_s)


def changes_between(base: Sequence[Function], head: Sequence[Function]) -> list[Change]:
    """Return the changes, largest first. Functions match by name and file, or by name if the file has gone."""
    unmatched = {_place(one): one for one in base}
    pairs = [(unmatched.pop(_place(one), None), one) for one in head]
    changes = []
    for before, after in pairs:
        namesakes = (place for place, one in unmatched.items() if one.function == after.function)
        if not before and (place := next(namesakes, None)):
            before = unmatched.pop(place)
        changes.append(_change(after, before, after))
    changes += (_change(gone, gone, None) for gone in unmatched.values())
    return sorted(changes, key=lambda one: -abs(one.change_s))


def _is_own_code(frame: Frame) -> bool:
    is_glue = frame.function.startswith(("__Pyx_", "std::")) or (
        frame.function == UNNAMED and frame.path in ("?", "[unknown]")
    )
    return not (is_glue or _STANDARD_LIBRARY.search(frame.path))


def _key(frame: Frame) -> tuple[str, str]:
    return frame.function, frame.module


def _place(function: Function) -> tuple[str, str]:
    return _key(Frame(function.function, function.file))


def _function(name: str, times: _Times) -> Function:
    own_s = sum(times.own)
    mostly_in = next((called for called, seconds in times.in_libraries.items() if seconds > own_s / 2), None)
    return Function(name, times.file, own_s, times.total_s, mostly_in, math.hypot(*times.own))


def _change(named: Function, before: Function | None, after: Function | None) -> Change:
    base_s, head_s = (one.own_s if one else 0.0 for one in (before, after))
    noise_s = _STANDARD_ERRORS * math.hypot(*(one.error_s for one in (before, after) if one))
    return Change(named.function, named.file, base_s, head_s, head_s - base_s, noise_s)
