"""`bisect`: confirm a regression between two commits, and halve the commits between them until one is left."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property, partial
from statistics import fmean
from typing import Any, Literal
from zlib import crc32

from w2vbench.files.code import hash_of
from w2vbench.files.git import short
from w2vbench.files.writing import WriteError
from w2vbench.frameworks.contract import Framework
from w2vbench.frameworks.sides import Builds, DependenciesClashError, on_same_dependencies
from w2vbench.frameworks.sources import Source
from w2vbench.messages import InputError, counted
from w2vbench.options import KEYWORDS
from w2vbench.plan import Plan
from w2vbench.report.findings import change_with_interval, in_one_line
from w2vbench.run.checks import require_different_code
from w2vbench.run.race import Budget, all_until, drop_unpaired_rounds, race
from w2vbench.run.run import Run
from w2vbench.run.training import Training
from w2vbench.settings import NamedSetting
from w2vbench.stats.comparison import Comparison
from w2vbench.stats.estimate import LOOKS, paired
from w2vbench.stats.gate import FAMILY_RISK, as_finding, is_unsettled, judge_pairs
from w2vbench.stats.metric import Limits, Metric
from w2vbench.store.record import RESOURCES, TIME, Finding, Record, Saved, Verdict
from w2vbench.store.run_folder import without_secrets

_STEPS, _ANSWER = "steps", "answer.txt"  # not .json, or a report would take them for runs
# Error rate per look (Bonferroni). A commit is named only after a check of its own, so a wrong step cannot name one.
_RISK = FAMILY_RISK / len(LOOKS)
_SEEDS = 1_000_000
_MOST_LISTED = 10
_JSON = ("commits", "metric", "change", "low", "high", "answer", "skipped")
# A search finds its folder by a hash of these options, in this order. Others join them only if they are given.
_IN_EVERY_KEY = """
    same_dependencies limit whole_runs target originalc_binary jvm_heap spark_master spark_partitions spark_conf
    spark_stage output_dir platform price_per_hour group_by order_by date_format next_item keep_case encoding
    word_pairs download_word_pairs analogies analogy_limit classify classify_split tag tag_split columns rounds seed
    train_timeout holdout min_quality text_column separator tokenize plain_text edges walks walk_length frameworks
    add_framework settings corpus fname
