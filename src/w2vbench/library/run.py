"""Trainings that belong together: they share a folder, a journal, their warnings and one saved file."""

from collections.abc import Hashable, Sequence
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from w2vbench.files.cache import cache_root
from w2vbench.files.writing import WriteError, clear_leftovers
from w2vbench.frameworks.contract import Command, Framework
from w2vbench.frameworks.python_trainer import PythonTrainer
from w2vbench.frameworks.registry import require_available
from w2vbench.frameworks.sides import choose_side, on_same_dependencies
from w2vbench.library.outcomes import Result
from w2vbench.machine import Machine, describe_machine
from w2vbench.options import OutputOptions
from w2vbench.plan import Entry, Plan
from w2vbench.report import wording
from w2vbench.report.console import StatusLine
from w2vbench.report.overview import Board
from w2vbench.report.rows import rows_of_run
from w2vbench.runner import caveats
from w2vbench.runner.launch import prepare_framework, untimed_runner
from w2vbench.runner.search import is_out_of_reach
from w2vbench.runner.training import Task, Training, blank_record
from w2vbench.store.record import Record, Round, Skip, Status
from w2vbench.store.run_folder import RunFolder
from w2vbench.store.saved_run import SavedRun

# A name such as "gensim", the path of a TOML file, or another build such as "gensim@4.3.3".
Side = str | Path | Framework
_LEAVE_NO_VECTORS = (Status.CRASHED, Status.TIMED_OUT, Status.BAD_OUTPUT)


