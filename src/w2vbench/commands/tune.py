"""`tune`: search the settings on one half of the questions, and test the winner on the other."""

import math
import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from w2vbench.commands.search_space import RANDOM_TRIALS, SearchSpace, Trial
from w2vbench.commands.train import Result, train
from w2vbench.files.code import hash_of
from w2vbench.flags import to_flags
from w2vbench.frameworks.custom import CustomFramework
from w2vbench.messages import InputError, Note, counted
from w2vbench.options import Options
from w2vbench.plan import Task
from w2vbench.quality.next_item import BY_SUCCESSORS
from w2vbench.report import wording
from w2vbench.report.drawing import Trace, coloured, frontier_line, line, line_chart, text
from w2vbench.report.page import chart_page
from w2vbench.report.progress import time_and_memory, training_name
from w2vbench.run.race import Budget, everyone, race
from w2vbench.run.run import Run
from w2vbench.run.training import Training, blank_record
from w2vbench.settings import Settings
from w2vbench.stats.comparison import Comparison
from w2vbench.stats.estimate import in_a_race
from w2vbench.stats.metric import Limits, Metric, main_score
from w2vbench.store.record import MEMORY, TIME, TRAINING_TIME, Record, Status

VALIDATION, TEST = 0, 1  # the halves of the questions
_TRIALS, _CHART = "trials", "chart.html"  # not .json, or a report would take them for runs
_TRIALS_AIMED_AT = 30  # at the least; it sets how long one may take
_SHORTEST_SHARE = 0.3  # of the default's time; with less left, no trial could compete
_OVERRUN = 2  # a trial's time is only predicted
_RISK = 0.025  # at each end of a gain's interval
_LATER_FIELDS = ("code_sha256", "commit", "confirming_rounds", "runtime", "scoring_flags")
_NOT_IN_A_KEY: dict[str, Any] = dict.fromkeys(_LATER_FIELDS, True) | {"scoring": {"top_k"}}
_TUNED = ("epochs", "window", "negative", "alpha", "sample", "ns_exponent")
_JSON = ("framework", "settings", "score", "default", "best", "low", "high", "is_gain", "floors", "flags")


@dataclass(frozen=True, repr=False)
class Tuned:
    """What to use. `default` and `best` are means on the test half, and `low` and `high` the gain's 95% interval."""

    score: str
    default: float
    best: float
    low: float
    high: float
    floors: Mapping[str, float]  # what the test half scores without training, by the way that it is done
    flags: str  # for `w2vbench run`
    vectors: Path
    chart: Path
    trials: Sequence[Trial]
    records: tuple[Record, Record]  # of the default and of the winner
    options: Options
    unbeaten_floor: tuple[str, float] | None  # that the best trial, with this score, does not beat
    shortage: Note | None  # the budget was too small for a search
    export_command: str  # for the winner if it is a gain or is needed, and else for the default

    @property
    def framework(self) -> str:
        return self.records[1].framework

    @property
    def settings(self) -> dict[str, Any]:
        return self.records[1].settings.model_dump(exclude_none=True)

    @property
    def is_gain(self) -> bool:
        return self.low > 0

    def as_json(self) -> dict[str, Any]:
        paths = {"vectors": str(self.vectors), "chart": str(self.chart)}
        return {name: getattr(self, name) for name in _JSON} | paths | {"trials": len(self.trials)}

    def __repr__(self) -> str:
        files = f"Its vectors are in {self.vectors}", f"The chart of the trials is {self.chart}"
        return "\n".join([*_sentences(self), *files, wording.export_hint(self.export_command)])


