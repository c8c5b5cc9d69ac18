"""`Bench.ab`: two sides under each setting, from their tasks to their verdicts."""

from dataclasses import replace

from w2vbench.files.masking import masked
from w2vbench.frameworks.contract import Framework
from w2vbench.frameworks.sources import Source
from w2vbench.gate.metrics import Limits
from w2vbench.gate.pairs import Pairing, Rules, run_pairs
from w2vbench.gate.verdicts import exit_status
from w2vbench.library.outcomes import Findings
from w2vbench.library.run import Run, Side
from w2vbench.materials import Materials
from w2vbench.messages import InputError
from w2vbench.plan import Entry
from w2vbench.quality.scorer import shortfalls
from w2vbench.report import wording
from w2vbench.runner import caveats
from w2vbench.runner.training import Task, Training
from w2vbench.store.record import Status


class PairedRuns:
    def __init__(self, run: Run, materials: Materials) -> None:
        self._run, self._materials, self._plan = run, materials, materials.plan
        self._facts: list[str] = []

    def judge(self, base: Side, head: Side) -> Findings:
        options = self._plan.options
        limits = Limits.parse(options.limit)
        scores = self._materials.scorer(self._plan.entries[0]).applicable
        limits.require_known(scores)  # before any slow build
        sides = dict(zip(("base", "head"), self._run.two_frameworks(base, head, self._plan), strict=True))
        for (label, framework), side in zip(sides.items(), (base, head), strict=True):
            self._say(f"{label}: {_description(str(side), framework)}")
        self._say(f"the largest changes that pass: {limits}")
        tasks = self._tasks(sides)
        self._run.get_ready(tasks[0])
        for warning in caveats.between_sides(*sides.values()):
            self._run.warn(warning)
        self._facts += (f"warning: {warning}" for warning in self._run.warnings)
        rules = Rules.of(options, len(tasks))
        findings, has_missed = [], False
        for of_base, of_head in tasks:
            pairing = self._pair(of_base, of_head, rules)
            findings += pairing.findings
            has_missed |= self._misses_thresholds(pairing, of_head)
        status = 1 if has_missed else exit_status(findings, options.fail_on_inconclusive)
        return Findings(findings, self._facts, status)

    def _tasks(self, sides: dict[str, Framework]) -> list[list[Task]]:
        tasks, task_of = [], self._materials.task
        for setting in self._plan.settings:
            pair = {label: Entry(one, setting, self._plan.corpus.name) for label, one in sides.items()}
            if reason := pair["base"].skip_reason or pair["head"].skip_reason:
                self._say(f"{setting.label} is skipped: {reason}")
            else:
                tasks.append([replace(task_of(pair[label]), id=f"{label}-{setting.label}") for label in pair])
        if not tasks:
            raise InputError("nothing to train: no chosen setting suits both sides")
        return tasks

    def _pair(self, base: Task, head: Task, rules: Rules) -> Pairing:
        run, name = self._run, f"{head.framework.name}-{head.setting.label}-{head.corpus.name}"

        def side(task: Task) -> Training:
            # Without thresholds, so that a loss of quality is measured rather than cutting the pairs short.
            return run.new_training(name, replace(task, thresholds={}))

        pairing = run_pairs(
            lambda: (side(base), side(head)),
            self._plan.options.why_whole_runs,
            rules,
            lambda status: run.status.show(f"{head.setting.label}, {status}"),
        )
        self._say(
            f"{head.setting.label}: {len(pairing.head.record.rounds)} pairs, {wording.timing(pairing.head.record)}"
        )
        if pairing.is_unsettled:
            self._say(
                f"{head.setting.label}: its {rules.budget_s:,.0f} s ended before every verdict was clear; "
                "raise --time-budget, which the settings share, or choose one short setting"
            )
        for label, training in ("base", pairing.base), ("head", pairing.head):
            run.keep(training.record.model_copy(update={"name": f"{label} {name}"}))
            if training.record.status is not Status.OK:
                run.status.say(f"{label}: {training.explain_failure()}", "red")
            elif training.record.rounds:
                self._say(f"{head.setting.label}, {label}: {wording.typical_round(training.record)}")
        return pairing

    def _misses_thresholds(self, pairing: Pairing, head: Task) -> bool:
        if pairing.head.record.status is not Status.OK:
            return True
        for label, side in ("base", pairing.base), ("head", pairing.head):
            scores = {name: side.record.score(name) for name in head.thresholds}
            missed = shortfalls(scores, head.thresholds) if side.record.status is Status.OK else []
            for shortfall in missed:
                self._say(f"{label} learned too little under {side.record.setting}: {shortfall}")
        return bool(missed)  # by the head, which alone is judged

    def _say(self, fact: str) -> None:
        self._facts.append(fact)
        self._run.status.say(fact)


def _description(side: str, framework: Framework) -> str:
    source, version = Source.of(side), framework.version()
    parts = masked(side), version and f"version {version}", source.describe_commit() if source else None
    return ", ".join(filter(None, parts))
