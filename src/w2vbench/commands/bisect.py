"""`bisect`: confirm a regression between two commits, and halve the commits between them until one is left."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property, partial
from statistics import fmean
from typing import Any, Literal
from zlib import crc32

from w2vbench.files.writing import WriteError
from w2vbench.flags import as_command
from w2vbench.frameworks.contract import Contestant
from w2vbench.frameworks.sides import Builds, DependenciesClashError, on_same_dependencies
from w2vbench.frameworks.sources import Source
from w2vbench.messages import InputError, counted
from w2vbench.plan import Plan
from w2vbench.report.findings import change_with_interval, in_one_line
from w2vbench.repositories.git import short
from w2vbench.run.paired import Entrant, race_in_pairs
from w2vbench.run.race import Budget
from w2vbench.run.resumable import Work
from w2vbench.run.run import Run
from w2vbench.run.same_code import require_different_code
from w2vbench.settings import NamedSetting
from w2vbench.stats.comparison import Comparison
from w2vbench.stats.estimate import LOOKS, paired
from w2vbench.stats.gate import FAMILY_RISK, as_finding, is_unsettled, judge_pairs, pairs_are_judged
from w2vbench.stats.metric import Limits, Metric
from w2vbench.store.migrations import former_bisection_keys
from w2vbench.store.record import RESOURCES, TIME, Finding, Record, Saved, Verdict

_STEPS, _ANSWER = "steps", "answer.txt"  # not .json, or a report would take them for runs
# Error rate per look (Bonferroni). A commit is named only after a check of its own, so a wrong step cannot name one.
_RISK = FAMILY_RISK / len(LOOKS)
_SEEDS = 1_000_000
_MOST_LISTED = 10
_JSON = ("commits", "metric", "change", "low", "high", "answer", "skipped")


class Mark(StrEnum):
    GOOD = "good"
    BAD = "bad"
    SKIPPED = "skipped"  # it does not build or train
    CREEP = "creep"  # part of the regression came before it and part after, and neither is over the limit


class Steps(Saved):
    """What a search has settled. It is saved after each step, so that a killed search goes on."""

    setting: str  # the label of the one that regressed
    regression: Finding  # between the ends
    marks: dict[str, Mark]  # by commit, in the order of the steps; the ends come first

    def marked(self, mark: Mark) -> list[str]:
        return [commit for commit, given in self.marks.items() if given is mark]


@dataclass(frozen=True)
class BisectRule:
    """Where a regression lies, by paired rounds of a few commits. Each answer is None until it is clear."""

    metric: Metric
    whole_change: float  # between the ends of the search

    def mark(self, good: Record, middle: Record, bad: Record) -> Mark | None:
        """Place the commit between a good and a bad one. Those train beside it, so a slow spell moves all three."""
        before = self.compare(good, middle)
        after = self.compare(middle, bad)
        halfway = list(
            map(fmean, zip(self.metric.paired_values(good), self.metric.paired_values(bad), strict=True))
        )
        past_halfway = Comparison(self.metric, paired(halfway, self.metric.paired_values(middle)), _RISK)
        if past_halfway.is_worse or before.verdict is Verdict.REGRESSED:
            return Mark.BAD
        if past_halfway.is_better:
            return Mark.GOOD
        if before.is_worse and after.is_worse:
            return Mark.GOOD if after.exceeds_limit else Mark.CREEP
        return None

    def is_step(self, before: Record, after: Record) -> bool | None:
        """Tell whether the change is over the limit, or is most of the regression."""
        least = min(self.metric.limit, abs(self.whole_change) / 2)
        change = replace(self.compare(before, after), metric=replace(self.metric, limit=least))
        if change.verdict is Verdict.REGRESSED:
            return True
        return False if max(map(self.metric.loss, change.interval)) < least else None

    def knows_the_step(self, before: Record, after: Record) -> bool:
        return self.is_step(before, after) is not None

    def compare(self, before: Record, after: Record) -> Comparison:
        return Comparison(
            self.metric, paired(self.metric.paired_values(before), self.metric.paired_values(after)), _RISK
        )


class Answer(StrEnum):
    COMMIT = "commit"
    RANGE = "range"  # commits that do not build or train hide which one it is
    CREEP = "creep"
    UNDECIDED = "undecided"
    NO_REGRESSION = "no_regression"


@dataclass(frozen=True, repr=False)
class Bisected:
    """The commit to blame, or why there is none. `change`, `low` and `high` are measured across `commits`."""

    answer: Answer
    ends: Sequence[Finding]  # the regression that was traced, or else all the verdicts between the ends
    titles: Mapping[str, str] = field(default_factory=dict)  # of the commits, by full hash, oldest first
    across: Finding | None = None
    skipped: Sequence[str] = ()
    profile_words: Sequence[str] = ()  # for `w2vbench profile`, to find the function that got slower

    @property
    def commits(self) -> list[str]:
        return list(self.titles)

    @property
    def metric(self) -> str | None:
        return self.across.metric if self.across else None

    @property
    def change(self) -> float | None:
        return self.across.change if self.across else None

    @property
    def low(self) -> float | None:
        return self.across.low if self.across else None

    @property
    def high(self) -> float | None:
        return self.across.high if self.across else None

    def as_json(self) -> dict[str, Any]:
        ends = [finding.model_dump(mode="json") for finding in self.ends]
        return {name: getattr(self, name) for name in _JSON} | {"ends": ends}

    def __repr__(self) -> str:
        return "\n".join(_sentences(self, self.across) if self.across else _without_a_regression(self))


class _CommitFailedError(InputError):
    def __init__(self, commit: str, stage: Literal["build", "train"], cause: object) -> None:
        super().__init__(f"the search needs commit {short(commit)}, which does not {stage}: {cause}")
        self.commit = commit
        self.stage = stage
        self.cause = cause


class Bisection:
    def __init__(self, run: Run, plan: Plan, side: str, ends: Sequence[str], metric: str | None) -> None:
        if not (source := Source.of(side)) or source.ref:
            cause = "it ends in @REF" if source else "it names no file or folder that is here"
            raise InputError(
                f"cannot bisect {side}, because {cause}; give --side a TOML file or a source folder "
                "that is in a git repository, without @REF: mine.toml, or gensim@./checkout"
            )
        self._plan = plan
        self._source = source
        self._repository = source.repository
        self._metric = metric
        self._ends = self._good, self._bad = list(map(self._repository.commit, ends))
        self._require_order(*ends)
        self._limits = Limits.parse(plan.options.limit)
        scores = plan.applicable_scores()
        self._limits.require_known(scores)
        if metric and metric not in (known := [*RESOURCES, *filter(scores.get, scores)]):
            raise InputError(f"--metric {metric} is not measured here; choose from {', '.join(known)}")
        search = [source.path, *self._ends, metric]
        former_keys = list(former_bisection_keys(plan, search, run.machine.hardware()))
        self._work = Work("bisect", plan, [*search, plan.options.limit], _ANSWER, former_keys)
        self._run = self._work.open(run)
        self._say = self._run.progress.say

    def _require_order(self, good: str, bad: str) -> None:
        if self._good == self._bad:
            raise InputError(f"{good} and {bad} are the same commit")
        if self._repository.is_ancestor(self._bad, self._good):
            raise InputError(
                f"{bad} is older than {good}; give the good commit first, and the bad one second"
            )
        if not self._repository.is_ancestor(self._good, self._bad):
            if self._repository.is_shallow:
                raise InputError(
                    f"this clone is shallow, and has no path from {good} to {bad}; run `git fetch --unshallow`"
                )
            raise InputError(
                f"{good} is not an ancestor of {bad}; start from where they part, which `git merge-base` prints"
            )

    def search(self) -> Bisected:
        self._run = self._work.on_same_inputs(self._run, [self._end_builds.base, self._end_builds.head])
        if steps := self._run.folder.read_state(_STEPS, Steps):
            self._say(f"going on after {counted(len(steps.marks) - 2, 'step')}")
        found = steps or self._compare_ends()
        result = self._trace(found) if isinstance(found, Steps) else found
        if result.answer is not Answer.UNDECIDED:
            self._run.folder.write_text(_ANSWER, f"{result!r}\n")
        return result

    def _compare_ends(self) -> Steps | Bisected:
        """Compare them under each setting in turn, until one shows a regression."""
        pairs = self._plan.pairs(self._end_builds.base, self._end_builds.head)
        findings = []
        for _, task in pairs:
            if task.skip_reason:
                raise _CommitFailedError(self._bad, "train", task.skip_reason)
        require_different_code([str(self._source.at(commit)) for commit in self._ends], pairs[0])
        for _, task in pairs:
            is_judged = partial(pairs_are_judged, limits=self._limits, races=len(pairs), only=self._metric)
            good, bad = self._race("ends", self._ends, task.setting, is_judged)
            findings += judge_pairs(task.title, good, bad, self._limits, len(pairs), self._metric)
            if regressions := [one for one in findings if one.verdict is Verdict.REGRESSED]:
                for one in regressions:
                    self._say(f"between the ends, under {task.setting.label}: {in_one_line(one)}")
                worst = max(
                    regressions, key=lambda one: abs(one.change or 0) / self._limits.metric(one.metric).limit
                )
                if regressions[1:]:
                    self._say(f"tracing {worst.metric}; --metric chooses another")
                marks = {self._good: Mark.GOOD, self._bad: Mark.BAD}
                return Steps(setting=task.setting.label, regression=worst, marks=marks)
        return Bisected(Answer.UNDECIDED if is_unsettled(findings) else Answer.NO_REGRESSION, findings)

    def _trace(self, steps: Steps) -> Bisected:
        setting = next(one for one in self._plan.settings if one.label == steps.setting)
        rule = BisectRule(self._limits.metric(steps.regression.metric), steps.regression.change or 0)
        while True:
            self._run.folder.write_state(_STEPS, steps, Steps)
            good = steps.marked(Mark.GOOD)
            bad = steps.marked(Mark.BAD)[-1]
            if steps.marked(Mark.CREEP):
                return self._result(Answer.CREEP, steps)
            untried = [one for one in self._repository.best_splits(bad, good) if one not in steps.marks]
            if not untried:
                return self._check(steps, self._repository.commits(bad, good), setting, rule)
            title = f"[{counted(len(untried), 'commit')} left, about {counted(len(untried).bit_length(), 'step')}]"
            if not (mark := self._step(title, [good[-1], untried[0], bad], setting, rule)):
                return self._result(Answer.UNDECIDED, steps, self._repository.commits(bad, good))
            steps.marks[untried[0]] = mark

    def _step(
        self, title: str, commits: Sequence[str], setting: NamedSetting, rule: BisectRule
    ) -> Mark | None:
        title = f"{title} {self._repository.title(commit := commits[1])}"
        try:
            good, middle, bad = self._race("step", commits, setting, rule.mark)
        except _CommitFailedError as error:
            if error.commit != commit:
                raise
            log = self._run.folder.write_text(f"skipped-{short(commit)}.log", f"{error.cause}\n")
            self._say(f"{title} is skipped, since it does not {error.stage}; the cause is in {log}", "yellow")
            return Mark.SKIPPED
        mark = rule.mark(good, middle, bad)
        change = as_finding("", rule.compare(good, middle))
        word = {None: "undecided", Mark.CREEP: "halfway"}.get(mark, mark)
        self._say(
            f"{title} is {word}: {change.metric} {change_with_interval(change)} against the last good commit, "
            f"over {len(middle.rounds)} rounds"
        )
        return mark

    def _check(self, steps: Steps, suspects: list[str], setting: NamedSetting, rule: BisectRule) -> Bisected:
        """Measure the change across the suspects afresh, since the steps that led to them could have erred."""
        last_good = steps.marked(Mark.GOOD)[-1]
        last = suspects[-1]
        before = self._repository.before(suspects) or last_good
        self._say(f"checking {short(last)} against {short(before)}")
        try:
            records = self._race("check", [before, last], setting, rule.knows_the_step)
        except _CommitFailedError:  # git took it to be good without a try, as the ancestor of a good commit
            records = self._race("check", [before := last_good, last], setting, rule.knows_the_step)
        if not (is_step := rule.is_step(*records)):
            return self._result(Answer.UNDECIDED if is_step is None else Answer.CREEP, steps)
        result = self._result(Answer.RANGE if suspects[1:] else Answer.COMMIT, steps, suspects)
        result = replace(result, across=as_finding(steps.regression.benchmark, rule.compare(*records)))
        if steps.regression.metric != TIME:
            return result
        sides = [str(self._source.at(short(commit))) for commit in (before, last)]
        flags = self._plan.task(self._end_builds.head, setting).flags_for("profile")
        alike = (
            ["--same-dependencies"] if self._end_builds.pins and "--same-dependencies" not in flags else []
        )
        return replace(result, profile_words=[*sides, *alike, *flags])

    def _result(self, answer: Answer, steps: Steps, suspects: Sequence[str] = ()) -> Bisected:
        """Name these suspects, or else all the commits between the ends."""
        suspects = suspects or self._repository.commits(self._bad, [self._good])
        titles = {commit: self._repository.title(commit) for commit in suspects}
        return Bisected(answer, [steps.regression], titles, steps.regression, steps.marked(Mark.SKIPPED))

    def _race(
        self, purpose: str, commits: Sequence[str], setting: NamedSetting, is_settled: Callable[..., object]
    ) -> list[Record]:
        """Add rounds until their records settle it, or the budget is spent. A commit that fails raises."""
        names = ", ".join(map(short, commits))
        options = self._plan.options
        title = f"{purpose} of {names} under {setting.label}"
        # Each race has its own seeds, so that those that misled a step do not mislead the check of its answer too.
        seed = options.seed + crc32(title.encode()) % _SEEDS
        budget = Budget.for_pairs(options)
        entrants = [self._entrant(commit, setting, seed, title) for commit in commits]
        self._run.prepare([one.task for one in entrants])  # together, to find those with the same command
        with self._run.progress.titled(names):
            trainings = race_in_pairs(self._run, title, entrants, is_settled, budget)
        for training in trainings:
            training.delete_vectors()
        for commit, training in zip(commits, trainings, strict=True):
            if not training.record.is_valid:
                raise _CommitFailedError(commit, "train", training.explain_failure())
        return [training.record for training in trainings]

    def _entrant(self, commit: str, setting: NamedSetting, seed: int, title: str) -> Entrant:
        good, bad, pins = self._end_builds
        framework = {self._good: good, self._bad: bad}.get(commit) or self._build(commit, pins)
        task = replace(self._plan.task(framework, setting), first_seed=seed)
        if task.skip_reason:
            raise _CommitFailedError(commit, "train", task.skip_reason)
        task.check()  # what fails here is the user's input, not the commit
        with _blamed_on(commit):
            self._run.prepare([task])
        return Entrant(task, f"{short(commit)} in the {title}", f"bisect-{short(commit)}")

    @cached_property
    def _end_builds(self) -> Builds:
        good, bad = (partial(self._build, commit) for commit in self._ends)
        try:
            return on_same_dependencies(good, bad)
        except DependenciesClashError:
            self._run.warn(
                "no one set of dependencies suits both ends, so each commit gets those that it asks for"
            )
            return Builds(good(""), bad(""), "")

    def _build(self, commit: str, pins: str) -> Contestant:
        with _blamed_on(commit):
            return self._run.framework(str(self._source.at(commit)), self._plan, pins)


@contextmanager
def _blamed_on(commit: str) -> Iterator[None]:
    try:
        yield
    except WriteError:  # the commit is not to blame for that
        raise
    except InputError as error:
        raise _CommitFailedError(commit, "build", error) from None


def _without_a_regression(result: Bisected) -> Iterator[str]:
    if result.answer is Answer.NO_REGRESSION:
        yield "There is no regression between the two commits, so none is named."
    else:
        yield "No regression is shown between the two commits, so none is named. One is not ruled out."
    for finding in result.ends:
        yield f"  {finding.benchmark}: {in_one_line(finding)}"
    if any(finding.verdict is Verdict.INCONCLUSIVE for finding in result.ends):
        yield "Raise --time-budget, or name the one --metric that matters."


def _sentences(result: Bisected, across: Finding) -> Iterator[str]:
    (whole,) = result.ends
    titles = list(result.titles.values())
    commits = counted(len(titles), "commit")
    change = f"{across.metric} {change_with_interval(across)}"
    yield {
        Answer.COMMIT: f"The first bad commit is {titles[0]}: {change}.",
        Answer.RANGE: f"The first bad commit is one of {commits}, which together give {change}:",
        Answer.CREEP: f"No single step was found. The regression creeps in over {commits}: {change}.",
        Answer.UNDECIDED: f"The time ran out before a step was clear. The regression is within {commits}:",
    }[result.answer]
    if result.answer in (Answer.RANGE, Answer.UNDECIDED):
        for commit, title in list(result.titles.items())[:_MOST_LISTED]:
            yield f"  {title}, which does not build or train" if commit in result.skipped else f"  {title}"
        if titles[_MOST_LISTED:]:
            yield f"  and {len(titles) - _MOST_LISTED} more, up to {titles[-1]}"
    if across != whole:
        yield f"Between the two ends the change is {change_with_interval(whole)}."
    if result.answer is Answer.CREEP:
        yield "A lower --limit looks for smaller steps."
    elif result.answer is Answer.UNDECIDED:
        yield "The same command goes on from here; give it a larger --time-budget."
    elif _largest(across) < min(abs(whole.low or 0), abs(whole.high or 0)):
        yield "So other commits add to it. To find the next, bisect from here to the bad end."
    if result.profile_words:
        yield f"To find the function, run: {as_command(['profile', *result.profile_words])}"


def _largest(finding: Finding) -> float:
    return max(abs(finding.low or 0), abs(finding.high or 0))