class Tuning:
    def __init__(self, run: Run, starts: Sequence[Task]) -> None:
        """Prepare a search from these tasks. The first is the default, which the winner must beat."""
        plan = starts[0].plan
        self._starts, self._options, fixed = starts, plan.options, sorted(plan.given_settings)
        for start in starts:
            start.check()
        self._space = SearchSpace(starts, fixed, starts[0].corpus.summary.counts, plan.options.seed)
        if not (self._space.varies or starts[1:]):
            raise InputError(
                "there is nothing to search: each setting that tune varies is given, or is ignored by the framework"
            )
        self._metric = _main_score_of_both_halves(starts)
        key = search_key(starts, run.machine.hardware(), as_first_saved=True)
        if not run.output.has_unfinished("tune", key, _CHART):  # a hash of that text could betray a secret
            key = search_key(starts, run.machine.hardware())
        for resume in (True, False):
            self._run = run.resume_or_start("tune", key, _CHART, resume)
            self._run.prepare(starts)
            if not self._run.folder.has_other_inputs(hash_of(one.framework.code_sha256() for one in starts)):
                break
            run.progress.say("a trainer's code has changed since the search was cut off, so it starts afresh")
        self._trials = self._run.folder.read_state(_TRIALS, list[Trial]) or []
        self._began = self._run.clock.now() - self._spent_s

    def tune(self) -> Tuned:
        self._search()
        default: Result | None = None
        while best := self._best:
            default = default or self._test("default", self._starts[0])
            if self._score(default.record) is None:
                raise InputError(
                    f"the default fails with a new seed: {default.explanation or 'it has no score'}"
                )
            task = self._starts[best.start].changed(**best.settings.model_dump())
            winner = default if task.id == self._starts[0].id else self._test("winner", task)
            if self._score(winner.record) is not None:
                return self._outcome(default, winner)
            best.fault = "failed with a new seed"
            self._run.folder.write_state(_TRIALS, self._trials, list[Trial])
        raise InputError(
            f"none of the {len(self._trials)} trials can be used (the last: {self._trials[-1].fault}); "
            "loosen the limit that they miss, or raise --time-budget to go on"
        )

    def _search(self) -> None:
        run, trials = self._run, self._trials
        if self._metric.name == "heldout":
            run.warn(wording.HELDOUT_RANKS_POORLY)
        if trials:
            run.progress.say(f"going on after {len(trials)} trials, which took {self._spent_s:.0f} s")
        else:
            self._try(0, {}, self._starts[0])
        self._say_if_over_budget()
        while len(trials) < len(self._starts):
            self._try(len(trials), {}, self._starts[len(trials)])
        while self._space.varies and (longest_s := longest_next_trial(trials, self._options)):
            start, drawn, task = self._space.next_trial(trials, longest_s)
            timeout_s = min(
                filter(None, [_OVERRUN * longest_s, task.timeout_s, self._options.max_train_time])
            )
            self._try(start, drawn, replace(task, timeout_s=timeout_s))
        if self._shortage:
            run.warn(self._shortage)

    def _say_if_over_budget(self) -> None:
        """Say how long the least useful work takes: a trial of each start, and the test of the default and a winner."""
        options, trials = self._options, self._trials
        untried = max(0, len(self._starts) - len(trials))
        left = untried + options.rounds * (2 if untried or self._best is not trials[0] else 1)
        if (least_s := self._spent_s + left * trials[0].spent_s) > options.time_budget:
            self._run.warn(
                f"--time-budget {options.time_budget:g} is too small: an answer needs "
                f"{counted(left, 'more training')}, so this will take about {math.ceil(least_s)} s in all; "
                "for less, lower --rounds or --epochs"
            )

    @property
    def _shortage(self) -> Note | None:
        if not self._space.varies or len(self._trials) > RANDOM_TRIALS:
            return None
        enough_s = (_TRIALS_AIMED_AT + 2 * self._options.rounds) * self._trials[0].spent_s
        return Note(
            f"the budget allowed only {counted(len(self._trials), 'trial')}, too few to learn from",
            f"--time-budget {enough_s:.0f} would allow a search",
        )

    @property
    def _spent_s(self) -> float:
        return sum(one.spent_s for one in self._trials)

    @property
    def _best(self) -> Trial | None:
        return _best_of(self._trials)

    def _score(self, record: Record) -> float | None:
        """Return the mean of the main score over its rounds, if all of them have one."""
        has_all = all(0 < len(record.figures(name)) == len(record.rounds) for name in self._metric.sets)
        return fmean(self._metric.figures(record)) if has_all else None

    def _try(self, start: int, drawn: dict[str, float], task: Task) -> None:
        run, number = self._run, len(self._trials) + 1
        # A low score is an answer here, so only the user's own thresholds apply.
        task = replace(task, half=VALIDATION, given_thresholds=task.plan.minimums)
        training = Training(run, task, f"trial {number} {task.id}", f"{run.folder.path.name}-trial{number}")
        title = f"trial {number}, after {self._spent_s:.0f} of {self._options.time_budget:.0f} s"
        with run.progress.titled(title):
            race([training], everyone, Budget(rounds=1))
        training.delete_vectors()
        if (score := self._score(record := training.record)) is None and number == 1:
            raise InputError(
                f"the default fails, so nothing can be compared with it: {training.explain_failure()}"
            )
        trial = Trial(
            start=start,
            drawn=drawn,
            settings=record.settings,
            score=score,
            time_s=task.timeout_s if record.status is Status.TIMED_OUT else record.median(TIME),
            training_s=record.median(TRAINING_TIME),
            peak_mib=record.median(MEMORY),
            spent_s=run.clock.now() - self._began - self._spent_s,
            fault=self._why_it_cannot_win(record),
        )
        self._trials.append(trial)
        run.folder.write_state(_TRIALS, self._trials, list[Trial])
        figures = None if score is None else f"{self._metric.name} {score:.3f} in {trial.time_s:.1f} s"
        outcome = ", ".join(
            filter(None, [figures, trial.fault, "the best so far" if trial is self._best else None])
        )
        run.progress.say(
            f"[{title}] {task.framework.name} {task.setting.name}, {_values(trial.settings)}: {outcome}"
        )

    def _why_it_cannot_win(self, record: Record) -> str | None:
        if not record.is_valid:
            return record.status.replace("_", " ")
        if self._score(record) is None:
            return "no score"
        return next((f"over {flag}" for flag in exceeded_limits(record, self._options)), None)

    def _test(self, role: str, task: Task) -> Result:
        """Train on the half and the seeds that the search never saw, since the best of many trials is partly luck."""
        run, seeds = self._run, counted(self._options.rounds, "new seed")
        run.progress.say(f"testing the {role} on the other half of the questions, with {seeds}")
        task = replace(task, half=TEST, given_thresholds={}, first_seed=task.first_seed + 1)
        result = train(run, task, f"{role} {task.id}", file_stem=f"{run.folder.path.name}-{role}")
        if not result.ok:
            result.record.rounds.clear()
        return result

    def _floors(self, record: Record) -> Mapping[str, float]:
        name = self._metric.name
        return (
            {"random vectors": record.floors[name]}
            if name in record.floors
            else record.counting_floors.get(name, {})
        )

    def _unbeaten_floor(self, record: Record) -> tuple[str, float] | None:
        """Find a way to score as well while knowing nothing of what belongs together."""
        floors, score = self._floors(record), self._score(record) or 0
        return next(((way, score) for way in floors if way != BY_SUCCESSORS and floors[way] >= score), None)

    def _outcome(self, default: Result, tested: Result) -> Tuned:
        floor = None if tested is default or self._trials[0].fault else self._unbeaten_floor(tested.record)
        winner, low, high = default if floor else tested, 0.0, 0.0
        if winner is not default:
            low, high = Comparison(
                self._metric, in_a_race(self._metric, default.record, winner.record), _RISK
            ).interval
        for loser in (one for one in (default, tested) if one is not winner and one.vectors):
            Path(str(loser.vectors)).unlink(missing_ok=True)
        assert winner.vectors
        is_better = low > 0 or exceeded_limits(default.record, self._options)
        tuned = Tuned(
            score=self._metric.name,
            default=self._score(default.record) or 0,
            best=self._score(winner.record) or 0,
            low=low,
            high=high,
            floors=self._floors(winner.record),
            flags=self._flags(winner.record),
            vectors=winner.vectors,
            chart=self._run.folder.path / _CHART,
            trials=self._trials,
            records=(default.record, winner.record),
            options=self._options,
            unbeaten_floor=floor,
            shortage=self._shortage,
            export_command=self._task_of((winner if is_better else default).record).export_command,
        )
        self._run.folder.write_text(_CHART, _chart_page(tuned, [one.framework.name for one in self._starts]))
        return tuned

    def _task_of(self, record: Record) -> Task:
        own = (
            one
            for one in self._starts
            if (one.framework.name, one.setting.name) == (record.framework, record.named_setting)
        )
        return next(own).changed(**record.settings.model_dump())

    def _flags(self, record: Record) -> str:
        framework = self._task_of(record).framework
        file = os.path.relpath(framework.path) if isinstance(framework, CustomFramework) else None
        values = {
            "add_framework": file,
            "frameworks": framework.name,
            **record.settings.stated,
            "workers": None,
        }
        return shlex.join(to_flags(values))


