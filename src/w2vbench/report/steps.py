"""The steps in each benchmark's history: how large, what changed there, and how to find the cause."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from w2vbench.frameworks.originalc import OriginalC
from w2vbench.frameworks.python_trainer import PythonTrainer
from w2vbench.gate.likeness import changed
from w2vbench.gate.methods import allowance_for_turns
from w2vbench.gate.metrics import Limits
from w2vbench.gate.steps import FEWEST_RUNS, Step, find_steps
from w2vbench.report.escaping import as_markdown_code, as_markdown_text
from w2vbench.report.overview import Board, Overview, record_of
from w2vbench.report.rows import Row
from w2vbench.store.record import COSTS, MEMORY, TIME


@dataclass(frozen=True)
class Remedy:
    purpose: str
    command: str


@dataclass(frozen=True)
class HistoryStep:
    board: Board
    label: str
    metric: str
    runs: Sequence[Row]  # those that the step counts
    step: Step

    @property
    def row(self) -> Row:
        return self.runs[self.step.at]

    @property
    def before(self) -> Row:
        return self.runs[self.step.last_before]

    @property
    def after(self) -> Row:
        return self.runs[self.step.first_after]

    @property
    def is_worse(self) -> bool:
        return (self.step.change > 0) == (self.metric in COSTS)

    @property
    def size(self) -> str:
        return self._figure(self.step.change)

    @property
    def title(self) -> str:
        when = "gradually, around" if self.step.is_gradual else "at"
        return f"{self.label}, {self.board.title}: {self.metric} {self.size} {when} {_named(self.row)}"

    @property
    def sentences(self) -> list[str]:
        step, changes = self.step, list(_changes(self.before, self.after))
        return [
            f"A change for the {'worse' if self.is_worse else 'better'} of {self.size} "
            f"({self._figure(step.low)} to {self._figure(step.high)}), "
            f"between {_named(self.before)} and {_named(self.after)}.",
            *["A slope fits better than a step, so there may be no single cause."] * step.is_gradual,
            f"What changed: {'; '.join(changes) or 'nothing that a saved run records'}.",
            *(f"{reason}, so no commit need be to blame." for reason in self._other_causes()),
        ]

    @property
    def remedies(self) -> list[Remedy]:
        return [*self._of_versions(), *self._of_commits()]

    def _figure(self, change: float) -> str:
        return f"{change:+.1%}" if self.metric in COSTS else f"{change:+.3f}"

    def _other_causes(self) -> Iterator[str]:
        before, after = record_of(self.before), record_of(self.after)
        if _machine(self.before) != _machine(self.after):
            yield "The machine changed"
        if self.metric == TIME and allowance_for_turns(before, after):
            yield "Only one of the two took turns on the CPU"
        if (
            self.metric == MEMORY
            and len({one.rounds[0].shared_files_mib is None for one in (before, after)}) > 1
        ):
            yield "Only one of the two counts the memory shared with other programs"

    def _of_versions(self) -> Iterator[Remedy]:
        name, adapter = self.row.framework, self.row.adapter
        old, new = (record_of(row).framework_version for row in (self.before, self.after))
        if old and new and old != new and adapter and issubclass(adapter, PythonTrainer):
            sides = [f"{name}@{old}", f"{name}@{new}", "--same-dependencies"]
            yield Remedy("To compare the two versions", self._command("ab", *sides))

    def _of_commits(self) -> Iterator[Remedy]:
        name, old, new = self.row.framework, self.before.origin.commit, self.after.origin.commit
        if not (old and new) or old == new:
            return
        # After its @, the C tool takes a program. Only a TOML file can say how to build it.
        side = f"{name}@." if self.row.adapter not in (None, OriginalC) else f"{name}.toml"
        if self.is_worse:
            yield Remedy(
                f"To find the commit, if {name} or its trainer is in the repository of these runs",
                self._command("bisect", old, new, "--side", side, "--metric", self.metric),
            )
        else:
            yield Remedy("To list the commits", f"git log --oneline {old}..{new}")

    def _command(self, *words: str) -> str:
        return shlex.join(["w2vbench", *words, *self.row.work_flags])


def steps_of(overview: Overview) -> list[HistoryStep]:
    """The latest first."""
    steps = [step for board in overview.boards for step in steps_on_board(overview, board)]
    return sorted(steps, key=lambda step: step.row.origin.started, reverse=True)


def steps_on_board(overview: Overview, board: Board) -> Iterator[HistoryStep]:
    for history in overview.history(board):
        if len(history) < FEWEST_RUNS or not (latest := history[-1].record):
            continue
        for metric in dict.fromkeys([*COSTS, *board.scores]):
            figures = {row: figure for row in history if (figure := row.fair_median(metric)) is not None}
            for step in find_steps(metric, list(figures.values()), Limits(latest.limits).of(metric)):
                yield HistoryStep(board, board.label(history[-1]), metric, list(figures), step)


def steps_as_markdown(overview: Overview) -> Iterator[str]:
    if steps := steps_of(overview):
        yield "### Steps in the history"
    for step in steps:
        yield f"**{as_markdown_text(step.title)}**"
        yield as_markdown_text(" ".join(step.sentences))
        for remedy in step.remedies:
            yield f"{as_markdown_text(remedy.purpose)}:"
            yield as_markdown_code(remedy.command)


def _named(row: Row) -> str:
    return f"{row.origin.name} ({row.origin.started:%Y-%m-%d})"


def _machine(row: Row) -> tuple[str, str | None]:
    return row.origin.hardware, row.origin.software


def _changes(before: Row, after: Row) -> Iterator[str]:
    old, new = record_of(before), record_of(after)
    yield from changed(_facts(before), _facts(after))
    if old.dependencies and new.dependencies:  # older runs have none
        yield from changed(old.dependencies, new.dependencies)
    if before.origin.hardware != after.origin.hardware:
        yield f"machine {before.origin.machine} → {after.origin.machine}"


def _facts(row: Row) -> dict[str, str]:
    record, origin = record_of(row), row.origin
    facts = {row.framework: record.framework_version, "commit": origin.commit, "system": origin.software}
    return {name: value or "unknown" for name, value in facts.items()} | record.details
