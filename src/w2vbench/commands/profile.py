"""`profile`: one training of each side under a profiler. Nothing is scored, and nothing is recorded."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from rich.console import Console

from w2vbench.frameworks.contract import VECTORS_FILE, Framework, Timeline
from w2vbench.frameworks.sides import Side
from w2vbench.masking import masked
from w2vbench.measure.child import SupervisorError, measure
from w2vbench.plan import Plan
from w2vbench.plan.task import Task, only_task
from w2vbench.profiling.functions import Change, Function, changes_between, functions_of
from w2vbench.profiling.profiler import Profiler, Recording, profiler_for, profiler_named
from w2vbench.profiling.samples import total_s, write_speedscope
from w2vbench.report.console import as_text, print_table
from w2vbench.report.table import Cell, Column, Table
from w2vbench.run.answers import TrainingError
from w2vbench.run.launch import child_of, log_excerpt
from w2vbench.run.run import Run
from w2vbench.run.training import require_clean_exit
from w2vbench.store.record import Status

_FEWEST_SAMPLES = 100
_LEAST_SHARE_SEEN = 0.5
_ROWS = 10
_JSON_ROWS = 50
_NAME_START = 60
_NAME_END = 20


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
            print_table(console, _top_functions(side, self.setting))
        if self.changes:
            print_table(console, _largest_changes(self))
        if saved := [side for side in self.sides if side.speedscope]:
            console.print("\nFor flame graphs, open in speedscope (https://www.speedscope.app):")
            for side in saved:
                console.print(f"  {side.speedscope}")

    def __repr__(self) -> str:
        return as_text(self.print_to)


def profile(run: Run, plan: Plan, sides: Sequence[Side], profiler: str | None) -> Profiles:
    """Profile one side, or two and compare them."""
    only_task(plan.tasks(plan.frameworks[:1]))  # before any slow build
    chosen = profiler_named(profiler) if profiler else None
    frameworks = (
        run.two_frameworks(sides[0], sides[1], plan) if sides[1:] else [run.framework(sides[0], plan)]
    )
    tasks = plan.tasks(frameworks)
    profilers = []
    for task in tasks:
        task.check()
        kind = chosen or profiler_for(task.framework, task.framework.command(task.job()))
        profilers.append(kind(run.run_untimed))
        profilers[-1].require_usable()
    run.prepare(tasks)
    stems = ["base", "head"] if sides[1:] else [frameworks[0].name]
    names = [side.name if isinstance(side, Framework) else masked(str(side)) for side in sides]
    profiles = [_profile(run, *one) for one in zip(names, stems, tasks, profilers, strict=True)]
    return Profiles(tasks[0].setting.label, profiles, _changes(run, profiles), run.warnings)


def _profile(run: Run, name: str, stem: str, task: Task, profiler: Profiler) -> Profile:
    try:
        samples, cpu_s = _record(run, name, task, profiler, log := run.folder.path / f"{stem}.log")
    except (TrainingError, SupervisorError) as error:
        failure = [f"{name} {error}", log_excerpt(log), *task.framework.after_a_crash()]
        return Profile(name, profiler.name, failure="\n".join(failure))
    if (seen_s := total_s(samples)) < _LEAST_SHARE_SEEN * cpu_s:
        run.warn(
            f"the profile of {name} holds {seen_s:.1f} s of its {cpu_s:.1f} s of CPU time: {profiler.blind_spot}"
        )
    if len(samples) < _FEWEST_SAMPLES:
        run.warn(f"the profile of {name} rests on only {len(samples)} samples; raise --epochs")
    path = run.folder.path / f"{stem}.speedscope.json"
    write_speedscope(samples, f"{task.framework.name} {task.setting.label}", path)
    return Profile(name, profiler.name, path, functions_of(samples))


def _record(run: Run, name: str, task: Task, profiler: Profiler, log: Path) -> Recording:
    timeline = Timeline(task.framework)

    def show(elapsed_s: float, _: float) -> None:
        run.progress.show(f"{name} under {profiler.name}: {timeline.status}, {elapsed_s:.0f} s")

    with child_of(task, profiler.around(task.framework.command(task.job())), log) as child:
        result = measure(child, timeline.read, show)
        require_clean_exit(result, task.timeout_s, task.setting.values.alpha)
        if not (child.folder / VECTORS_FILE).is_file():
            raise TrainingError(Status.BAD_OUTPUT, "exited normally but wrote no vectors")
        recording = profiler.read(child.folder, result.cpu_s)
    if not total_s(recording.samples):
        advice = "raise --epochs if it was brief, or choose another --profiler"
        raise TrainingError(Status.BAD_OUTPUT, f"gave {profiler.name} no samples; {advice}")
    return recording


def _changes(run: Run, profiles: Sequence[Profile]) -> list[Change]:
    if len(profiles) < 2 or any(one.failure for one in profiles):
        return []
    base, head = profiles
    if base.profiler != head.profiler:
        run.warn("the sides had different profilers, so they are not compared; choose one --profiler")
        return []
    return changes_between(base.functions, head.functions)


def _top_functions(side: Profile, setting: str) -> Table:
    title = f"{side.side}, {setting}, under {side.profiler}"
    if side.failure:
        return Table(title, [], [], "There is no profile.", failures=[side.failure])
    columns: list[Column[Function]] = [
        *_NAME_COLUMNS,
        Column("own", lambda one: one.own_s, "{:.2f} s"),
        Column("share", lambda one: one.own_s / side.sampled_s, "{:.0%}"),
        Column("total", lambda one: one.total_s, "{:.2f} s"),
    ]
    notes = [
        f"{_brief(one.function)} is mostly in {_brief(one.mostly_in)}."
        for one in side.functions[:3]
        if one.mostly_in
    ]
    caption = f"{side.sampled_s:.1f} s over all threads. Own time includes standard libraries, such as BLAS."
    return Table(title, side.functions[:_ROWS], columns, caption, notes)


def _largest_changes(profiles: Profiles) -> Table:
    base, head = profiles.sides
    largest = profiles.changes[:_ROWS]
    columns: list[Column[Change]] = [
        *_NAME_COLUMNS,
        Column("base", lambda one: one.base_s, "{:.2f}"),
        Column("head", lambda one: one.head_s, "{:.2f}"),
        Column("change", lambda one: Cell(f"{one.change_s:+.2f} ±{one.noise_s:.2f}", one.change_s)),
    ]
    caption = "Own time in seconds, with the noise of sampling. The machine's drift comes on top."
    is_noise = all(abs(one.change_s) <= one.noise_s for one in largest)
    notes = ["No change stands out from the noise. A longer training gives more samples."] if is_noise else []
    return Table(f"What changed most, from {base.side} to {head.side}", largest, columns, caption, notes)


def _brief(name: str) -> str:
    """Shorten a name, since a C++ template's can fill a screen. The JSON and the flame graph keep it whole."""
    return f"{name[:_NAME_START]}…{name[-_NAME_END:]}" if len(name) > _NAME_START + _NAME_END else name


def _file(row: Function | Change) -> str:
    """Name its file, unless the function's name has it already, as a JVM's method does."""
    return "" if row.function.startswith((f"{row.file}.", f"{row.file}$")) else row.file


_NAME_COLUMNS: list[Column[Any]] = [
    Column("function", lambda one: _brief(one.function)),
    Column("file", _file),
]