def search_key(starts: Sequence[Task], hardware: Mapping[str, object], as_first_saved: bool = False) -> str:
    """Spell all that makes a search another one. A killed search finds its folder by a hash of this very text."""
    plan, options = starts[0].plan, starts[0].plan.options
    work = []
    for task in starts:
        record = blank_record("", task)
        if as_first_saved:
            record.command = task.framework.command(task.job()).argv_as_first_saved
        work.append(record.model_dump_json(exclude=_NOT_IN_A_KEY))
    limits = f"TuneOptions(max_train_time={options.max_train_time}, max_memory={options.max_memory})"
    return f"[{work!a}, {sorted(plan.given_settings)}, {limits}, {options.seed}, {hardware!a}]"


def longest_next_trial(trials: Sequence[Trial], options: Options) -> float | None:
    """Return how long the next trial may take, or None if the rest of the budget is needed for the test."""
    budget_s, rounds, default = options.time_budget, options.rounds, trials[0]
    scoring_s = default.spent_s - (default.time_s or 0)
    left_s = budget_s - sum(one.spent_s for one in trials) - rounds * default.spent_s - scoring_s
    usual_s = options.max_train_time or max(default.time_s or 0, budget_s / _TRIALS_AIMED_AT)
    beside_the_best = left_s - rounds * (_best_of(trials) or default).spent_s
    as_the_winner = (left_s - rounds * scoring_s) / (1 + rounds)
    longest_s = min(usual_s, beside_the_best, as_the_winner)
    return longest_s if longest_s >= _SHORTEST_SHARE * min(usual_s, default.time_s or 0) else None


