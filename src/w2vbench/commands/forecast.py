"""`forecast`: race miniatures of a corpus, and say what the whole job will take."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any

from rich.console import Console

from w2vbench.corpus.miniature import MIN_COUNT, Growth, miniature
from w2vbench.frameworks.contract import PHASES
from w2vbench.frameworks.custom import CustomFramework
from w2vbench.machine import usable_cores, usable_memory_bytes
from w2vbench.messages import InputError, Progress, counted
from w2vbench.plan.task import Task
from w2vbench.report import wording
from w2vbench.report.boards import grouped
from w2vbench.report.console import as_text, print_table, say
from w2vbench.report.drawing import UNITS, Chart, coloured, line, line_chart
from w2vbench.report.page import chart_page
from w2vbench.report.table import Cell, Column, Table
from w2vbench.run.race import Budget, everyone, race
from w2vbench.run.run import Run
from w2vbench.run.training import Training
from w2vbench.stats.choice import is_candidate
from w2vbench.stats.scaling import Interval, Scaling, Size, Trial
from w2vbench.store.record import MEMORY, TIME

_PAGE = "forecast.html"
_SHARE_TRIED, _FEWEST_TOKENS, _MOST_TOKENS = 0.03, 2_000_000, 20_000_000  # of the job's, in all its epochs
_MOST_WORDS, _MOST_OF_MEMORY = 300_000, 1 / 32  # of a miniature, and for one of its matrices
_SIZES = [10 ** (step / 20) for step in range(-40, 41)]  # that the charts cover, as multiples of the job's
_NOT_QUALITY = "Quality is not forecast: the scores are those of the trials. Compare it with `w2vbench run`."


@dataclass(frozen=True)
class Forecast:
    """One framework under one setting, with one number of workers."""

    task: Task
    tokens: int
    growth: Growth
    scaling: Scaling

    @cached_property
    def most_mib(self) -> float:
        return self.task.plan.options.max_memory or usable_memory_bytes() / 2**20

    @property
    def can_be_chosen(self) -> bool:
        """A trial may be too short to learn, but a user's own trainer must show that it does."""
        return not isinstance(self.task.framework, CustomFramework) or is_candidate(self.scaling.long.record)

    def size(self, tokens: float) -> Size:
        return _size(self.task, self.growth, tokens)

    def at(self, metric: str, tokens: float | None = None) -> Interval:
        """Forecast the time or the memory, of the job or of one of another size."""
        tokens = tokens or self.tokens
        model = self.scaling.time_s if metric == TIME else self.scaling.peak_mib
        return model(self.size(tokens), tokens / self.growth.corpus.summary.tokens)

    def fits(self, tokens: float | None = None) -> bool:
        return self.at(MEMORY, tokens).high <= self.most_mib

    @property
    def covers_its_export(self) -> bool:
        """Whether an export of the file would train on no more than was forecast."""
        return self.tokens >= self.growth.corpus.summary.tokens

    @property
    def cost(self) -> Interval | None:
        price = self.task.plan.options.price_per_hour
        return Interval(*(price * seconds / 3600 for seconds in self.at(TIME))) if price else None

    @property
    def phases_s(self) -> dict[str, float]:
        return self.scaling.phases_s(self.size(self.tokens))

    @property
    def name(self) -> str:
        return f"{self.task.framework.name} with {counted(self.task.setting.values.workers, 'worker')}"

    @property
    def verdict_on_memory(self) -> str:
        return "yes" if self.fits() else "no" if self.at(MEMORY).low > self.most_mib else "maybe not"

    def as_json(self) -> dict[str, Any]:
        record = self.scaling.long.record
        return {
            "framework": record.framework,
            "setting": _setting_of(self.task),
            "workers": record.settings.workers,
            **dict(zip(("time_s", "time_low", "time_high"), self.at(TIME), strict=True)),
            **dict(zip(("peak_mib", "peak_low", "peak_high"), self.at(MEMORY), strict=True)),
            **dict(zip(("cost", "cost_low", "cost_high"), self.cost or (), strict=False)),
            "fits": self.fits(),
            "tokens": self.tokens,
            "phases_s": self.phases_s,
            "trial_scores": {name: record.median(name) for name in record.scores},
        }


