"""The way in, for Python, the command line and pytest alike."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console

from w2vbench.commands import target
from w2vbench.commands.ab import Findings, PairedRuns
from w2vbench.commands.benchmark import Benchmark
from w2vbench.commands.benchmark.gating import GateFlags
from w2vbench.commands.benchmark.result import RunResult
from w2vbench.commands.benchmark.resuming import SIDES, choose_folder, deciding_flags, gate_keywords
from w2vbench.commands.benchmark.saving import save_run
from w2vbench.commands.bisect import Bisected, Bisection
from w2vbench.commands.diff import diff
from w2vbench.commands.diff.result import Difference
from w2vbench.commands.evaluate import Scores, evaluate
from w2vbench.commands.export import export
from w2vbench.commands.export.result import Exported
from w2vbench.commands.forecast import Forecasts, forecast
from w2vbench.commands.leaderboard import Leaderboard, leaderboard
from w2vbench.commands.profile import Profiles, profile
from w2vbench.commands.train import Result, train
from w2vbench.corpus.prepared import PreparedCorpus
from w2vbench.frameworks.contract import WITH_OUTPUT, AdapterOptions, Contestant
from w2vbench.frameworks.custom import CustomFramework
from w2vbench.frameworks.registry import BY_NAME, fastest_to_tune, told_apart
from w2vbench.frameworks.sides import Side
from w2vbench.messages import InputError
from w2vbench.options import KEYWORDS, SOURCES, given, require_known
from w2vbench.plan import Plan
from w2vbench.plan.task import Task, nothing_to_train, only_task
from w2vbench.report.console import status_on_stderr
from w2vbench.report.progress import RunProgress
from w2vbench.run.run import Run
from w2vbench.settings import EXECUTION_SETTINGS, NamedSetting, Settings
from w2vbench.store.history import History

if TYPE_CHECKING:
    from w2vbench.commands.tune.result import Tuned

Setting = str | NamedSetting
Names = str | Sequence[str]


class Bench:
    """A corpus, its evaluation sets and an output folder.

    A keyword is its flag's name, and means the same: `fname`, `word_pairs`, `output_dir`, `epochs`, `rounds`…
    A method's keywords are laid over those given here. Unusable input raises `InputError`.
    """

    def __init__(
        self,
        corpus: str | None = None,
        *,
        progress: bool | Console = True,
        verbose: bool = False,
        settings_dir: Path | None = None,
        **keywords: Any,
    ) -> None:
        require_known("Bench", keywords)
        console = progress if isinstance(progress, Console) else status_on_stderr(progress).console
        self.progress = RunProgress(console, verbose)
        self.plan = Plan({"corpus": corpus} | keywords, settings_dir, self.progress.show)
        self.open_run = Run(self.plan.options, self.progress)

    def run(self, frameworks: Side | Sequence[Side] = (), settings: Names = (), **keywords: Any) -> RunResult:
        """Do all that `w2vbench run` does: race, judge against the history if asked to, save, and write the report.

        With `resume=True` it goes on with the latest unfinished run that has these keywords.
        """
        from pytest_benchmark.utils import get_commit_info

        require_known("run", keywords)
        with (
            self.progress,
            self._benchmark(_listed(frameworks), _listed(settings), keywords) as benchmark,
        ):
            run = benchmark.run
            history = History(benchmark.run.output.history)
            try:
                benchmark.train_all()
            except (KeyboardInterrupt, InputError):
                if run.records():
                    save_run(run, run.saved(get_commit_info(), True, list(benchmark.to_train)), history)
                raise
            saved = run.saved(get_commit_info(), order=list(benchmark.to_train))
            return RunResult(benchmark, saved, *save_run(run, saved, history), self.progress.verbose)

    def train(self, framework: Side, setting: Setting, **keywords: Any) -> Result:
        """Train in a fresh process for each round, measure it and score it. A failure is a result too."""
        with self.progress:
            return train(self.open_run, self.task(framework, setting, **keywords))

    def race(self, frameworks: Sequence[Side], setting: str, **keywords: Any) -> Leaderboard:
        """Let them share each seed and take turns on the CPU. A setting with several values makes a sweep."""
        if not (sides := _listed(frameworks)):
            raise InputError('a race needs frameworks, such as ["gensim", "originalc"]')
        with self._call("race", keywords, [setting]) as plan:
            tasks = plan.tasks_with_alternatives(_contestants(self.open_run, plan, sides))
            return leaderboard(self.open_run, _trainable(tasks), self.progress.verbose)

    def search(self, framework: Side, setting: str, **keywords: Any) -> Result:
        """Find the fewest epochs that reach `target`. Return that training, or else the last one tried."""
        with self._call("search", keywords, [setting]) as plan:
            return target.search(self.open_run, only_task(self._tasks(plan, [framework])))

    def ab(self, base: Side, head: Side, settings: Names = (), **keywords: Any) -> Findings:
        """Judge the head against the base by paired runs, made now."""
        with self._call("ab", keywords, settings) as plan:
            return PairedRuns(self.open_run, plan, base, head).judge()

    def bisect(
        self,
        good: str,
        bad: str,
        side: str | Path,
        settings: Names = (),
        *,
        metric: str | None = None,
        **keywords: Any,
    ) -> Bisected:
        """Find the commit that made the side slower, larger or worse. `time_budget` is for each comparison."""
        with self._call("bisect", keywords, settings) as plan:
            return Bisection(self.open_run, plan, str(side), (good, bad), metric).search()

    def tune(self, frameworks: Side | Sequence[Side] = (), settings: Names = (), **keywords: Any) -> "Tuned":
        """Search for the best main score within `time_budget`. Settings that are given stay as they are.

        The search starts from each framework under each setting, and the first is the one to beat. By default that
        is simd, or gensim without a C compiler, under sg-ns.
        """
        from w2vbench.commands.tune import Tuning  # Optuna takes a while to import

        with self._call("tune", keywords, settings or self.plan.options.settings or "sg-ns") as plan:
            named = [
                one
                for one in plan.frameworks
                if one.name in plan.options.frameworks or isinstance(one, CustomFramework)
            ]
            sides = _listed(frameworks) or named or [fastest_to_tune(AdapterOptions.of(plan.options))]
            return Tuning(self.open_run, self._tasks(plan, sides)).tune()

    def forecast(
        self, frameworks: Side | Sequence[Side] = (), settings: Names = (), **keywords: Any
    ) -> Forecasts:
        """Race miniatures of the corpus, and forecast the time and the memory of training on all of it."""
        with self._call("forecast", keywords, settings) as plan:
            tasks = self.open_run.trainable(
                plan.tasks(_contestants(self.open_run, plan, _listed(frameworks)))
            )
            return forecast(self.open_run.start_another(), tasks)

    def export(
        self, framework: Side, output: str | Path, setting: str | None = None, **keywords: Any
    ) -> Exported:
        """Train on all the data, and write the model, a manifest and a script into a new folder.

        With `previous`, data that has changed far more than a new seed explains raises `ChangeError`.
        """
        # As in a run, training flags without a named setting change `classic`.
        changed = {*self.plan.given_settings, *keywords} & (Settings.model_fields.keys() - EXECUTION_SETTINGS)
        names = setting or self.plan.options.settings or ("classic" if changed else "sg-ns")
        predicts = isinstance(framework, str) and framework.endswith(WITH_OUTPUT)
        side = str(framework).removesuffix(WITH_OUTPUT) if predicts else framework
        with self._call("export", keywords, names) as plan:
            task = replace(only_task(self._tasks(plan, [side])), meets_other_methods=predicts)
            return export(self.open_run.start_another(), task, Path(output))

    def evaluate(self, vectors: str | Path, **keywords: Any) -> Scores:
        """Score a file of vectors or an export on the bench's sets, and on the questions of its data."""
        return evaluate(
            vectors, progress=not self.progress.console.quiet, **self._asking("evaluate", keywords)
        )

    def diff(self, old: str | Path, new: str | Path, **keywords: Any) -> Difference:
        """Judge one file of vectors or export against another, on the same questions as `evaluate`."""
        return diff(old, new, progress=not self.progress.console.quiet, **self._asking("diff", keywords))

    def profile(
        self,
        side: Side,
        head: Side | None = None,
        *,
        settings: Names = (),
        profiler: str | None = None,
        **keywords: Any,
    ) -> Profiles:
        """Train once under a profiler, with sg-ns or the first of `settings`. A `head` is compared with the side."""
        with self._call(
            "profile", keywords, (_listed(settings) or self.plan.options.settings or ["sg-ns"])[:1]
        ) as plan:
            return profile(
                self.open_run.start_another(), plan, [side] if head is None else [side, head], profiler
            )

    def save(self) -> Path:
        """Add the trainings since the last save to the history, where `w2vbench report` and the gate find them."""
        from pytest_benchmark.utils import get_commit_info

        if not self.open_run.records():
            raise InputError("there is nothing to save; train first")
        saved = self.open_run.saved(get_commit_info())
        path = History(self.open_run.output.history).add(saved, saved.platform)
        self.open_run = self.open_run.start_another()
        return path

    def prepare_corpus(self, share: float = 1) -> PreparedCorpus:
        """Return the text as every framework gets it, or the first part of that text. It is made once, and cached."""
        return self.plan.data.corpus(share)

    def task(self, framework: Side, setting: Setting, **keywords: Any) -> Task:
        """Plan what `train` would train. Its `corpus` may be a prepared one."""
        prepared = keywords.pop("corpus") if isinstance(keywords.get("corpus"), PreparedCorpus) else None
        with self._call("train", keywords, [] if isinstance(setting, NamedSetting) else [setting]) as plan:
            if isinstance(setting, NamedSetting):
                plan.settings = [setting.changed(**given(keywords, Settings.model_fields))]
            task = only_task(self._tasks(plan, [framework]))
        return task.with_corpus(prepared) if prepared else task

    def __repr__(self) -> str:
        return f"<Bench on {self.plan.source.name}, writing to {self.open_run.output.root}>"

    @contextmanager
    def _benchmark(
        self, sides: list[Side], settings: list[str], keywords: dict[str, Any]
    ) -> Iterator[Benchmark]:
        """Plan a run, or find the one to resume, and begin it. Its folder is locked for as long as this lasts."""
        known = {*BY_NAME, *(one.name for one in self.plan.frameworks)}
        are_names = all(isinstance(side, str) and side in known for side in sides)
        chosen = (
            {"frameworks": sides} if are_names else {SIDES: [getattr(side, "side", side) for side in sides]}
        )
        replaced = dict.fromkeys(SOURCES) if keywords.keys() & SOURCES else {}
        values = {**self.plan.absolute_keywords, **replaced, **keywords}
        values |= {name: value for name, value in (chosen | {"settings": settings}).items() if value}
        folder, values = choose_folder(self.open_run.output, values)
        try:
            plan = self.plan.changed(
                **{name: value for name, value in values.items() if _differs(self.plan, name, value)}
            )
            run = Run(plan.options, self.progress, folder)
            built = _contestants(run, plan, ([] if are_names else sides) or values.get(SIDES, ()))
            gate_flags = GateFlags.of(values)
            tasks = {
                _name_in_the_suite(task): task
                for task in plan.tasks_with_alternatives(built, bool(gate_flags))
            }
            benchmark = Benchmark(run, tasks, gate_flags, History(run.output.history))
            benchmark.begin(deciding_flags(values), gate_keywords(values))
            yield benchmark
        finally:
            folder.release()

    @contextmanager
    def _call(self, name: str, keywords: dict[str, Any], settings: Names) -> Iterator[Plan]:
        """Yield the plan of one call, and clear the status line afterwards."""
        require_known(name, keywords)
        unused = {} if name == "search" else {"target": None}
        with self.progress:
            yield self.plan.changed(
                **keywords | unused | {"settings": settings or self.plan.options.settings}
            )

    def _asking(self, call: str, keywords: dict[str, Any]) -> dict[str, Any]:
        """Lay a call's keywords over those of the bench that it takes."""
        replaced = dict.fromkeys(SOURCES) if keywords.keys() & SOURCES else {}
        return given(self.plan.absolute_keywords | replaced, KEYWORDS[call]) | keywords

    def _tasks(self, plan: Plan, sides: Sequence[Side]) -> list[Task]:
        return _trainable(plan.tasks(_contestants(self.open_run, plan, sides)))


def _contestants(run: Run, plan: Plan, sides: Sequence[Side]) -> list[Contestant]:
    contestants = told_apart([run.framework(side, plan) for side in sides])
    plan.require_known_parameters(contestants or plan.frameworks)
    return contestants


def _trainable(tasks: list[Task]) -> list[Task]:
    if reasons := [reason for task in tasks if (reason := task.skip_reason)]:
        raise nothing_to_train(reasons)
    return tasks


def _name_in_the_suite(task: Task) -> str:
    """Name a task as the suite does, whose history a run from Python shares."""
    test = "target" if task.plan.target else "training" if task.framework.is_word2vec else "alternative"
    return f"test_{test}[{task.id}]"


def _differs(plan: Plan, name: str, value: object) -> bool:
    """Tell whether a keyword is news to the plan, which would otherwise read its data again."""
    return name in KEYWORDS["Bench"] and value is not plan.absolute_keywords.get(name)


def _listed(some: Any) -> list[Any]:
    return [some] if isinstance(some, Side) else list(some)
