"""One run of the suite, from the checks before the first training to its result."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from w2vbench.errors import InputError
from w2vbench.machine.description import Machine, describe_machine
from w2vbench.materials import Materials
from w2vbench.plan import Entry, Plan
from w2vbench.plugin.gating import Gate, GateFlags
from w2vbench.report import wording
from w2vbench.report.console import StatusLine
from w2vbench.results.history import History
from w2vbench.results.record import Record, Round, Skip, Status
from w2vbench.results.run_folder import RunFolder, Unfinished
from w2vbench.results.saved_run import SavedRun
from w2vbench.runner import caveats
from w2vbench.runner.launch import prepare_framework
from w2vbench.runner.training import Task, Training, blank_record

# A resumed training must agree with its finished rounds in these.
_SAME_WORK = {"framework_version", "command", "settings", "corpus", "scoring", "contended"}


class Run:
    def __init__(
        self, plan: Plan, folder: RunFolder, gate_flags: GateFlags | None, contended: bool, status: StatusLine
    ) -> None:
        self.plan, self.folder, self.status = plan, folder, status
        self.materials = Materials(plan, status.show)
        self.has_begun = False
        self._gate_flags, self._contended = gate_flags, contended
        self._gate: Gate | None = None
        self._started = datetime.now(UTC)
        self._warnings: list[str] = []
        self._trainable: list[Entry] = []

    @cached_property
    def machine(self) -> Machine:
        return describe_machine()

    def join(self, selected: Sequence[Entry], history: History) -> list[Task]:
        """Get ready to train. An xdist worker does only this; its controller has done `begin`."""
        self._trainable = [entry for entry in selected if not entry.skip_reason]
        tasks = list(map(self.materials.task, self._trainable))
        if self._gate_flags and tasks:
            self._gate_flags.limits.require_known(tasks[0].scorer.applicable)
            scores = [[name for name, applies in task.scorer.applicable.items() if applies] for task in tasks]
            self._gate = Gate(self._gate_flags, history, self.machine, scores, self.warn)
        return tasks

    def begin(self, selected: Sequence[Entry], history: History, flags: Mapping[str, Any]) -> None:
        """Do all that can fail for a reason of the user's, so that it does before anything trains."""
        tasks = self.join(selected, history)
        if not tasks:
            reasons = dict.fromkeys(str(entry.skip_reason) for entry in selected)
            raise InputError(f"nothing to train: {'; '.join(reasons) or 'no benchmark matches -k and -m'}")
        if self._gate:
            self._gate.require_baseline(list(map(self._blank, self._trainable, tasks)))
        note = self.folder.note() or Unfinished(flags=dict(flags), machine=self.machine)
        self._require_resumable(note)
        self.folder.claim()
        self.status.say(wording.workload(len(tasks), self.plan.options.rounds, bool(self.plan.target)))
        self.status.say(f"machine: {wording.machine(self.machine)}")
        self.status.say(wording.preparation(self.materials.whole_corpus))
        for account in self.materials.evaluation.accounts:
            self.status.say(account)
        for warning in (warning for task in tasks for warning in caveats.before_training(task)):
            self.warn(warning)
        for framework, task in {task.framework: task for task in tasks}.items():
            prepare_framework(framework, task.job(), self.folder.path, self.status.show)
        self.status.clear()
        self.folder.mark_unfinished(note)
        self.has_begun = True

    def skip(self, entry: Entry, reason: str) -> None:
        skip = Skip(
            name=entry.name, framework=entry.framework.name, setting=entry.setting.label, reason=reason
        )
        self.folder.journal.write(skip)

    def new_training(self, entry: Entry, task: Task | None = None) -> Training:
        """With the rounds that the run had finished, if it is resumed."""
        task = task or self.materials.task(entry)
        training = Training(entry.name, task, self.plan.options.output, self.folder.path)
        training.record = self.records().get(entry.name) or self._blank(entry, task)
        return training

    def train_round(self, training: Training, number: int) -> Round | None:
        """Return the round with this number, or None if the training failed in it."""
        record = training.record
        title = f"[{self._position(record, number)}] {wording.training(record)}"
        if record.status is not Status.OK or number <= len(record.rounds):
            self.status.say(f"{title}: done before the run was resumed")
        else:
            try:
                training.run_round(lambda status: self.status.show(f"{title}: {status}"))
            finally:
                self.status.clear()
            record.busy |= caveats.was_busy(record)
            self.folder.journal.write(record)
            self.status.say(f"{title}: {wording.latest_round(record)}", "red" if record.has_failed else None)
        if record.busy:
            self.warn(caveats.BUSY)
        if record.status is Status.OK:
            return record.rounds[number - 1]
        self.regressions(training)
        return None

    def regressions(self, training: Training) -> list[str]:
        """Judge a training against the baseline, if asked to. Return what must fail its test."""
        if not self._gate:
            return []
        failing = self._gate.judge(training.record)
        self.folder.journal.write(training.record)
        return failing

    def records(self) -> dict[str, Record]:
        return {entry.name: entry for entry in self.folder.journal.read() if isinstance(entry, Record)}

    def result(self, commit: dict[str, Any], interrupted: bool) -> SavedRun:
        planned = {entry.name: position for position, entry in enumerate(self.plan.entries)}
        entries = sorted(self.folder.journal.read(), key=lambda entry: planned.get(entry.name, len(planned)))
        return SavedRun(
            started=self._started,
            platform=self.plan.options.platform,
            price_per_hour=self.plan.options.price_per_hour,
            machine=self.machine,
            commit=commit,
            interrupted=interrupted,
            warnings=self._warnings,
            records=[entry for entry in entries if isinstance(entry, Record)],
            skips=[entry for entry in entries if isinstance(entry, Skip)],
        )

    def warn(self, warning: str) -> None:
        if warning not in self._warnings:
            self._warnings.append(warning)
            self.status.say(f"warning: {warning}", "yellow")

    def _position(self, record: Record, number: int) -> str:
        rounds = self.plan.options.rounds
        if record.target:  # nobody knows how many tries there will be
            return f"round {number}/{rounds}"
        names = [entry.name for entry in self._trainable]
        return f"{names.index(record.name) * rounds + number}/{len(names) * rounds}"

    def _blank(self, entry: Entry, task: Task) -> Record:
        of_this_run = {"contended": self._contended, "target": self.plan.target}
        return blank_record(entry.name, task).model_copy(update=of_this_run)

    def _require_resumable(self, note: Unfinished) -> None:
        finished = self.records()
        changed = [] if note.machine.hardware() == self.machine.hardware() else ["machine"]
        for entry in self._trainable:
            first = entry.changed(epochs=1) if self.plan.target else entry
            if before := finished.get(first.name):
                now = self._blank(first, self.materials.task(first))
                changed += (
                    name for name in sorted(_SAME_WORK) if getattr(before, name) != getattr(now, name)
                )
        if changed:
            what = {"contended": "use of -n"}.get(changed[0], changed[0].replace("_", " "))
            raise InputError(
                f"cannot resume {self.folder.path}, because its {what} has changed; run without --resume"
            )