@dataclass(frozen=True, repr=False)
class Forecasts:
    rows: Sequence[Forecast]
    failures: Sequence[str]  # of trials, which leave their framework without a forecast
    chart: Path

    @property
    def by_setting(self) -> list[list[Forecast]]:
        return grouped(self.rows, lambda row: _setting_of(row.task))

    def as_json(self) -> list[dict[str, Any]]:
        return [row.as_json() for row in self.rows]

    def __repr__(self) -> str:
        return as_text(self._print)

    def _print(self, console: Console) -> None:
        for rows in self.by_setting:
            print_table(console, _table(rows))
        for text in ["", *self.failures, _NOT_QUALITY, f"The charts are in {self.chart}"]:
            say(console, text)
        for rows in self.by_setting:
            say(console, "\n" + " ".join(_sentences(rows)))
            if (chosen := _choose(rows)) and chosen.covers_its_export:
                say(console, wording.export_hint(chosen.task.export_command))


def forecast(run: Run, tasks: Sequence[Task]) -> Forecasts:
    tasks = _within_the_cores(run, tasks)
    run.progress.data_is_ready(tasks[0].corpus, [])
    outcomes = [
        one for same_setting in grouped(tasks, _setting_of) for one in _race_trials(run, same_setting)
    ]
    rows = [one for one in outcomes if isinstance(one, Forecast)]
    failures = [one for one in outcomes if isinstance(one, str)]
    if not rows:
        raise InputError("\n".join(failures))
    result = Forecasts(rows, failures, run.folder.path / _PAGE)
    sentences = [*(" ".join(_sentences(some)) for some in result.by_setting), _NOT_QUALITY]
    charts = [_chart(some, metric) for some in result.by_setting for metric in (TIME, MEMORY)]
    run.folder.write_text(_PAGE, chart_page(charts, sentences))
    return result


def _race_trials(run: Run, tasks: Sequence[Task]) -> Iterator[Forecast | str]:
    """Yield the forecast of each of one setting's tasks, or the reason why it has none."""
    plan = tasks[0].plan
    options = tasks[0].plan.options
    # The job is an export, which also trains on the questions and on what comes after --split-time.
    corpus = (plan.holding_nothing_out() if options.next_item else plan).data.corpus()
    growth = Growth(corpus, tasks[0].setting.values.min_count)
    corpus.vocabulary(growth.min_count)  # refuses one that is empty
    tokens = options.tokens or corpus.summary.tokens + sum(map(len, corpus.held_out()))
    planned = [list(_plan_trials(task, growth, tokens, run.progress.show)) for task in tasks]
    run.prepare(list(chain(*planned)), are_trials=True)
    trainings = [
        [Training(run, task, file_stem=f"forecast-{task.id}-{n}") for n, task in enumerate(some)]
        for some in planned
    ]
    everybody = list(chain(*trainings))
    rounds = options.rounds if options.has("rounds") else 1
    run.progress.say(f"{_setting_of(tasks[0])}: {counted(len(everybody) * rounds, 'trial')} on miniatures")
    with run.progress.titled("the trials"):
        race(everybody, everyone, Budget(rounds))
    for one in everybody:
        one.delete_vectors()
    for task, some in zip(tasks, trainings, strict=True):
        if failed := next((one for one in some if not one.record.is_valid), None):
            yield f"{task.id} has no forecast, since a trial failed: {failed.explain_failure()}"
        else:
            bare, long, *small = map(_measured, some)
            untried_epochs = task.setting.values.epochs - long.record.settings.epochs
            garbage_mib = task.framework.garbage_mib_per_epoch * max(0, untried_epochs)
            yield Forecast(task, tokens, growth, Scaling(bare, long, next(iter(small), None), garbage_mib))