"""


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
        before, after = self.compare(good, middle), self.compare(middle, bad)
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
        self.commit, self.stage, self.cause = commit, stage, cause


class Bisection:
    def __init__(self, run: Run, plan: Plan, side: str, ends: Sequence[str], metric: str | None) -> None:
        if not (source := Source.of(side)) or source.ref:
            cause = "it ends in @REF" if source else "it names no file or folder that is here"
            raise InputError(
                f"cannot bisect {side}, because {cause}; give --side a TOML file or a source folder "
                "that is in a git repository, without @REF: mine.toml, or gensim@./checkout"
            )
        self._plan, self._source, self._repository, self._metric = plan, source, source.repository, metric
        self._ends = self._good, self._bad = list(map(self._repository.commit, ends))
        self._require_order(*ends)
        self._limits, scores = Limits.parse(plan.options.limit), plan.applicable_scores()
        self._limits.require_known(scores)
        if metric and metric not in (known := [*RESOURCES, *filter(scores.get, scores)]):
            raise InputError(f"--metric {metric} is not measured here; choose from {', '.join(known)}")
        key = [
            source.path,
            *self._ends,
            metric,
            deciding_options(plan),
            plan.settings,
            run.machine.hardware(),
        ]
        if not run.output.has_unfinished("bisect", ascii(key), _ANSWER):  # its hash could betray a secret
            key[key.index(deciding_options(plan))] = without_secrets(deciding_options(plan))
        self._open_run = partial(run.resume_or_start, "bisect", ascii(key), _ANSWER)
        self._run = self._open_run()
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
        data, ends = self._plan.data, (self._end_builds.base, self._end_builds.head)
        texts = data.corpus(1).summary.sha256, sorted(data.evaluation.fingerprints.items())
        inputs = hash_of([texts, *(end.code_sha256() for end in ends)])
        while self._run.folder.has_other_inputs(inputs):
            self._say("the data or the trainer has changed since the search was cut off, so it starts afresh")
            self._run = self._open_run(resume=False)
        if steps := self._run.folder.read_state(_STEPS, Steps):
            self._say(f"going on after {counted(len(steps.marks) - 2, 'step')}")
        found = steps or self._compare_ends()
        result = self._trace(found) if isinstance(found, Steps) else found
        if result.answer is not Answer.UNDECIDED:
            self._run.folder.write_text(_ANSWER, f"{result!r}\n")
        return result

    def _compare_ends(self) -> Steps | Bisected:
        """Compare them under each setting in turn, until one shows a regression."""
        pairs, findings = self._plan.pairs(self._end_builds.base, self._end_builds.head), []
        require_different_code([str(self._source.at(commit)) for commit in self._ends], pairs[0])
        for _, task in pairs:
            judge = partial(judge_pairs, task.title, limits=self._limits, races=len(pairs), only=self._metric)
            ends = self._race("ends", self._ends, task.setting, partial(_if_settled, judge))
            findings += judge(*ends)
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
            good, bad = steps.marked(Mark.GOOD), steps.marked(Mark.BAD)[-1]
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
        mark, change = rule.mark(good, middle, bad), as_finding("", rule.compare(good, middle))
        word = {None: "undecided", Mark.CREEP: "halfway"}.get(mark, mark)
        self._say(
            f"{title} is {word}: {change.metric} {change_with_interval(change)} against the last good commit, "
            f"over {len(middle.rounds)} rounds"
        )
        return mark

    def _check(self, steps: Steps, suspects: list[str], setting: NamedSetting, rule: BisectRule) -> Bisected:
        """Measure the change across the suspects afresh, since the steps that led to them could have erred."""
        last_good, last = steps.marked(Mark.GOOD)[-1], suspects[-1]
        before = self._repository.before(suspects) or last_good
        self._say(f"checking {short(last)} against {short(before)}")
        try:
            records = self._race("check", [before, last], setting, rule.is_step)
        except _CommitFailedError:  # git took it to be good without a try, as the ancestor of a good commit
            records = self._race("check", [before := last_good, last], setting, rule.is_step)
        if not (is_step := rule.is_step(*records)):
            return self._result(Answer.UNDECIDED if is_step is None else Answer.CREEP, steps)
        result = self._result(Answer.RANGE if suspects[1:] else Answer.COMMIT, steps, suspects)
        result = replace(result, across=as_finding(steps.regression.benchmark, rule.compare(*records)))
        if steps.regression.metric != TIME:
            return result
        sides = [str(self._source.at(short(commit))) for commit in (before, last)]
        alike = ["--same-dependencies"] if self._end_builds.pins else []
        return replace(result, profile_words=[*sides, *alike, "--settings", setting.name])

    def _result(self, answer: Answer, steps: Steps, suspects: Sequence[str] = ()) -> Bisected:
        """Name these suspects, or else all the commits between the ends."""
        suspects = suspects or self._repository.commits(self._bad, [self._good])
        titles = {commit: self._repository.title(commit) for commit in suspects}
        return Bisected(answer, [steps.regression], titles, steps.regression, steps.marked(Mark.SKIPPED))

    def _race(
        self, purpose: str, commits: Sequence[str], setting: NamedSetting, answer: Callable[..., object]
    ) -> list[Record]:
        """Add rounds until their records give an answer, or the budget is spent. A commit that fails raises."""
        names, options = ", ".join(map(short, commits)), self._plan.options
        title = f"{purpose} of {names} under {setting.label}"
        # Each race has its own seeds, so that those that misled a step do not mislead the check of its answer too.
        seed, budget = options.seed + crc32(title.encode()) % _SEEDS, Budget.for_pairs(options)
        trainings = [self._training(commit, setting, seed, title) for commit in commits]
        self._run.prepare([one.task for one in trainings])  # together, to find those with the same command
        if drop_unpaired_rounds(trainings) >= LOOKS[-1]:  # it could get no more, so it starts afresh
            for training in trainings:
                training.record.rounds.clear()
        with self._run.progress.titled(names):
            race(trainings, all_until(lambda records: answer(*records) is not None, budget), budget)
        for training in trainings:
            training.delete_vectors()
        for commit, training in zip(commits, trainings, strict=True):
            if not training.record.is_valid:
                raise _CommitFailedError(commit, "train", training.explain_failure())
        return [training.record for training in trainings]

    def _training(self, commit: str, setting: NamedSetting, seed: int, title: str) -> Training:
        good, bad, pins = self._end_builds
        framework = {self._good: good, self._bad: bad}.get(commit) or self._build(commit, pins)
        # Without thresholds, so that a loss of quality is measured rather than skipped.
        task = replace(self._plan.task(framework, setting), given_thresholds={}, first_seed=seed)
        if task.skip_reason:
            raise _CommitFailedError(commit, "train", task.skip_reason)
        task.check()  # what fails here is the user's input, not the commit
        with _blamed_on(commit):
            self._run.prepare([task])
        return Training(self._run, task, f"{short(commit)} in the {title}", f"bisect-{short(commit)}")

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

    def _build(self, commit: str, pins: str) -> Framework:
        with _blamed_on(commit):
            return self._run.framework(str(self._source.at(commit)), self._plan, pins)


def deciding_options(plan: Plan) -> dict[str, Any]:
    """Return the options that make a search another one. A larger budget only lets the same one go on."""
    values = plan.options.model_dump()
    others = (name for name in plan.options.model_dump(exclude_defaults=True) if name in KEYWORDS["bisect"])
    return {name: values[name] for name in (*_IN_EVERY_KEY.split(), *others) if name != "time_budget"}


def _if_settled(judge: Callable[..., list[Finding]], good: Record, bad: Record) -> list[Finding] | None:
    return None if is_unsettled(findings := judge(good, bad)) else findings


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
    (whole,), titles = result.ends, list(result.titles.values())
    commits, change = counted(len(titles), "commit"), f"{across.metric} {change_with_interval(across)}"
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
        yield f"To find the function, run: w2vbench profile {shlex.join(result.profile_words)}"


def _largest(finding: Finding) -> float:
    return max(abs(finding.low or 0), abs(finding.high or 0))
