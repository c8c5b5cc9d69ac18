"""One run of the suite, from the checks before the first training to the saved file."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from w2vbench.corpus.prepared import PreparedCorpus
from w2vbench.errors import InputError
from w2vbench.materials import Materials
from w2vbench.measure.machine import Machine, describe_machine
from w2vbench.plan import Entry, Plan
from w2vbench.quality.scorer import Scorer
from w2vbench.report import caveats, wording
from w2vbench.report.console import StatusLine
from w2vbench.results.journal import Journal
from w2vbench.results.output_folder import OutputFolder
from w2vbench.results.record import Record, Skip
from w2vbench.results.saved_run import SavedRun
from w2vbench.runner.launch import prepare_framework
from w2vbench.runner.training import Task, Training


class Run:
    def __init__(self, plan: Plan, status: StatusLine) -> None:
        self.plan, self.status = plan, status
        self.materials = Materials(plan, status.show)
        self.output = OutputFolder(plan.options.output_dir.expanduser().absolute())
        self.has_begun = False
        self._started = datetime.now(UTC)
        self._warnings: list[str] = []
        self._rounds_planned = self._rounds_begun = 0

    @cached_property
    def machine(self) -> Machine:
        return describe_machine()

    @cached_property
    def folder(self) -> Path:
        return self.output.new_run()

    @cached_property
    def journal(self) -> Journal:
        return Journal(self.folder)

    def begin(self, selected: Sequence[Entry]) -> None:
        """Do all that can fail for a reason of the user's, so that it does before anything trains."""
        runnable = [entry for entry in selected if not entry.skip_reason]
        if not runnable:
            reasons = dict.fromkeys(str(entry.skip_reason) for entry in selected)
            raise InputError(f"nothing to train: {'; '.join(reasons) or 'no benchmark matches -k and -m'}")
        tasks = [self._checked_task(entry) for entry in runnable]
        machine = self.machine
        self.status.say(
            f"machine: {machine.cpu_model}, {machine.usable_cores} cores, {machine.memory_gib} GiB"
        )
        self.status.say(wording.preparation(self.materials.corpus))
        for task in tasks:
            self._warn(caveats.before_training(task.setting.values.workers, task.corpus, task.scorer))
        for framework, task in {task.framework: task for task in tasks}.items():
            prepare_framework(framework, task.job(), self.folder, self.status.show)
        self.status.clear()
        self._rounds_planned = len(runnable) * self.plan.options.rounds
        self.has_begun = True

    def skip(self, name: str, entry: Entry, reason: str) -> None:
        self.journal.write(
            Skip(name=name, framework=entry.framework.name, setting=entry.setting.label, reason=reason)
        )

    def new_training(
        self, name: str, entry: Entry, corpus: PreparedCorpus, scorer: Scorer, thresholds: dict[str, float]
    ) -> Training:
        return Training(name, self._task(entry, corpus, scorer, thresholds), self.output, self.folder)

    def train_round(self, training: Training) -> Record:
        record = training.record
        self._rounds_begun += 1
        title = f"[{self._rounds_begun}/{self._rounds_planned}] {record.framework} {record.setting}"
        try:
            training.run_round(lambda status: self.status.show(f"{title}: {status}"))
        finally:
            self.status.clear()
        self.journal.write(record)
        self.status.say(f"{title}: {wording.latest_round(record)}", "red" if record.message else None)
        self._warn(caveats.after_round(record))
        if record.message:  # its other rounds will not run
            self._rounds_begun += -self._rounds_begun % self.plan.options.rounds
        return record

    def result(self, commit: dict[str, Any], interrupted: bool) -> SavedRun:
        entries = self.journal.read()
        return SavedRun(
            started=self._started,
            platform=self.plan.options.platform,
            machine=self.machine,
            commit=commit,
            interrupted=interrupted,
            warnings=self._warnings,
            records=[entry for entry in entries if isinstance(entry, Record)],
            skips=[entry for entry in entries if isinstance(entry, Skip)],
        )

    def _checked_task(self, entry: Entry) -> Task:
        materials = self.materials
        scorer = materials.scorer(entry.setting.values.min_count)
        task = self._task(entry, materials.corpus, scorer, materials.thresholds(entry))
        entry.framework.command(task.job())  # where an adapter refuses what its framework cannot hold
        return task

    def _task(
        self, entry: Entry, corpus: PreparedCorpus, scorer: Scorer, thresholds: dict[str, float]
    ) -> Task:
        seed, timeout_s = self.plan.options.seed, self.plan.options.train_timeout
        return Task(entry.id, entry.framework, entry.setting, corpus, scorer, thresholds, seed, timeout_s)

    def _warn(self, warnings: Sequence[str]) -> None:
        for warning in warnings:
            if warning not in self._warnings:
                self._warnings.append(warning)
                self.status.say(f"warning: {warning}", "yellow")
