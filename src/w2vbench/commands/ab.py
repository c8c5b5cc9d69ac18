"""`ab`: judge a change by paired rounds of two sides, made now."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from w2vbench.frameworks.contract import Contestant
from w2vbench.frameworks.registry import why_unavailable
from w2vbench.frameworks.sides import Side
from w2vbench.frameworks.sources import Source
from w2vbench.masking import masked
from w2vbench.messages import InputError
from w2vbench.plan import Plan
from w2vbench.plan.task import Task
from w2vbench.quality.scorer import shortfalls
from w2vbench.report.console import as_text
from w2vbench.report.findings import as_markdown, print_findings
from w2vbench.report.progress import typical_round
from w2vbench.report.wording import timing
from w2vbench.repositories.git import short
from w2vbench.run.paired import Entrant, race_in_pairs
from w2vbench.run.race import Budget
from w2vbench.run.resumable import Work
from w2vbench.run.run import Run
from w2vbench.run.same_code import require_different_code
from w2vbench.run.training import Training
from w2vbench.stats.gate import exit_status, is_unsettled, judge_pairs, no_longer_trains, pairs_are_judged
from w2vbench.stats.learning import require_learning
from w2vbench.stats.metric import Limits
from w2vbench.store.record import TIME, Finding, Record, Verdict

_SIDES = ("base", "head")
_VERDICTS = "verdicts.txt"  # the last file in its folder


class Findings(list[Finding]):
    """How each metric moved from the base to the head."""

    def __init__(
        self,
        findings: Iterable[Finding],
        facts: Iterable[str],
        exit_status: int,
        next_commands: Mapping[str, Sequence[str]],
    ) -> None:
        super().__init__(findings)
        self.facts = list(facts)  # the sides, the pairs and any warnings, in sentences
        self.exit_status = exit_status  # of `w2vbench ab`
        self.next_commands = next_commands  # the words of those that trace a regression, by what each finds

    @property
    def ok(self) -> bool:
        return not self.exit_status

    def __repr__(self) -> str:
        return as_text(partial(print_findings, findings=self))

    def _repr_markdown_(self) -> str:
        return as_markdown(self, self.facts)


class PairedRuns:
    def __init__(self, run: Run, plan: Plan, base: Side, head: Side) -> None:
        """Build both sides, and find the settings that the base can train."""
        self._options = plan.options
        self._limits = Limits.parse(plan.options.limit)
        self._limits.require_known(plan.applicable_scores())  # before any slow build
        self._facts: list[str] = []
        self._run = building = run.start_another()
        frameworks = building.two_frameworks(base, head, plan)
        for label, side, framework in zip(_SIDES, (base, head), frameworks, strict=True):
            self._say(f"{label}: {_describe(str(side), framework)}")
        self._say(f"the largest changes that pass: {self._limits}")
        pairs = plan.pairs(*frameworks, on_skip=self._say)
        self._sides = [one.side for one in frameworks]
        self._lost = [of_head for _, of_head in pairs if of_head.skip_reason]
        self._pairs = [pair for pair in pairs if not pair[1].skip_reason]
        self._budget = Budget.for_pairs(plan.options, len(self._pairs) or 1)
        tasks = [task for pair in self._pairs for task in pair]
        for task in tasks:
            task.check()
            task.require_large_enough()
        if self._pairs:
            require_different_code((base, head), self._pairs[0])
        work = Work("ab", plan, self._facts[:2], _VERDICTS)
        self._run = work.on_same_inputs(
            work.open(run, plan.options.resume), [task.framework for task in tasks]
        )
        self._run.warnings = building.warnings
        self._run.prepare(tasks)

    def judge(self) -> Findings:
        run = self._run
        if self._options.resume and not run.resumed:
            run.warn(
                "no unfinished ab has these sides and flags, so there is nothing to resume and a new one starts"
            )
        findings = [one for task in self._lost for one in no_longer_trains(task.title, str(task.skip_reason))]
        heads = []
        has_failed = False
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
        facts = [*self._facts, *(f"warning: {one}" for one in run.warnings)]
        result = Findings(findings, facts, status, self._next_commands(findings))
        run.folder.write_text(_VERDICTS, f"{result!r}\n")
        return result

    def _next_commands(self, findings: Sequence[Finding]) -> dict[str, list[str]]:
        """Return the words of the commands that trace a regression, under the setting that has it."""
        tasks = {of_head.title: of_head for _, of_head in self._pairs}
        regressions = [one for one in findings if one.verdict is Verdict.REGRESSED and one.change is not None]
        commands = {}
        if regressions and (search := _search_between(*self._sides)):
            commands["the commit"] = ["bisect", *search, *tasks[regressions[0].benchmark].flags_for("bisect")]
        if slower := [tasks[one.benchmark] for one in regressions if one.metric == TIME]:
            commands["the function"] = ["profile", *self._sides, *slower[0].flags_for("profile")]
        return commands

    def _race(self, pair: Sequence[Task]) -> list[Training]:
        setting = pair[0].setting.label
        entrants = [
            Entrant(task, f"{label} {pair[1].title}", f"{label}-{setting}")
            for label, task in zip(_SIDES, pair, strict=True)
        ]
        is_settled = partial(pairs_are_judged, limits=self._limits, races=len(self._pairs))
        return race_in_pairs(self._run, setting, entrants, is_settled, self._budget)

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


def _describe(side: str, framework: Contestant) -> str:
    source = Source.of(side)
    version = None if why_unavailable(framework) else framework.version()
    parts = masked(side), version and f"version {version}", source.describe_commit() if source else None
    return ", ".join(filter(None, parts))


def _search_between(base: str, head: str) -> list[str] | None:
    """Return the words for `bisect`, if the head's repository has both commits, the one after the other."""
    old = Source.of(base)
    new = Source.of(head)
    if old and new and (good := old.commit()) and (bad := new.commit()) and good != bad:
        with suppress(InputError):  # the base is from another repository
            if new.repository.is_ancestor(good, bad):
                return [short(good), short(bad), "--side", str(new.at(None))]
    return None