def _within_the_cores(run: Run, tasks: Sequence[Task]) -> list[Task]:
    cores = usable_cores()
    within = [task for task in tasks if task.planned.values.workers <= cores]
    reason = f"only {counted(cores, 'core')} can be tried here"
    if not within:
        raise InputError(f"{reason}; lower --workers")
    if beyond := [str(task.planned.values.workers) for task in tasks if task not in within]:
        run.warn(f"--workers {wording.distinct(beyond)} is left out, since {reason}")
    return within


def _setting_of(task: Task) -> str:
    setting = task.setting
    return setting.changed(workers=(setting.as_named or setting.values).workers).label


def _plan_trials(task: Task, growth: Growth, tokens: int, progress: Progress) -> Iterator[Task]:
    """Plan trials for the fixed cost, the throughput and the memory for each word."""
    settings = task.setting.values
    most_words = min(_MOST_WORDS, int(_MOST_OF_MEMORY * usable_memory_bytes() / (4 * settings.size)))
    words = min(growth.words(tokens), most_words)
    rare_for_each = max(0, growth.words(tokens, least=1) / growth.words(tokens) - 1)

    def trial(words: int, work: float) -> Task:
        epochs = max(1, math.ceil(work / tokens))
        corpus = miniature(task.corpus, words, round(words * rare_for_each), round(work / epochs), progress)
        on_it = replace(task, planned=task.setting, given_corpus=corpus, given_thresholds={})
        return on_it.changed(epochs=epochs, min_count=MIN_COUNT)

    job = tokens * task.framework.counted_epochs(settings)
    warm_up = min(task.framework.warm_up_tokens, job / 3)
    yield trial(words, warm_up)
    yield trial(words, min(warm_up + min(max(_SHARE_TRIED * job, _FEWEST_TOKENS), _MOST_TOKENS), job))
    if words < growth.words(tokens) or task.plan.options.tokens:
        yield trial(max(2, words // 4), warm_up)


def _measured(training: Training) -> Trial:
    corpus = training.task.corpus
    return Trial(_size(training.task, Growth(corpus, MIN_COUNT), corpus.summary.tokens), training.record)


def _size(task: Task, growth: Growth, tokens: float) -> Size:
    settings = task.setting.values
    updates = task.framework.counted_epochs(settings) * growth.updates(tokens, settings)
    return Size(tokens, updates or 1, growth.words(tokens))


def _choose(rows: Sequence[Forecast], tokens: float | None = None) -> Forecast | None:
    """Choose the fastest that fits."""
    fitting = (one for one in rows if one.can_be_chosen and one.fits(tokens))
    return min(fitting, key=lambda one: one.at(TIME, tokens).value, default=None)


def _sentences(rows: Sequence[Forecast]) -> Iterator[str]:
    job = f"For {_setting_of(rows[0].task)} on {rows[0].tokens:,} tokens and this machine"
    smallest = min(rows, key=lambda one: one.at(MEMORY).high)
    if chosen := _choose(rows):
        time = _with_interval(chosen.at(TIME), _duration)
        memory = _with_interval(chosen.at(MEMORY), _mib)
        yield f"{job}, use {chosen.name}: {time} and {memory} MiB."
        rival = _choose([one for one in rows if one.task.framework is not chosen.task.framework])
        if rival and rival.at(TIME).low < chosen.at(TIME).high:
            yield f"The next, {rival.name}, may be as fast, at {_duration(rival.at(TIME).value)}."
        yield from _where_the_choice_changes(rows, chosen)
    elif smallest.fits():
        yield f"{job}, there is no choice: no trial shows that it learns. Test it with `w2vbench check`."
    else:
        yield f"{job}, nothing is sure to fit in {_mib(smallest.most_mib)} MiB."
        yield f"The smallest, {smallest.name}, may need {_mib(smallest.at(MEMORY).high)} MiB."
        yield "Lower --size, raise --min_count, or use a larger machine."


def _where_the_choice_changes(rows: Sequence[Forecast], chosen: Forecast) -> Iterator[str]:
    framework = chosen.task.framework
    middle = _SIZES.index(1)
    sides = (
        ("Below", "Down to a hundredth of", _SIZES[middle::-1]),
        ("Above", "Up to 100 times", _SIZES[middle:]),
    )
    for side, all_the_way, sizes in sides:
        for tokens in (size * chosen.tokens for size in sizes):
            other = _choose(rows, tokens)
            if not other or other.task.framework is not framework:
                then = (
                    f"use {other.name}" if other else f"nothing is sure to fit in {_mib(chosen.most_mib)} MiB"
                )
                why = (
                    f", since {framework.name} may not fit in memory"
                    if other and not chosen.fits(tokens)
                    else ""
                )
                yield f"{side} about {float(f'{tokens:.2g}'):,.0f} tokens, {then}{why}."
                break
        else:
            if any(one.task.framework is not framework for one in rows):
                yield f"{all_the_way} this size, {framework.name} stays the choice."


def _duration(seconds: float) -> str:
    unit, length = ("s", 1) if seconds < 600 else ("min", 60) if seconds < 3 * 3600 else ("h", 3600)
    return f"{seconds / length:,.{int(seconds < 10 * length)}f} {unit}"


def _mib(mib: float) -> str:
    return f"{mib:,.0f}"


def _with_interval(figure: Interval, write: Callable[[float], str]) -> str:
    value, low, high = map(write, figure)
    number, _, unit = low.partition(" ")
    return f"{value} ({number if high.endswith(unit) else low}–{high})"


def _table(rows: Sequence[Forecast]) -> Table:
    def ranged(
        title: str, figure: Callable[[Forecast], Interval | None], write: Callable[[float], str]
    ) -> Column[Forecast]:
        return Column(
            title, lambda row: (found := figure(row)) and Cell(_with_interval(found, write), found.value)
        )

    def phase(name: str, row: Forecast) -> float | None:
        return row.phases_s.get(name)

    def score(name: str, row: Forecast) -> float | None:
        return row.scaling.long.record.median(name)

    first = rows[0]
    columns: list[Column[Forecast]] = [
        Column("framework", lambda row: f"{row.task.framework.name} ×{row.task.setting.values.workers}"),
        ranged("time", lambda row: row.at(TIME), _duration),
        ranged("peak MiB", lambda row: row.at(MEMORY), _mib),
        Column("fits", attrgetter("verdict_on_memory")),
        ranged("cost", attrgetter("cost"), wording.money),
        *(Column(name, partial(phase, name), _duration) for name in PHASES),
        *(Column(name, partial(score, name), "{:.3f}") for name in first.scaling.long.record.scores[:3]),
    ]
    epochs = counted(first.task.setting.values.epochs, "epoch")
    words = first.growth.words(first.tokens)
    caption = f"{epochs} of {first.tokens:,} tokens, about {words:,} words; ×N is the workers; 90% intervals"
    by_time = sorted(rows, key=lambda row: row.at(TIME).value)
    return Table(f"Forecast for {_setting_of(first.task)}", by_time, columns, caption, can_split=True)


def _chart(rows: Sequence[Forecast], metric: str) -> Chart:
    """Draw each forecast against the corpus's size, and its long trial at the size that does as much work."""
    sizes = [size * rows[0].tokens for size in _SIZES]

    def curve_of(row: Forecast) -> dict[str, Any]:
        values = [row.at(metric, tokens).value for tokens in sizes]
        return line(row.name, sizes, values, mode="lines", legendgroup=row.name)

    curves = coloured([(row.task.framework.name, curve_of(row)) for row in rows])
    points = []
    for row, curve in zip(rows, curves, strict=True):
        size, record = row.scaling.long
        tokens = row.tokens * size.updates / row.size(row.tokens).updates
        look = {"mode": "markers", "marker": curve["marker"], "legendgroup": row.name, "showlegend": False}
        points.append(line(f"the trial of {row.name}", [tokens], [record.median(metric)], **look))
    title = f"{_setting_of(rows[0].task)}: {metric} against corpus size; the points are the trials"
    chart = line_chart(title, [*curves, *points], "tokens", UNITS[metric], type="log")
    chart.layout["yaxis"]["type"] = "log"
    return chart
