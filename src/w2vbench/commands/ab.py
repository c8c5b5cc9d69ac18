"""`ab`: judge a change by paired rounds of two sides, made now."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from w2vbench.files.git import short
from w2vbench.files.masking import masked, masked_words
from w2vbench.flags import passed_on
from w2vbench.frameworks.contract import Framework
from w2vbench.frameworks.sides import Side
from w2vbench.frameworks.sources import Source
from w2vbench.messages import InputError, counted
from w2vbench.plan import Plan, Task
from w2vbench.quality.scorer import shortfalls
from w2vbench.report.console import as_text
from w2vbench.report.findings import as_markdown, print_findings
from w2vbench.report.progress import typical_round
from w2vbench.report.wording import timing
from w2vbench.run.checks import require_different_code
from w2vbench.run.race import Budget, StopRule, all_until, drop_unpaired_rounds, race
from w2vbench.run.run import Run
from w2vbench.run.training import Training, blank_record
from w2vbench.stats.gate import exit_status, is_unsettled, judge_pairs
from w2vbench.stats.learning import require_learning
from w2vbench.stats.metric import Limits
from w2vbench.store.record import TIME, Finding, Record, Verdict

_SIDES = ("base", "head")
_VERDICTS = "verdicts.txt"  # the last file in its folder


class Findings(list[Finding]):
    """How each metric moved from the base to the head."""

    def __init__(self, findings: Iterable[Finding], facts: Iterable[str], exit_status: int) -> None:
        super().__init__(findings)
        self.facts = list(facts)  # the sides, the pairs and any warnings, in sentences
        self.exit_status = exit_status  # of `w2vbench ab`

    @property
    def ok(self) -> bool:
        return not self.exit_status

    def __repr__(self) -> str:
        return as_text(partial(print_findings, findings=self))

    def _repr_markdown_(self) -> str:
        return as_markdown(self, self.facts)


def until_judged(limits: Limits, budget: Budget, races: int = 1) -> StopRule:
    """Make the rule that adds pairs until a regression is found or every verdict is clear."""
    return all_until(
        lambda sides: not is_unsettled(judge_pairs("", sides[0], sides[1], limits, races)), budget
    )


class PairedRuns:
    def __init__(self, run: Run, plan: Plan, base: Side, head: Side) -> None:
        """Build both sides, and find the settings that suit both."""
        self._options, self._limits = plan.options, Limits.parse(plan.options.limit)
        self._limits.require_known(plan.applicable_scores())  # before any slow build
        self._facts: list[str] = []
        self._run = building = run.start_another()
        frameworks = building.two_frameworks(base, head, plan)
        for label, side, framework in zip(_SIDES, (base, head), frameworks, strict=True):
            self._say(f"{label}: {_describe(str(side), framework)}")
        self._say(f"the largest changes that pass: {self._limits}")
        self._pairs = plan.pairs(*frameworks, on_skip=self._say)
        self._budget = Budget.for_pairs(plan.options, len(self._pairs))
        tasks = [task for pair in self._pairs for task in pair]
        for task in tasks:
            task.check()
            task.require_large_enough()
        require_different_code((base, head), self._pairs[0])
        work = [blank_record("", task).model_dump_json(exclude={"thresholds"}) for task in tasks]
        key = ascii([self._facts[:2], work, plan.options.seed, run.machine.hardware()])
        self._run = run.resume_or_start("ab", key, _VERDICTS, plan.options.resume)
        self._run.warnings = building.warnings
        self._run.prepare(tasks)

    def judge(self) -> Findings:
        run = self._run
        if self._options.resume and not run.resumed:
            run.warn(
                "no unfinished ab has these sides and flags, so there is nothing to resume and a new one starts"
            )
        findings, heads, has_failed = [], [], False
        for pair in self._pairs:
            base, head = self._race(pair)
            findings += self._findings(pair[1].title, base.record, head.record)
            self._report("base", base, pair[1].thresholds)
            has_failed |= not self._report("head", head, pair[1].thresholds)
            heads.append(
                head.record.model_copy(update={"thresholds": head.record.thresholds | pair[1].thresholds})
            )
        status = 1 if has_failed else exit_status(findings, self._options)
        for record in heads if status == 0 else ():
            require_learning(record)
        result = Findings(findings, [*self._facts, *(f"warning: {one}" for one in run.warnings)], status)
        run.folder.write_text(_VERDICTS, f"{result!r}\n")
        return result

    def _race(self, pair: Sequence[Task]) -> list[Training]:
        setting, sides = pair[0].setting.label, []
        for label, task in zip(_SIDES, pair, strict=True):
            # Without thresholds, so that a loss of quality is measured rather than cutting the pairs short.
            measured = replace(task, given_thresholds={})
            sides.append(Training(self._run, measured, f"{label} {pair[1].title}", f"{label}-{setting}"))
        if done := drop_unpaired_rounds(sides):
            self._run.progress.say(f"{setting}: going on after {counted(done, 'pair')}")
        race(sides, until_judged(self._limits, self._budget, len(self._pairs)), self._budget)
        return sides

    def _findings(self, benchmark: str, base: Record, head: Record) -> list[Finding]:
        findings = judge_pairs(benchmark, base, head, self._limits, len(self._pairs))
        self._say(f"{head.setting}: {len(head.rounds)} pairs, {timing(head)}")
        if is_unsettled(findings):
            self._say(
                f"{head.setting}: its {self._budget.seconds:,.0f} s ended before every verdict was clear; "
                "raise --time-budget, which the settings share, or choose one short setting"
            )
        return findings

    def _report(self, label: str, side: Training, thresholds: Mapping[str, float]) -> bool:
        """Say how a side did. Return whether it trained, and reached its thresholds in every round."""
        if not (record := side.record).is_valid:
            self._run.progress.say(f"{label}: {side.explain_failure()}", "red")
            return False
        if record.rounds:
            self._say(f"{record.setting}, {label}: {typical_round(record)}")
        for finished in record.rounds:
            if missed := shortfalls(finished.quality, thresholds):
                self._say(
                    f"{label} learned too little under {record.setting} with seed {finished.seed}: {'; '.join(missed)}"
                )
                return False
        return True

    def _say(self, fact: str) -> None:
        self._facts.append(fact)
        self._run.progress.say(fact)


def _describe(side: str, framework: Framework) -> str:
    source, version = Source.of(side), framework.version()
    parts = masked(side), version and f"version {version}", source.describe_commit() if source else None
    return ", ".join(filter(None, parts))


def next_commands(
    base: str, head: str, flags: Mapping[str, Any], findings: Sequence[Finding]
) -> dict[str, str]:
    """Return the commands that trace a regression, by what each one finds. `flags` are those of `ab`."""
    metrics = {one.metric for one in findings if one.verdict is Verdict.REGRESSED and one.change is not None}
    commands = {}
    if metrics and (search := _search_between(base, head)):
        commands["the commit"] = ["bisect", *search, *passed_on(flags, "bisect")]
    if TIME in metrics:
        commands["the function"] = ["profile", base, head, *passed_on(flags, "profile")]
    return {aim: shlex.join(masked_words(["w2vbench", *words])) for aim, words in commands.items()}


def _search_between(base: str, head: str) -> list[str] | None:
    """Return the words for `bisect`, if the head's repository has both commits, the one after the other."""
    old, new = Source.of(base), Source.of(head)
    if old and new and (good := old.commit()) and (bad := new.commit()) and good != bad:
        with suppress(InputError):  # the base is from another repository
            if new.repository.is_ancestor(good, bad):
                return [short(good), short(bad), "--side", str(new.at(None))]
    return None