class Run:
    def __init__(self, options: OutputOptions, status: StatusLine, folder: RunFolder | None = None) -> None:
        """Given the folder of an unfinished run, it goes on from the rounds in its journal."""
        self.output, self.status = options.output, status
        self.options = OutputOptions.read(vars(options) | {"output_dir": self.output.root})
        self.folder = folder or RunFolder.new(self.output)
        self.resumed = self.records()
        self.has_begun = False
        self.contended = False  # other processes train beside it
        self.expected: list[str] = []  # its trainings' names, if known: for the count, and the saved order
        self.warnings: list[str] = []
        self._started = datetime.now(UTC)
        self._said: set[str] = set()
        self._prepared: set[Hashable] = set()

    @cached_property
    def machine(self) -> Machine:
        return describe_machine()

    def get_ready(self, tasks: Sequence[Task], prepared_elsewhere: bool = False) -> None:
        """Say what they train on and what to doubt, and build and warm up their frameworks, each only once."""
        self.folder.claim()
        if not self.has_begun:
            for folder in *self.output.folders(), *cache_root().glob("*/"):
                clear_leftovers(folder)
        for task in tasks:
            of_corpus = [] if task.corpus.part_of else [wording.preparation(task.corpus)]
            for account in (*of_corpus, *task.scorer.evaluation.accounts):
                self._say_once(account)
        for warning in (warning for task in tasks for warning in caveats.before_training(task)):
            self.warn(warning)
        for warning in caveats.between_files(tasks):
            self.warn(warning)
        for task in tasks:
            options = task.framework.options  # a cluster needs its own copy of each corpus
            key = task.framework.build_key, options.spark_stage and task.corpus.path
            if key not in self._prepared and not prepared_elsewhere:
                prepare_framework(task.framework, task.job(), self.folder.path, self.status.show)
            self._prepared.add(key)
        self.status.clear()
        self.has_begun = True

    def framework(self, side: Side, plan: Plan, pins: str = "") -> Framework:
        """Find it, and build it if it is another version, or if its dependencies are pinned."""

        def run_untimed(doing: str, command: Command, folder: Path | None) -> None:
            self.folder.claim()
            untimed_runner(self.folder.path, self.status.show)(doing, command, folder)

        known = {one.name: one for one in plan.frameworks}.get(str(side), side)
        if isinstance(known, Framework) and not (
            pins and isinstance(known, PythonTrainer) and known is not side
        ):
            return require_available(known)
        return choose_side(str(side), plan.options.for_frameworks(), run_untimed, self.status.show, pins)

    def two_frameworks(self, base: Side, head: Side, plan: Plan) -> tuple[Framework, Framework]:
        """The sides of a comparison."""
        if not plan.options.same_dependencies:
            return self.framework(base, plan), self.framework(head, plan)
        builds = on_same_dependencies(
            partial(self.framework, base, plan), partial(self.framework, head, plan)
        )
        if not (isinstance(builds.base, PythonTrainer) and isinstance(builds.head, PythonTrainer)):
            self.warn(
                "--same-dependencies has no effect unless both sides are Python frameworks that we install"
            )
        return builds.base, builds.head

    def train(self, name: str, task: Task, rounds: int) -> Result:
        """Alone, round by round, until all are done, one fails, or its target is out of reach."""
        training = self.new_training(name, task)
        for number in range(1, rounds + 1):
            if not self.train_round(training, number, rounds) or is_out_of_reach(training.record, rounds):
                break
        return self.outcome(training)

    def outcome(self, training: Training) -> Result:
        record = training.record
        vectors = None if record.status in _LEAVE_NO_VECTORS else self.output.vectors(training.task.id)
        return Result(record, vectors, None if record.status is Status.OK else training.explain_failure())

    def new_training(self, name: str, task: Task) -> Training:
        training = Training(name, task, self.output, self.folder.path, self.status.say)
        training.record = self.resumed.get(name) or self.blank_record(name, task)
        return training

    def blank_record(self, name: str, task: Task) -> Record:
        return blank_record(name, task).model_copy(update={"contended": self.contended})

    def train_round(self, training: Training, number: int, rounds: int) -> Round | None:
        """Return the round with this number, or None if the training failed in it."""
        record = training.record
        title = f"[{self._position(record, number, rounds)}] {wording.training(record)}"
        if record.status is not Status.OK or number <= len(record.rounds):
            self.status.say(f"{title}: done before the run was resumed")
        else:
            try:
                training.run_round(lambda status: self.status.show(f"{title}: {status}"))
            finally:
                self.status.clear()
            self.note_round(record, title)
        if record.busy:
            self.warn(caveats.BUSY)
        return record.rounds[number - 1] if record.status is Status.OK else None

    def note_round(self, record: Record, title: str) -> None:
        record.busy |= caveats.was_busy(record)
        self.folder.journal.write(record)  # if that fails, the run stops: it could not keep further rounds
        self.status.say(f"{title}: {wording.latest_round(record)}", "red" if record.has_failed else None)

    def keep(self, entry: Record | Skip) -> None:
        """Put it into the journal, which remembers it for the saved run even if the disk fails."""
        try:
            self.folder.journal.write(entry)
        except WriteError as error:
            self._say_once(f"warning: {error}")

    def skip(self, entry: Entry, reason: str) -> None:
        self.keep(
            Skip(name=entry.name, framework=entry.framework.name, setting=entry.setting.label, reason=reason)
        )

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)
            self.status.say(f"warning: {warning}", "yellow")

    def records(self) -> dict[str, Record]:
        return {entry.name: entry for entry in self.folder.journal.read() if isinstance(entry, Record)}

    def result(self, commit: dict[str, Any], interrupted: bool) -> SavedRun:
        order = {name: position for position, name in enumerate(self.expected)}
        entries = sorted(self.folder.journal.read(), key=lambda entry: order.get(entry.name, len(order)))
        records = [one for one in entries if isinstance(one, Record) and (one.rounds or one.has_failed)]
        skips = [entry for entry in entries if isinstance(entry, Skip)]
        return self._as_saved(records, skips, commit, interrupted)

    def board(self, records: Sequence[Record]) -> Board:
        """As a report will see them."""
        return Board(rows_of_run(self._as_saved(records, [], {}, interrupted=False), "this run"))

    def _as_saved(
        self, records: Sequence[Record], skips: list[Skip], commit: dict[str, Any], interrupted: bool
    ) -> SavedRun:
        return SavedRun(
            started=self._started,
            platform=self.options.platform,
            price_per_hour=self.options.price_per_hour,
            machine=self.machine,
            commit=commit,
            interrupted=interrupted,
            warnings=self.warnings,
            records=list(records),
            skips=skips,
        )

    def _say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self.status.say(text)

    def _position(self, record: Record, number: int, rounds: int) -> str:
        if record.target or record.name not in self.expected:  # nobody knows how many there will be
            return f"round {number}/{rounds}"
        return f"{self.expected.index(record.name) * rounds + number}/{len(self.expected) * rounds}"