def exceeded_limits(record: Record, options: Options) -> list[str]:
    limits = {
        "--max-train-time": (options.max_train_time, TIME),
        "--max-memory": (options.max_memory, MEMORY),
    }
    return [flag for flag, (most, metric) in limits.items() if most and (record.median(metric) or 0) > most]


def _best_of(trials: Sequence[Trial]) -> Trial | None:
    return max((one for one in trials if not one.fault), key=lambda one: one.score or 0, default=None)


def _main_score_of_both_halves(starts: Sequence[Task]) -> Metric:
    first, *others = (replace(task, half=half).scorer for task in starts for half in (VALIDATION, TEST))
    scores = [name for name in first.applicable if all(one.applicable[name] for one in (first, *others))]
    if metric := main_score(scores, first.evaluation.added_sets, first.evaluation.probes, Limits()):
        return metric
    raise InputError(
        f"{starts[0].corpus.name} has too few questions to choose on one half and test on the other; "
        "add --next-item, a set of your own, or more text"
    )


def _sentences(tuned: Tuned) -> Iterator[str]:
    default, best = tuned.records
    before = f"{tuned.default:.3f} for {training_name(default)}"
    interval = Metric.named(tuned.score).format_interval(tuned.low, tuned.high)
    gain = f"{tuned.best - tuned.default:+.3f} (95% interval {interval})"
    if tuned.unbeaten_floor:
        way, score = tuned.unbeaten_floor
        yield (
            f"No gain: the best trial's {tuned.score} of {score:.3f} does not beat {way}, "
            f"so the default ({tuned.default:.3f}) stays."
        )
    elif default is best:
        yield f"No gain: no trial beat the default, whose {tuned.score} is {tuned.default:.3f}."
    elif tuned.is_gain:
        yield f"The winner's {tuned.score} is {tuned.best:.3f}, against {before}: a gain of {gain}."
    else:
        yield f"No gain is shown: the winner's {tuned.score} is {tuned.best:.3f}, against {before}, a change of {gain}."
    yield (
        f"The search had {counted(len(tuned.trials), 'trial')}, on one half of the questions. These figures "
        f"are from the other half, over {counted(len(best.rounds), 'new seed')}."
    )
    if tuned.floors:
        yield f"The {wording.floors(tuned.score, tuned.floors)}."
        if (note := wording.against_counting(tuned.score, tuned.best, tuned.floors, "the vectors")).is_severe:
            yield f"Note: {note}."
    if default is best:
        yield f"The default trains in {_costs(default)}."
    else:
        yield f"The winner trains in {_costs(best)}, and the default in {_costs(default)}."
    yield from (
        f"Note: with the new seeds, the winner is over {flag}."
        for flag in exceeded_limits(best, tuned.options)
    )
    if tuned.shortage:
        yield f"Better settings may well exist: {tuned.shortage}."
    if tuned.shortage and default is best:
        return
    if tuned.is_gain or default is best or exceeded_limits(default, tuned.options):
        yield f"Use: {tuned.flags}"
    else:
        yield f"Keep the default. The winner's flags were: {tuned.flags}"


