"""`Bench.bisect`: confirm a regression between two commits, and halve the commits between them until one is left."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from w2vbench.files.git import short
from w2vbench.files.writing import atomic_write
from w2vbench.frameworks.sources import Source
from w2vbench.gate.blame import Blame
from w2vbench.gate.pairs import Rules, is_unsettled, judge_pairs
from w2vbench.library.commit_races import CommitFailedError, CommitRaces
from w2vbench.library.run import Run
from w2vbench.materials import Materials
from w2vbench.messages import InputError, counted
from w2vbench.report.bisected import Answer, Bisected
from w2vbench.report.findings import change_with_interval, in_one_line
from w2vbench.settings import NamedSetting
from w2vbench.store.bisection import Bisection, Mark
from w2vbench.store.record import COSTS, TIME, Finding, Record, Verdict
from w2vbench.store.run_folder import RunFolder

_STEPS, _ANSWER = "steps", "answer.txt"  # not .json, or a report would take them for runs


class Bisecting:
    def __init__(
        self, run: Run, materials: Materials, side: str, ends: Sequence[str], metric: str | None
    ) -> None:
        source, plan = Source.of(side), materials.plan
        if not source or source.ref:
            cause = "it ends in @REF" if source else "it names no file or folder that is here"
            raise InputError(
                f"cannot bisect {side}, because {cause}; give --side a TOML file or a source folder "
                "that is in a git repository, without @REF: mine.toml, or gensim@./checkout"
            )
        self._source, self._repository, self._metric = source, source.repository, metric
        self._good, self._bad = map(self._repository.commit, ends)
        self._require_order(*ends)
        self._rules, self._settings = Rules.of(plan.options), plan.settings
        scores = materials.scorer(plan.entries[0]).applicable
        self._rules.limits.require_known(scores)
        if metric and metric not in (known := [*COSTS, *filter(scores.get, scores)]):
            raise InputError(f"--metric {metric} is not measured here; choose from {', '.join(known)}")
        options = plan.options.model_dump(exclude={"time_budget", "fail_on_inconclusive"})
        search = [source.path, self._good, self._bad, metric, options, plan.settings, run.machine.hardware()]
        self._run = Run(run.options, run.status, RunFolder.of_search(run.output, "bisect", search, _ANSWER))
        self._races = CommitRaces(self._run, materials, source, self._good, self._bad)

    def _require_order(self, good: str, bad: str) -> None:
        if self._good == self._bad:
            raise InputError(f"{good} and {bad} are the same commit")
        if self._repository.is_ancestor(self._bad, self._good):
            raise InputError(
                f"{bad} is older than {good}; give the good commit first, and the bad one second"
            )
        if not self._repository.is_ancestor(self._good, self._bad):
            raise InputError(
                f"{good} is not an ancestor of {bad}; start from where they part, which `git merge-base` prints"
            )

    def bisect(self) -> Bisected:
        folder = self._run.folder.path
        if state := Bisection.read(folder / _STEPS):
            self._run.status.say(f"going on after {counted(len(state.marks) - 2, 'step')}")
        found = state or self._compare_ends()
        result = self._trace(found) if isinstance(found, Bisection) else found
        if result.answer is not Answer.UNDECIDED:
            with atomic_write(folder / _ANSWER) as file:
                file.write(f"{result!r}\n".encode(errors="backslashreplace"))
        return result

    def _compare_ends(self) -> Bisection | Bisected:
        """Under each setting in turn, until one shows a regression."""
        settings, findings = self._races.suitable(self._settings), []
        rules = replace(self._rules, comparisons=len(settings), only_metric=self._metric)

        def judged(records: Sequence[Record]) -> list[Finding]:
            return judge_pairs(records[0], records[1], rules)

        for setting in settings:
            ends = self._good, self._bad
            findings += judged(
                self._races.race(ends, setting, lambda records: not is_unsettled(judged(records)))
            )
            regressions = [one for one in findings if one.verdict is Verdict.REGRESSED]
            for one in regressions:
                self._run.status.say(f"between the ends, under {setting.label}: {in_one_line(one)}")
            if regressions:
                worst = max(
                    regressions, key=lambda one: abs(one.change or 0) / self._rules.limits.of(one.metric)
                )
                if regressions[1:]:
                    self._run.status.say(f"tracing {worst.metric}; --metric chooses another")
                marks = {self._good: Mark.GOOD, self._bad: Mark.BAD}
                return Bisection(setting=setting.label, regression=worst, marks=marks)
        is_unsure = any(one.verdict is Verdict.INCONCLUSIVE for one in findings)
        return Bisected(Answer.UNDECIDED if is_unsure else Answer.NO_REGRESSION, findings)

    def _trace(self, state: Bisection) -> Bisected:
        setting = next(one for one in self._settings if one.label == state.setting)
        blame = Blame(state.regression, self._rules.limits.of(state.regression.metric))
        while True:
            state.write(self._run.folder.path / _STEPS)
            good, bad = state.marked(Mark.GOOD), state.marked(Mark.BAD)[-1]
            if state.marked(Mark.CREEP):
                return self._result(Answer.CREEP, state)
            untried = [one for one in self._repository.best_splits(bad, good) if one not in state.marks]
            if not untried:
                return self._check(state, self._repository.commits(bad, good), setting, blame)
            title = f"[{counted(len(untried), 'commit')} left, about {counted(len(untried).bit_length(), 'step')}]"
            if not (mark := self._step(title, [good[-1], untried[0], bad], setting, blame)):
                return self._result(Answer.UNDECIDED, state, self._repository.commits(bad, good))
            state.marks[untried[0]] = mark

    def _step(self, title: str, commits: Sequence[str], setting: NamedSetting, blame: Blame) -> Mark | None:
        say, commit = self._run.status.say, commits[1]
        title = f"{title} {self._repository.title(commit)}"
        try:
            good, middle, bad = self._race(commits, setting, blame.mark)
        except CommitFailedError as error:
            if error.commit != commit:
                raise
            with atomic_write(log := self._run.folder.path / f"skipped-{short(commit)}.log") as file:
                file.write(f"{error.cause}\n".encode(errors="backslashreplace"))
            say(f"{title} is skipped, since it does not {error.stage}; the cause is in {log}", "yellow")
            return Mark.SKIPPED
        mark, change = blame.mark(good, middle, bad), blame.across(good, middle)
        word = {None: "undecided", Mark.CREEP: "halfway"}.get(mark, mark)
        say(
            f"{title} is {word}: {change.metric} {change_with_interval(change)} against the last good commit, "
            f"over {len(middle.rounds)} rounds"
        )
        return mark

    def _check(self, state: Bisection, suspects: list[str], setting: NamedSetting, blame: Blame) -> Bisected:
        """Measure the change across the suspects afresh, since the steps that led to them could have erred."""
        before, last = self._repository.before(suspects) or state.marked(Mark.GOOD)[-1], suspects[-1]
        self._run.status.say(f"checking {short(last)} against {short(before)}")
        try:
            records = self._race([before, last], setting, blame.is_step)
        except CommitFailedError:  # git took it to be good without a try, as the ancestor of a good commit
            records = self._race([before := state.marked(Mark.GOOD)[-1], last], setting, blame.is_step)
        match blame.is_step(*records):
            case None:
                return self._result(Answer.UNDECIDED, state)
            case False:
                return self._result(Answer.CREEP, state)
        result = self._result(Answer.RANGE if suspects[1:] else Answer.COMMIT, state, suspects)
        result = replace(result, across=blame.across(*records))
        if state.regression.metric != TIME:
            return result
        sides = [str(self._source.at(short(commit))) for commit in (before, last)]
        alike = ["--same-dependencies"] * self._races.share_dependencies
        return replace(result, profile_words=[*sides, *alike, "--settings", setting.name])

    def _race(
        self, commits: Sequence[str], setting: NamedSetting, ask: Callable[..., object]
    ) -> list[Record]:
        return self._races.race(commits, setting, lambda records: ask(*records) is not None)

    def _result(self, answer: Answer, state: Bisection, suspects: Sequence[str] = ()) -> Bisected:
        """Without suspects, all the commits between the ends are."""
        suspects = suspects or self._repository.commits(self._bad, [self._good])
        titles = {commit: self._repository.title(commit) for commit in suspects}
        return Bisected(answer, [state.regression], titles, state.regression, state.marked(Mark.SKIPPED))
