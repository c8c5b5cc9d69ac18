"""Trainings that belong together: they share a folder, a journal, a clock, their warnings and one saved file."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Protocol

from w2vbench.alternatives.registry import alternative, is_alternative
from w2vbench.corpus.prepared import PreparedCorpus
from w2vbench.files.cache import cache_root
from w2vbench.files.writing import WriteError, clear_leftovers
from w2vbench.frameworks.contract import AdapterOptions, Command, Contestant
from w2vbench.frameworks.python_trainer import PythonTrainer
from w2vbench.frameworks.registry import require_available
from w2vbench.frameworks.sides import Side, choose_side, on_same_dependencies
from w2vbench.machine import Machine, describe_machine
from w2vbench.measure.clock import AwakeClock
from w2vbench.messages import Note, unused
from w2vbench.options import Options
from w2vbench.plan import Plan
from w2vbench.plan.task import Task, nothing_to_train
from w2vbench.run import checks
from w2vbench.run.launch import run_untimed
from w2vbench.settings import share_kept
from w2vbench.store.output_folder import OutputFolder
from w2vbench.store.record import Origin, Record, Skip
from w2vbench.store.run_folder import RunFolder
from w2vbench.store.saved_run import SavedRun


class Listener(Protocol):
    """Is told what a run is doing. report/progress.py puts that into words."""

    def show(self, status: str) -> None: ...  # until the next status
    def say(self, text: str, style: str | None = None) -> None: ...
    def clear(self) -> None: ...
    def titled(self, title: str) -> AbstractContextManager[None]: ...
    def listing_rounds(self, total: int | None, done: int = 0) -> AbstractContextManager[None]: ...
    def data_is_ready(self, corpus: PreparedCorpus, sets: Sequence[str]) -> None: ...
    def race_begins(self, records: Sequence[Record]) -> None: ...
    def round_goes_on(self, record: Record, number: int, status: str) -> None: ...
    def round_ends(self, record: Record) -> None: ...
    def all_have_trained(self, number: int, records: Sequence[Record]) -> None: ...
    def round_restarts(self, records: Sequence[Record], taken_back: int) -> None: ...
    def no_more_rounds(self, records: Sequence[Record]) -> None: ...
    def more_races_follow(self, records: Sequence[Record], races: int, seconds: float | None) -> None: ...


class Run:
    def __init__(self, options: Options, progress: Listener, folder: RunFolder | None = None) -> None:
        """Start a run. Given the folder of an unfinished one, it goes on from the rounds in its journal."""
        self.output = OutputFolder.of(options)
        self.progress = progress
        self.options = Options(
            output_dir=self.output.root, platform=options.platform, price_per_hour=options.price_per_hour
        )
        self.folder = folder or RunFolder.new(self.output)
        self.resumed = self.records()
        self.clock = AwakeClock()  # for budgets, which a suspension must not use up
        self.has_begun = False
        self.contended = False  # other processes train beside it
        self.warnings: list[str] = []
        self._started = datetime.now(UTC)
        self._built: set[Hashable] = set()

    def start_another(self) -> "Run":
        """Start a new run with the same output folder, label and listener."""
        return Run(self.options, self.progress)

    def with_confirmation_journal(self) -> "Run":
        """Return this run with a second journal, for trainings that are not saved as benchmarks."""
        folder = RunFolder(self.folder.path)
        folder.journal.path = folder.path / "confirming.jsonl"
        run = Run(self.options, self.progress, folder)
        run.clock = self.clock
        run.warnings = self.warnings
        run.machine = self.machine
        run._built = self._built
        return run

    @cached_property
    def machine(self) -> Machine:
        return describe_machine()

    def framework(self, side: Side, plan: Plan, pins: str = "") -> Contestant:
        """Find a side's framework, and build it if it is another version, or if its dependencies are pinned."""
        return require_available(self._installed(side, plan, pins))

    def _installed(self, side: Side, plan: Plan, pins: str = "") -> Contestant:
        known = {one.name: one for one in plan.frameworks}.get(str(side), side)
        if isinstance(known, str) and is_alternative(known):
            return alternative(known, AdapterOptions.of(plan.options))
        needs_pins = pins and isinstance(known, PythonTrainer) and known is not side
        if isinstance(known, Contestant) and not needs_pins:
            known.install(self.run_untimed, self.progress.show)
            return known
        return choose_side(
            str(side), AdapterOptions.of(plan.options), self.run_untimed, self.progress.show, pins
        )

    def trainable(self, tasks: Collection[Task], may_be_none: bool = False) -> list[Task]:
        """Install what their trainers require, and return those that need not be skipped."""
        for task in (task for task in tasks if not task.skip_reason):
            task.framework.install(self.run_untimed, self.progress.show)
        if not ((found := [task for task in tasks if not task.skip_reason]) or may_be_none):
            raise nothing_to_train(str(task.skip_reason) for task in tasks)
        return found

    def two_frameworks(self, base: Side, head: Side, plan: Plan) -> tuple[Contestant, Contestant]:
        """Find and build the sides of a comparison, and warn if more than the framework differs.

        The head may be unable to run, which is for the caller to judge.
        """
        build_base = partial(self.framework, base, plan)
        build_head = partial(self._installed, head, plan)
        if plan.options.same_dependencies:
            old, new, _ = on_same_dependencies(build_base, build_head)
            if not (isinstance(old, PythonTrainer) and isinstance(new, PythonTrainer)):
                self.warn(
                    "--same-dependencies has no effect unless both sides are Python frameworks that we install"
                )
        else:
            old = build_base()
            new = build_head()
        for note in checks.other_dependencies(old, new):
            self.warn(note)
        return old, new

    def run_untimed(self, doing: str, command: Command, folder: Path | None) -> None:
        self.folder.claim()
        run_untimed(doing, command, folder, self.folder.path, self.progress.show)

    def prepare(self, tasks: Sequence[Task], build: bool = True, are_trials: bool = False) -> None:
        """Check these tasks, warn of what is doubtful, and build and warm up their frameworks, each only once."""
        for task in tasks:
            task.check()
        self.folder.claim()
        if not self.has_begun:
            for folder in *self.output.folders(), *cache_root().glob("*/"):
                clear_leftovers(folder)
        for task in () if are_trials else tasks:  # what is said of a miniature would mislead
            self.progress.data_is_ready(
                task.corpus, [*task.scorer.evaluation.summaries, *_fitted_sample(task), *_fitted_window(task)]
            )
            for note in checks.warnings_about(task):
                self.warn(note)
        for note in *checks.same_commands(tasks), *checks.hours_ahead(tasks):
            self.warn(note)
        for task in tasks:
            if not build:
                self._built.add(task.framework.build_key(task.job()))
            self.build(task)
        self.progress.clear()
        self.has_begun = True

    def build(self, task: Task) -> None:
        """Build and warm up the task's framework, unless that was done for a task with the same needs."""
        job = task.job()
        if (key := task.framework.build_key(job)) not in self._built:
            task.framework.prepare(job, self.run_untimed, self.progress.show)
            self._built.add(key)

    def unused_name(self, name: str) -> str:
        """Return this name, or if the journal has it already, the same with a number."""
        return unused(name, self.folder.journal.own)

    def write_entry(self, entry: Record | Skip) -> None:
        """Put it into the journal, which remembers it for the saved run even if the disk fails."""
        try:
            self.folder.journal.write(entry)
        except WriteError as error:
            self.warn(str(error))

    def warn(self, warning: Note | str) -> None:
        if (text := str(warning)) not in self.warnings:
            self.warnings.append(text)
            self.progress.say(f"warning: {text}", "yellow")

    def records(self) -> dict[str, Record]:
        return {entry.name: entry for entry in self.folder.journal.read() if isinstance(entry, Record)}

    def saved(self, commit: dict[str, Any], interrupted: bool = False, order: Sequence[str] = ()) -> SavedRun:
        """Gather the journal into a run to be saved, with the trainings of these names first."""
        places = {name: place for place, name in enumerate(order)}
        entries = sorted(self.folder.journal.read(), key=lambda entry: places.get(entry.name, len(places)))
        return SavedRun(
            started=self._started,
            platform=self.options.platform,
            price_per_hour=self.options.price_per_hour,
            machine=self.machine,
            commit=commit,
            interrupted=interrupted,
            warnings=self.warnings,
            records=[one for one in entries if isinstance(one, Record) and (one.rounds or one.has_failed)],
            skips=[one for one in entries if isinstance(one, Skip)],
        )

    def adopt(self, record: Record) -> Record:
        """Make it a record of this run."""
        record.origin = self._origin
        record.contended = self.contended
        return record

    @cached_property
    def _origin(self) -> Origin:
        return self.saved({}).origin()


def _fitted_sample(task: Task) -> Iterator[str]:
    """Say which sample a log gets, where the user gave none."""
    values = task.setting.values
    usual = task.planned.values.sample
    if "sample" in task.planned.to_fit and usual and task.corpus_share == 1:
        counts = task.corpus.vocabulary(values.min_count).values()
        instead = f"; the default for text, {usual:g}, would keep {share_kept(counts, usual):.0%}"
        yield (
            f"{task.setting.name} gets --sample {values.sample:g}, which keeps "
            f"{share_kept(counts, values.sample):.0%} of these tokens{instead if usual != values.sample else ''}"
        )


def _fitted_window(task: Task) -> Iterator[str]:
    """Say which window baskets get, where the user gave none."""
    window = task.setting.values.window
    largest = task.corpus.summary.longest_line
    if "window" in task.planned.to_fit and task.corpus_share == 1:
        reach = "every basket" if window + 1 >= largest else f"baskets of up to {window + 1} items"
        of_larger = (
            "" if window + 1 >= largest else "; in a larger one, each item meets a random part of the others"
        )
        yield f"{task.setting.name} gets --window {window}, which spans {reach}{of_larger}"