def _costs(record: Record) -> str:
    return " and ".join(time_and_memory(record))


def _values(settings: Settings) -> str:
    return ", ".join(f"{name} {getattr(settings, name):g}" for name in _TUNED)


def _chart_page(tuned: Tuned, frameworks: Sequence[str]) -> str:
    """Draw each trial's score against its time. `frameworks` has that of each start."""

    def points(name: str, trials: Sequence[Trial], **more: object) -> Trace:
        labels = [text(", ".join(filter(None, [_values(one.settings), one.fault]))) for one in trials]
        times, scores = [one.time_s for one in trials], [one.score for one in trials]
        return line(name, times, scores, mode="markers", hovertext=labels, **more)

    scored = [one for one in tuned.trials if one.score is not None]
    usable = [one for one in scored if not one.fault]
    traces = [
        frontier_line("the best within that time", [(one.time_s or 0, one.score or 0) for one in usable])
    ]
    by_framework = {name: [one for one in usable if frameworks[one.start] == name] for name in frameworks}
    traces += coloured([(name, points(name, trials)) for name, trials in by_framework.items()])
    best = [max(usable, key=lambda one: one.score or 0)]
    for name, trials, symbol, size in (
        ("over a limit", [one for one in scored if one.fault], "x-thin-open", 8),
        ("the default", tuned.trials[:1], "square-open", 16),
        ("the best trial" if tuned.unbeaten_floor else "the winner", best, "circle-open", 18),
    ):
        if trials:
            traces.append(points(name, trials, marker={"symbol": symbol, "size": size, "color": "#888"}))
    axes = "seconds to train", f"{tuned.score} on the validation half"
    return chart_page(
        [line_chart("Quality against time", traces, *axes, rangemode="tozero")], _sentences(tuned)
    )
