"""The way in, for Python, the commands and pytest alike."""

import threading
from collections import Counter
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, Self

from w2vbench import options
from w2vbench.corpus.prepared import PreparedCorpus
from w2vbench.files.finding import suite_folder
from w2vbench.frameworks.contract import Framework
from w2vbench.frameworks.custom import CustomFramework
from w2vbench.library.bisecting import Bisecting
from w2vbench.library.outcomes import Findings, Leaderboard, Result
from w2vbench.library.paired import PairedRuns
from w2vbench.library.profiled import ProfiledRuns
from w2vbench.library.racing import Races
from w2vbench.library.run import Run, Side
from w2vbench.materials import Materials
from w2vbench.messages import InputError
from w2vbench.plan import Entry, Plan, make_plan
from w2vbench.report.bisected import Bisected
from w2vbench.report.console import StatusLine, status_on_stderr
from w2vbench.report.profiles import Profiles
from w2vbench.report.tuned import Tuned
from w2vbench.runner.search import fewest_epochs
from w2vbench.runner.training import Task
from w2vbench.settings import NamedSetting, Settings
from w2vbench.store.history import History

Setting = str | NamedSetting

_SOURCES = {"corpus", "fname", "edges"}
_OF_THE_DATA = {*_SOURCES, "holdout", *options.GraphOptions.model_fields}
_OF_THE_DATA |= {*options.ReadingOptions.model_fields, *options.ScoringOptions.model_fields}
_OF_A_TRAINING = (_OF_THE_DATA, Settings, options.MeasuringOptions, options.FrameworkOptions)
# How often this process has written each vector file, so that no result's vectors are replaced under it.
_WRITTEN: Counter[Path] = Counter()


