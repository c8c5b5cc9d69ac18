"""What `profile` found, as tables and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from rich.console import Console

from w2vbench.profiling.functions import Change, Function
from w2vbench.report.console import as_text
from w2vbench.report.table import Cell, Table, cells_of, number
from w2vbench.report.terminal import print_titled

_ROWS, _JSON_ROWS = 10, 50
_NAME_START, _NAME_END = 60, 20


@dataclass(frozen=True)
class Profile:
    """One side's training. If that failed, it has a `failure`, and neither a file nor functions."""

    side: str
    profiler: str
    speedscope: Path | None = None
    functions: Sequence[Function] = ()  # those with the most own time first
    failure: str | None = None

    @property
    def sampled_s(self) -> float:
        return sum(one.own_s for one in self.functions)


@dataclass(frozen=True, repr=False)
class Profiles:
    setting: str
    sides: Sequence[Profile]
    changes: Sequence[Change]  # from the first side to the second, the largest first
    warnings: Sequence[str]

    @property
    def ok(self) -> bool:
        return not any(side.failure for side in self.sides)

    def as_json(self) -> dict[str, Any]:
        sides = [
            vars(side)
            | {
                "speedscope": side.speedscope and str(side.speedscope),
                "sampled_s": side.sampled_s,
                "functions": [asdict(one) for one in side.functions[:_JSON_ROWS]],
            }
            for side in self.sides
        ]
        changes = [asdict(one) for one in self.changes[:_JSON_ROWS]]
        return {"setting": self.setting, "sides": sides, "changes": changes, "warnings": list(self.warnings)}

    def print_to(self, console: Console) -> None:
        for side in self.sides:
            print_titled(console, _top_functions(side, self.setting))
        if self.changes:
            print_titled(console, _largest_changes(self))
        if saved := [side for side in self.sides if side.speedscope]:
            console.print("\nFor flame graphs, open in speedscope (https://www.speedscope.app):")
            for side in saved:
                console.print(f"  {side.speedscope}")

    def __repr__(self) -> str:
        return as_text(self.print_to)


def _top_functions(side: Profile, setting: str) -> Table:
    title = f"{side.side}, {setting}, under {side.profiler}"
    if side.failure:
        return Table(title, "There is no profile.", [], [], failures=[side.failure])
    columns, rows = cells_of(
        side.functions[:_ROWS],
        {
            "function": lambda one: Cell(_brief(one.function)),
            "file": _file,
            "own": lambda one: number(one.own_s, ".2f", " s"),
            "share": lambda one: number(one.own_s / side.sampled_s, ".0%"),
            "total": lambda one: number(one.total_s, ".2f", " s"),
        },
    )
    notes = [
        f"{_brief(one.function)} is mostly in {_brief(one.mostly_in)}."
        for one in side.functions[:3]
        if one.mostly_in
    ]
    caption = f"{side.sampled_s:.1f} s over all threads. Own time includes standard libraries, such as BLAS."
    return Table(title, caption, columns, rows, notes, is_a_list=True)


def _largest_changes(profiles: Profiles) -> Table:
    base, head = profiles.sides
    columns, rows = cells_of(
        profiles.changes[:_ROWS],
        {
            "function": lambda one: Cell(_brief(one.function)),
            "file": _file,
            "base": lambda one: number(one.base_s, ".2f"),
            "head": lambda one: number(one.head_s, ".2f"),
            "change": lambda one: Cell(f"{one.change_s:+.2f} ±{one.noise_s:.2f}", one.change_s),
        },
    )
    caption = "Own time in seconds, with the noise of sampling. The machine's drift comes on top."
    notes = []
    if all(abs(one.change_s) <= one.noise_s for one in profiles.changes[:_ROWS]):
        notes.append("No change stands out from the noise. A longer training gives more samples.")
    title = f"What changed most, from {base.side} to {head.side}"
    return Table(title, caption, columns, rows, notes, is_a_list=True)


def _brief(name: str) -> str:
    """A C++ template's name can fill a screen. The JSON and the flame graph keep it whole."""
    return f"{name[:_NAME_START]}…{name[-_NAME_END:]}" if len(name) > _NAME_START + _NAME_END else name


def _file(row: Function | Change) -> Cell:
    """A JVM's method is named with its class already."""
    return Cell("" if row.function.startswith((f"{row.file}.", f"{row.file}$")) else row.file)
