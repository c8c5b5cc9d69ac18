"""The gate against the history. It settles a doubt by racing the baseline's build, or else by more rounds."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from statistics import fmean

from w2vbench.frameworks.contract import Contestant
from w2vbench.frameworks.python_trainer import PythonTrainer
from w2vbench.messages import InputError, listed
from w2vbench.options import Options
from w2vbench.plan.task import Task
from w2vbench.run.paired import Entrant, race_in_pairs
from w2vbench.run.race import Budget, StopRule, race
from w2vbench.run.run import Run
from w2vbench.run.same_code import require_different_code
from w2vbench.run.training import Training
from w2vbench.stats.allowances import allowance_for_the_machine
from w2vbench.stats.baseline import Baseline, is_same_code, severity
from w2vbench.stats.comparison import Comparison
from w2vbench.stats.estimate import paired
from w2vbench.stats.gate import FAMILY_RISK, is_unsettled, judge_pairs
from w2vbench.stats.metric import Limits
from w2vbench.store.history import History
from w2vbench.store.record import RESOURCES, TIME, Finding, Record, Verdict


class HistoryGate:
    def __init__(
        self,
        run: Run,
        history: History,
        run_name: str | None,
        options: Options,
        scores: Sequence[Sequence[str]],
    ) -> None:
        """Find the baseline. `scores` has the names of the scores of each training in the run."""
        self._run = run
        self._history = history
        self._options = options
        self.baseline = Baseline.from_history(history, run_name, run.warn)
        self._limits = Limits.parse(options.limit)
        self._trainings = len(scores)
        self._risk = FAMILY_RISK / sum(len(RESOURCES) + len(names) for names in scores)

    @property
    def is_first_run(self) -> bool:
        """Whether there never was a baseline. A damaged file may have been one."""
        if self.baseline.candidates:
            return False
        runs = self._history.read(self._run.warn)
        was_judged = any(record.baseline for run in runs for record in run.records)
        return len(runs) == len(self._history.paths()) and not was_judged

    def is_on_new_hardware(self, record: Record) -> bool:
        base = self.baseline.counterpart(record)
        return bool(base and base.origin.hardware != record.origin.hardware)

    def judge(self, record: Record, task: Task) -> list[Finding]:
        findings = self.baseline.judge(record, self._limits, self._risk)
        if not (
            self._options.fail_on_regression
            and record.is_timed
            and (doubts := self._doubts(record, findings))
        ):
            return findings
        references = {
            (one.code_sha256, one.commit, one.framework_version): one
            for one in self.baseline.references(record)
        }
        builds = {base: self._build_again(base, record, task) for base in references.values()}
        if all(builds.values()):
            raced = [
                one
                for base, build in builds.items()
                if build
                for one in self._race(base, build, task, doubts)
            ]
            worst = {one.metric: one for one in sorted(raced, key=severity)}
            return [
                worst.get(one.metric, one).model_copy(update={"benchmark": record.name}) for one in findings
            ]
        if any(finding.is_over_limit for finding in findings):
            self._add_rounds(record, task)
            findings = self.baseline.judge(record, self._limits, self._risk)
        return findings

    def _doubts(self, record: Record, findings: Sequence[Finding]) -> list[str]:
        """Return the metrics on which two separate runs cannot be trusted to decide."""
        references = self.baseline.references(record)
        is_changed = not all(is_same_code(base, record) for base in references)
        is_slowed = record.busy or any(allowance_for_the_machine([base], record) for base in references)

        def is_in_doubt(finding: Finding) -> bool:
            if finding.verdict is Verdict.INCONCLUSIVE:  # a quiet hour can hide a slower build
                is_hidden = finding.metric == TIME and is_changed
                return finding.is_over_limit or is_hidden or self._options.fail_on_inconclusive
            if finding.verdict is Verdict.NOT_COMPARABLE:
                return finding.metric in RESOURCES and self.is_on_new_hardware(record)
            if finding.metric != TIME:
                return False
            return {Verdict.REGRESSED: is_slowed, Verdict.IMPROVED: is_changed}.get(finding.verdict, False)

        doubts = list(filter(is_in_doubt, findings))
        is_decided = any(one.verdict is Verdict.REGRESSED and one not in doubts for one in findings)
        return [] if is_decided else [finding.metric for finding in doubts]

    def _build_again(self, base: Record, head: Record, task: Task) -> Contestant | None:
        """Make the baseline's build again from its commit or its version. Return None if that cannot be done."""
        framework = task.framework
        pins = ""
        if source := framework.source():
            side = base.commit and f"{source}@{base.commit}"
        elif is_same_code(base, head):
            return framework
        else:
            side = (
                f"{framework.name}@{base.framework_version}" if isinstance(framework, PythonTrainer) else None
            )
            pins = "".join(f"{name}=={version}\n" for name, version in base.dependencies.items())
        if not side:
            return None
        try:
            built = self._run.framework(side, task.plan, pins).with_parameters(framework.parameters)
            sides = side, source or framework.name
            require_different_code(sides, [replace(task, framework=built), task])
        except InputError as error:
            reason = str(error).partition("\n")[0]
        else:
            if base.code_sha256 in (None, built.code_sha256(), head.code_sha256):
                return built
            reason = "it runs something from outside that commit or version, which has changed"
        self._run.warn(
            f"the build of {base.framework} in {base.origin.name} could not be made again, to race it, "
            f"so the saved figures decide: {reason}"
        )
        return None

    def _race(self, base: Record, build: Contestant, task: Task, metrics: Collection[str]) -> list[Finding]:
        run = self._run.start_another()
        budget = Budget.for_pairs(task.plan.options, self._trainings)
        run.progress.say(
            f"{task.title}: racing the build of {base.origin.name}, to judge {listed(list(metrics))}"
        )
        entrants = [
            Entrant(replace(task, framework=one), label, f"gate-{label}")
            for one, label in ((build, "base"), (task.framework, "head"))
        ]
        run.warnings = self._run.warnings
        for one in entrants:
            run.prepare([one.task])

        def judge(old: Record, new: Record) -> list[Finding]:
            findings = judge_pairs("", old, new, self._limits, self._trainings)
            return [finding for finding in findings if finding.metric in metrics]

        sides = race_in_pairs(run, task.title, entrants, lambda *both: not is_unsettled(judge(*both)), budget)
        for side in sides:
            side.delete_vectors()
        if not sides[0].record.is_valid:
            run.warn(f"the build of {base.origin.name} no longer trains: {sides[0].record.message}")
            return []
        how = f"from {len(sides[1].record.rounds)} pairs with the build of {base.origin.name}"
        findings = judge(sides[0].record, sides[1].record)
        return [one.with_note(how) for one in findings]

    def _add_rounds(self, record: Record, task: Task) -> None:
        self._run.progress.say(
            f"{task.title} is over a limit, but that is not proved, so it gets more rounds"
        )
        timing = record.timing, record.why_whole_runs
        budget = Budget(len(record.rounds) + 1, task.plan.options.time_budget / self._trainings)
        training = Training(self._run, task, record.name, f"gate-{task.id}", record)
        race([training], self._while_rounds_may_clear_it(budget), budget)
        training.delete_vectors()
        record.timing, record.why_whole_runs = timing

    def _while_rounds_may_clear_it(self, budget: Budget) -> StopRule:
        """Make the rule that stops when no change is over its limit, or when one is by more than rounds can move."""

        def may_be_cleared(record: Record, finding: Finding) -> bool:
            metric = self._limits.metric(finding.metric)
            values = metric.paired_values(record)
            excess = metric.loss(finding.change or 0) - metric.limit
            own_noise = Comparison(metric, paired([fmean(values)] * len(values), values), FAMILY_RISK)
            return excess < max(map(abs, own_noise.interval))

        def still_open(records: Sequence[Record]) -> Sequence[Record]:
            if not budget.is_look(records):
                return records
            findings = self.baseline.judge(records[0], self._limits, self._risk)
            over = [finding for finding in findings if finding.is_over_limit]
            is_open = over and is_unsettled(findings) and all(may_be_cleared(records[0], one) for one in over)
            return records if is_open else []

        return still_open