class Bench:
    """A corpus, its evaluation sets and an output folder.

    A keyword is its flag's name, and means the same: `fname`, `word_pairs`, `output_dir`, `epochs`, `rounds`…
    A method's keywords are laid over those given here. Unusable input raises `InputError`.
    """

    def __init__(
        self,
        corpus: str | None = None,
        *,
        progress: bool | StatusLine = True,
        settings_dir: Path | None = None,
        **keywords: Any,
    ) -> None:
        self._settings_dir = Path(settings_dir or suite_folder() / "benchmarks")
        self._keywords = options.known_keywords({"corpus": corpus} | keywords, options.RunOptions, Settings)
        self.plan = make_plan(self._keywords, self._settings_dir)
        for name in "fname", "edges":  # the working folder may change between calls
            if path := getattr(self.plan.options, name):
                self._keywords[name] = path.expanduser().absolute()
        status = progress if isinstance(progress, StatusLine) else status_on_stderr(progress)
        self.run = Run(self.plan.options, status)
        self.materials = Materials(self.plan, status.show)
        self._races: Races | None = None
        self._preparing = threading.Lock()  # `check` trains from several threads

    def train(self, framework: Side, setting: Setting, *, name: str = "", **keywords: Any) -> Result:
        """Train in a fresh process for each round, measure it and score it. A failure is a result too.

        It is saved under its id, or under `name`, which no other training of the run may have.
        """
        options.known_keywords(keywords, *_OF_A_TRAINING)
        with self.run.status:
            return self._train(*self._plan_one(framework, setting, keywords | {"target": None}), name)

    def race(self, frameworks: Sequence[Side], setting: Setting, **keywords: Any) -> Leaderboard:
        """Let them share each seed and take turns on the CPU. A setting with several values makes a sweep."""
        options.known_keywords(keywords, *_OF_A_TRAINING, options.PairOptions)
        if not (sides := _listed(frameworks)):
            raise InputError('a race needs frameworks, such as ["gensim", "originalc"]')
        with self.run.status:
            materials, entries = self._plan(sides, setting, keywords | {"target": None})
            tasks = {task.id: task for task in (self._task(materials, entry) for entry in entries)}
            races = Races(self.run, tasks, materials.plan.options)
            self.run.get_ready(list(tasks.values()))
            results = [races.result(name, materials.plan.options.rounds) for name in tasks]
        return Leaderboard(results, self.run.board([result.record for result in results]))

    def search(self, framework: Side, setting: Setting, *, name: str = "", **keywords: Any) -> Result:
        """Find the fewest epochs that reach `target`. Return that training, or else the last one tried."""
        options.known_keywords(keywords, *_OF_A_TRAINING, options.TargetOptions)
        tries: dict[int, Result] = {}

        def reaches(epochs: int) -> bool:
            if any(one.record.has_failed for one in tries.values()):
                return False
            # Each try starts afresh, since the learning rate's decay depends on the length of the training.
            attempt = replace(entry.changed(epochs=epochs), test=name)
            tries[epochs] = self._train(materials, attempt, name and attempt.name)
            return tries[epochs].record.reaches_target

        with self.run.status:
            materials, entry = self._plan_one(framework, setting, keywords)
            if not materials.plan.target:
                raise InputError("a search needs a target, such as target={'heldout': 0.7}")
            fewest = fewest_epochs(reaches, materials.plan.most_epochs(entry))
        *_, last = tries.values()
        return tries[fewest] if fewest and not last.record.has_failed else last

    def ab(self, base: Side, head: Side, settings: str | Sequence[str] = (), **keywords: Any) -> Findings:
        """Judge the head against the base by paired runs, made now."""
        options.known_keywords(
            keywords, *_OF_A_TRAINING, options.PairOptions, options.StrictOptions, options.SideOptions
        )
        keywords |= {"target": None, "settings": settings or self.plan.options.settings}
        run = Run(self.run.options, self.run.status)  # of its own, since pairs never enter the history
        with run.status:
            return PairedRuns(run, self._materials(keywords)).judge(base, head)

    def bisect(
        self,
        good: str,
        bad: str,
        side: str | Path,
        settings: str | Sequence[str] = (),
        *,
        metric: str | None = None,
        **keywords: Any,
    ) -> Bisected:
        """Find the commit that made the side slower, larger or worse. `time_budget` is for each comparison."""
        options.known_keywords(keywords, *_OF_A_TRAINING, options.PairOptions)
        keywords |= {"target": None, "settings": settings or self.plan.options.settings}
        with self.run.status:
            return Bisecting(self.run, self._materials(keywords), str(side), (good, bad), metric).bisect()

    def tune(
        self, frameworks: Side | Sequence[Side] = (), settings: str | Sequence[str] = (), **keywords: Any
    ) -> Tuned:
        """Search for the best main score within `time_budget`. Settings that are given stay as they are.

        The search starts from each framework (gensim) under each setting (sg-ns), and the first is the one to beat.
        """
        from w2vbench.library.tuning import Tuning

        options.known_keywords(keywords, *_OF_A_TRAINING, options.TuneOptions, {"time_budget"})
        chosen = self.plan.options
        sides = _listed(frameworks) or _named_frameworks(self.plan) or ["gensim"]
        with self.run.status:
            planned = [
                self._plan(sides, name, keywords | {"target": None})
                for name in _listed(settings) or chosen.settings or ["sg-ns"]
            ]
            starts = [entry for _, entries in planned for entry in entries]
            fixed = options.given_flags(self._keywords | keywords, Settings).keys()
            return Tuning(self.run, planned[0][0], starts, fixed, options.TuneOptions.read(keywords)).tune()

    def profile(
        self, side: Side, head: Side | None = None, *, profiler: str | None = None, **keywords: Any
    ) -> Profiles:
        """Train once under a profiler, with sg-ns or the first of `settings`. A `head` is compared with the side."""
        options.known_keywords(keywords, *_OF_A_TRAINING, options.SideOptions, {"settings"})
        settings = options.ChoiceOptions.read(self._keywords | keywords).settings[:1] or ["sg-ns"]
        run = Run(self.run.options, self.run.status)  # of its own, since a profiled time is no result
        with run.status:
            materials = self._materials(keywords | {"target": None, "settings": settings})
            return ProfiledRuns(run, materials, profiler).profile([side] if head is None else [side, head])

    def save(self) -> Path:
        """Add the trainings since the last save to the history, where `w2vbench report` and the gate find them."""
        from pytest_benchmark.utils import get_commit_info

        if not self.run.records():
            raise InputError("there is nothing to save; train first")
        result = self.run.result(get_commit_info(), interrupted=False)
        path = History(self.run.output.history).add(result, result.platform)
        self.run = Run(self.run.options, self.run.status)
        return path

    def prepare_corpus(self, share: float = 1) -> PreparedCorpus:
        """The text as every framework gets it, or the first part of that text. It is made once, and cached."""
        return self.materials.part_of_corpus(share)

    def within(self, run: Run, races: Races | None = None) -> Self:
        """The same bench, with its trainings going into another run, and into its races if they are entered there."""
        other = copy(self)
        other.run, other._races = run, races
        return other

    def __repr__(self) -> str:
        return f"<Bench on {self.plan.corpus.name}, writing to {self.run.output.root}>"

    def _materials(self, keywords: dict[str, Any]) -> Materials:
        """Under the plan of one call, whose `corpus` may be a prepared one."""
        prepared = keywords.pop("corpus") if isinstance(keywords.get("corpus"), PreparedCorpus) else None
        if keywords.keys() & _SOURCES:  # each replaces the others
            keywords = dict.fromkeys(_SOURCES) | keywords
        plan = make_plan(self._keywords | keywords, self._settings_dir)
        has_own_data = _OF_THE_DATA.intersection(keywords)
        materials = Materials(plan, self.run.status.show) if has_own_data else self.materials
        with self._preparing:
            return materials.under(plan, prepared)

    def _plan(
        self, sides: Sequence[Side], setting: Setting, keywords: dict[str, Any]
    ) -> tuple[Materials, list[Entry]]:
        names = [] if isinstance(setting, NamedSetting) else [setting]
        materials = self._materials(keywords | {"settings": names})
        plan, share = materials.plan, getattr(keywords.get("corpus"), "share", 1)
        settings = plan.settings
        if isinstance(setting, NamedSetting):
            settings = [setting.changed(**options.given_flags(keywords, Settings))]
        frameworks = _told_apart([self.run.framework(side, plan) for side in sides])
        entries = [
            Entry(one, each, plan.corpus.name, corpus_share=share) for each in settings for one in frameworks
        ]
        if reason := next(filter(None, (entry.skip_reason for entry in entries)), None):
            raise InputError(f"nothing to train: {reason}")
        return materials, entries

    def _plan_one(self, side: Side, setting: Setting, keywords: dict[str, Any]) -> tuple[Materials, Entry]:
        materials, entries = self._plan([side], setting, keywords)
        if len(entries) > 1:
            raise InputError(f"these values make {len(entries)} trainings; give one of each setting")
        return materials, entries[0]

    def _task(self, materials: Materials, entry: Entry) -> Task:
        task = materials.task(entry)
        _WRITTEN.update([first_choice := self.run.output.vectors(task.id)])
        return replace(task, id=f"{task.id}-{repeat}") if (repeat := _WRITTEN[first_choice]) > 1 else task

    def _train(self, materials: Materials, entry: Entry, name: str) -> Result:
        rounds = materials.plan.options.rounds
        with self._preparing:
            task = self._task(materials, entry)
            self.run.get_ready([task])
        if self._races and self._races.has(name, task):
            return self._races.result(name, rounds)
        return self.run.train(name or task.id, task, rounds)


def _named_frameworks(plan: Plan) -> list[Framework]:
    return [
        one
        for one in plan.frameworks
        if one.name in plan.options.frameworks or isinstance(one, CustomFramework)
    ]


def _listed(some: Any) -> list[Any]:
    return [some] if isinstance(some, Side) else list(some)


def _told_apart(frameworks: Sequence[Framework]) -> list[Framework]:
    """A second build of one framework becomes `gensim-2`."""
    named: dict[str, Framework] = {}
    for framework in frameworks:
        if (name := framework.name) in named:
            framework = copy(framework)
            framework.name = next(free for number in count(2) if (free := f"{name}-{number}") not in named)
        named[framework.name] = framework
    return list(named.values())
