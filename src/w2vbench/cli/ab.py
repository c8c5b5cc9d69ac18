"""`w2vbench ab`: verdicts from paired runs, made now."""

import shlex
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace

from w2vbench.cli.run import suite_folder
from w2vbench.errors import InputError
from w2vbench.files.writing import atomic_write
from w2vbench.frameworks.contract import Command
from w2vbench.frameworks.sides import choose_side
from w2vbench.gate.metrics import Limits
from w2vbench.gate.pairs import FEWEST_PAIRS, TURN_S, Pairing, Rules, run_pairs
from w2vbench.gate.verdicts import exit_status
from w2vbench.materials import Materials
from w2vbench.plan import Entry, make_plan
from w2vbench.quality.thresholds import shortfalls
from w2vbench.report import wording
from w2vbench.report.console import StatusLine, plain_console, status_on_stderr
from w2vbench.report.findings import as_json, as_markdown, print_findings, summary
from w2vbench.results.record import Status
from w2vbench.results.run_folder import RunFolder
from w2vbench.runner import caveats
from w2vbench.runner.launch import prepare_framework, untimed_runner
from w2vbench.runner.training import Task, Training


def main(arguments: Namespace) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with status_on_stderr() as status:
        return Comparison(arguments, status).run()


class Comparison:
    def __init__(self, arguments: Namespace, status: StatusLine) -> None:
        self._arguments, self._status = arguments, status
        self._plan = make_plan(arguments, suite_folder() / "benchmarks")
        self._limits = Limits.parse(self._plan.options.limit)
        self._output = self._plan.options.output
        self._folder = RunFolder.new(self._output)
        self._facts: list[str] = []  # said on the way, and repeated in the Markdown

    def run(self) -> int:
        tasks = self._tasks()
        fewest_pairs = max(2, self._plan.options.rounds) if self._arguments.rounds else FEWEST_PAIRS
        rules = Rules(self._limits, self._plan.options.time_budget / len(tasks), fewest_pairs, len(tasks))
        pairings = [self._pair(base, head, rules) for base, head in tasks]
        missed = [
            self._misses_thresholds(pairing, head) for pairing, (_, head) in zip(pairings, tasks, strict=True)
        ]
        findings = [finding for pairing in pairings for finding in pairing.findings]
        if self._arguments.json:
            print(as_json(findings))
            self._status.say(summary(findings))
        else:
            print_findings(plain_console(), findings)
        markdown = self._arguments.markdown or self._output.root / "ab.md"
        with atomic_write(markdown) as file:
            file.write(as_markdown(findings, [*self._facts, f"run as: {_command_line()}"]).encode())
        self._status.say(f"Markdown for a pull request is in {markdown}")
        return 1 if any(missed) else exit_status(findings)

    def _tasks(self) -> list[tuple[Task, Task]]:
        plan, show = self._plan, self._status.show
        materials = Materials(plan, show)
        self._limits.require_known(materials.scorer(plan.entries[0]).applicable)  # before any slow build
        for account in (wording.preparation(materials.whole_corpus), *materials.evaluation.accounts):
            self._status.say(account)
        self._folder.claim()
        run_untimed = untimed_runner(self._folder.path, show)
        sides = {}
        for side in ("base", "head"):
            text = getattr(self._arguments, side)
            sides[side] = framework = choose_side(text, plan.options.for_frameworks(), run_untimed, show)
            self._say(f"{side}: {text}" + (f", version {framework.version()}" if framework.version() else ""))
        self._say(f"the largest changes that pass: {self._limits}")
        tasks = []
        for setting in plan.settings:
            base, head = (Entry(framework, setting, plan.corpus.name) for framework in sides.values())
            if reason := base.skip_reason or head.skip_reason:
                self._say(f"{setting.label} is skipped: {reason}")
            else:
                tasks.append(
                    (
                        replace(materials.task(base), id=f"base-{setting.label}"),
                        replace(materials.task(head), id=f"head-{setting.label}"),
                    )
                )
        if not tasks:
            raise InputError("nothing to train: no chosen setting suits both sides")
        for task in tasks[0]:
            prepare_framework(task.framework, task.job(), self._folder.path, show)
        of_sides = caveats.between_sides(sides["base"], sides["head"])
        for warning in caveats.before_training(tasks[0][0]) + of_sides:
            self._say(f"warning: {warning}")
        return tasks

    def _pair(self, base: Task, head: Task, rules: Rules) -> Pairing:
        name = f"{head.framework.name}-{head.setting.label}-{head.corpus.name}"

        def side(task: Task) -> Training:
            # Without thresholds, so that a loss of quality is measured rather than cutting the pairs short.
            return Training(name, replace(task, thresholds={}), self._output, self._folder.path)

        pairing = run_pairs(
            lambda: (side(base), side(head)),
            self._why_whole_runs([base, head]),
            rules,
            lambda status: self._status.show(f"{head.setting.label}, {status}"),
        )
        how = f"in turns of {1000 * TURN_S:.0f} ms"
        if pairing.why_whole_runs:
            how = f"as alternating whole runs, which is noisier, because {pairing.why_whole_runs}"
        self._say(f"{head.setting.label}: {len(pairing.head.record.rounds)} pairs, {how}")
        if pairing.is_unsettled:
            self._say(
                f"{head.setting.label}: its {rules.budget_s:,.0f} s ended before every verdict was clear; "
                "raise --time-budget, which the settings share, or choose one short setting"
            )
        for label, training in ("base", pairing.base), ("head", pairing.head):
            self._folder.journal.write(training.record.model_copy(update={"name": f"{label} {name}"}))
            if training.record.status is not Status.OK:
                self._status.say(f"{label}: {training.explain_failure()}", "red")
            elif training.record.rounds:
                self._say(f"{head.setting.label}, {label}: {wording.typical_round(training.record)}")
        return pairing

    def _why_whole_runs(self, tasks: Sequence[Task]) -> str | None:
        if not all(task.framework.can_be_paused for task in tasks):
            return "a GPU or a cluster cannot be paused"
        return "of --whole-runs" if self._arguments.whole_runs else None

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
        self._status.say(fact)


def _command_line() -> str:
    return shlex.join(Command(["w2vbench", *sys.argv[1:]]).portable_argv)
