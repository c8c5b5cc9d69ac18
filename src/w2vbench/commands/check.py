"""`check`: does a framework train what it is asked to? docs/add-a-trainer.md says how each check tells."""

import io
import shutil
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import TypeVar

import numpy as np
import psutil
from numpy.typing import NDArray

from w2vbench.frameworks.contract import Framework
from w2vbench.frameworks.registry import Gensim
from w2vbench.machine import usable_cores
from w2vbench.messages import InputError, Progress
from w2vbench.plan import Plan
from w2vbench.quality.scorer import shortfalls
from w2vbench.quality.vector_files import read_vectors
from w2vbench.quality.vectors import Matrix
from w2vbench.report.console import plain_console, say
from w2vbench.report.progress import RunProgress
from w2vbench.run.race import Budget, everyone, race
from w2vbench.run.run import Listener, Run
from w2vbench.run.training import Training
from w2vbench.settings import OBJECTIVES, NamedSetting, Objective, Settings
from w2vbench.store.record import Record

K = TypeVar("K")

# No value is any framework's default, so that a setting that gets lost shows.
BASE = {"epochs": 4, "size": 24, "window": 3, "min_count": 4, "negative": 3, "sample": 0.01, "alpha": 0.03}
# What a framework most likely uses for a setting that it says it ignores.
USUAL = {
    "epochs": 5,
    "size": 100,
    "window": 5,
    "min_count": 5,
    "negative": 5,
    "sample": 0.001,
    "alpha": 0.025,
}
LEARNING_CORPUS = "planted:100k"
PROBING_CORPUS = "planted:4k"
_TIMEOUT_S = 600
_MOST_AT_ONCE = 4
_CHANGES = {
    "epochs": 2,
    "window": 1,
    "negative": 12,
    "ns_exponent": -0.5,
    "sample": 0.001,
    "alpha": 0.015,
    "seed": 2,
    "batch_size": 1,
}
# Four times the base's learning. A count of epochs that is stuck gets at most the base's, whatever the rate's decay.
_MANY_EPOCHS = {"epochs": 32, "alpha": BASE["alpha"] / 2}
_LEAST_GROWTH = 1.5  # of the vectors' lengths under those; gensim's grow about fourfold or more
_MEAN_LESS_LEARNING = ("epochs", "alpha")
_LEAVE_NO_MARK = ("seed", "batch_size")  # on the vectors' lengths
LEARNED = {"heldout": 0.7, "planted_similarity": 0.7, "planted_analogy": 0.5}  # chance: 0.5, 0, under 0.05
_LEARNED_BY_ITS_OWN_SETTINGS = {"heldout": 0.55}
_MANY_WORKERS = 12
_CLEAR_DISTANCE = 0.05
_STYLES = {"FAILED": "red", "unknown": "yellow", "ignored": "dim"}


class TrialError(Exception):
    """A training failed. The message says how."""


@dataclass(frozen=True)
class Trial:
    framework: Framework
    objective: Objective
    corpus: str
    changes: Mapping[str, float] = field(default_factory=dict)  # of settings, or of the seed


@dataclass(frozen=True)
class Trained:
    record: Record
    matrix: Matrix

    @property
    def profile(self) -> NDArray[np.float64]:
        """The lengths of the vectors, by band of frequency. Objectives and settings each leave their mark."""
        lengths = np.linalg.norm(self.matrix, axis=1)
        bands = (band for band in np.split(lengths, [10, 40, 160, 400]) if len(band))
        return np.log([band.mean() + 1e-9 for band in bands], dtype=float)

    def distance(self, other: "Trained") -> float:
        return float(np.abs(self.profile - other.profile).max())


class Trials:
    def __init__(self, folder: Path, progress: Progress) -> None:
        self._progress = progress
        keywords = {"output_dir": folder, "train_timeout": _TIMEOUT_S}
        self._plans = {name: Plan(keywords | {"corpus": name}) for name in (LEARNING_CORPUS, PROBING_CORPUS)}
        self._run = Run(self._plans[LEARNING_CORPUS].options, RunProgress(plain_console(io.StringIO())))
        self._preparing = threading.Lock()
        self._done: dict[str, Trained] = {}  # the reference is wanted again for each framework

    def at_once(self, doing: str, trials: Mapping[K, Trial]) -> dict[K, Trained]:
        """Train these side by side. Each has one worker, and no time is judged."""
        with ThreadPoolExecutor(min(_MOST_AT_ONCE, usable_cores())) as pool:
            futures = {key: pool.submit(self._train_once, trial) for key, trial in trials.items()}
            try:
                while waiting := wait(futures.values(), timeout=0.5).not_done:
                    self._progress(f"{doing}: {len(trials) - len(waiting)} of {len(trials)} trainings")
            finally:
                pool.shutdown(cancel_futures=True)
        return {key: future.result() for key, future in futures.items()}

    def counting_threads(self, trial: Trial) -> tuple[Trained, int]:
        """Train it, and return that with the most threads that its processes had at once."""
        self._progress("counting threads")
        ours = psutil.Process()
        most = 0
        others = set(ours.children(recursive=True))
        with ThreadPoolExecutor(1) as pool:
            training = pool.submit(self._train, trial)
            while not wait([training], timeout=0.02).done:
                with suppress(psutil.Error):
                    most = max(
                        most,
                        sum(child.num_threads() for child in set(ours.children(recursive=True)) - others),
                    )
        return training.result(), most

    def _train_once(self, trial: Trial) -> Trained:
        key = f"{trial.framework.name} {trial.objective} {trial.corpus} {trial.changes}"
        if key not in self._done:
            self._done[key] = self._train(trial)
        return self._done[key]

    def _train(self, trial: Trial) -> Trained:
        model, loss = trial.objective.split("-")
        values = BASE | {
            name: USUAL[name] for name in ("size", "min_count") if name in trial.framework.ignores
        }
        values |= {**trial.changes, "sg": int(model == "sg")} | ({"negative": 0} if loss == "hs" else {})
        seed = int(values.pop("seed", 1))
        setting = NamedSetting(trial.objective, Settings.model_validate(values))
        task = replace(
            self._plans[trial.corpus].task(trial.framework, setting), first_seed=seed, given_thresholds={}
        )
        with self._preparing:
            self._run.prepare([task])
            training = Training(self._run, task)
        race([training], everyone, Budget(rounds=1))
        if not (training.record.is_valid and training.vectors):
            changed = "".join(f", {name} {value}" for name, value in trial.changes.items())
            raise TrialError(f"under {trial.objective}{changed}, {training.explain_failure()}")
        return Trained(
            training.record, read_vectors(training.vectors).in_order(task.scorer.vocabulary).matrix
        )


class Outcome(StrEnum):
    PASSED = "ok"
    FAILED = "FAILED"
    IGNORED = "ignored"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Check:
    subject: str
    outcome: Outcome
    detail: str


def check(side: str, progress: Listener) -> bool:
    """Print each check as it ends, and return whether all passed. If not, the logs and vectors are kept."""
    folder = Path(tempfile.mkdtemp(prefix="w2vbench-check-"))
    console = plain_console()
    subjects = defaultdict(list)
    try:
        plan = Plan({"output_dir": folder})
        framework = Run(plan.options, progress).framework(side, plan)
        if not (isinstance(framework, Framework) and framework.is_word2vec):
            raise InputError(
                f"check tests word2vec trainers, and the method of {framework.name} is {framework.method}; "
                "to see how it does, race it with `w2vbench run`"
            )
        for one in check_framework(framework, Trials(folder, progress.show)):
            progress.clear()
            console.print(f"{one.outcome:8} {one.subject:11} {one.detail}", style=_STYLES.get(one.outcome))
            subjects[one.outcome].append(one.subject)
    finally:
        if not any(folder.iterdir()):
            folder.rmdir()
    if failed := subjects[Outcome.FAILED]:
        say(console, f"\n{framework.name} fails: {', '.join(failed)}. The logs and vectors are in {folder}")
        return False
    shutil.rmtree(folder)
    unknown = ", ".join(subjects[Outcome.UNKNOWN])
    say(
        console,
        f"\n{framework.name} passes" + (f". These could not be checked: {unknown}" if unknown else ""),
    )
    say(console, "This shows that each setting has an effect, not that its exact value is kept.")
    return True


def check_framework(framework: Framework, trials: Trials) -> Iterator[Check]:
    subject = "output"
    try:
        yield from _check_objectives(framework, trials)
        subject = "settings"
        yield from _check_settings(framework, trials)
    except TrialError as error:
        yield Check(subject, Outcome.FAILED, str(error))


def _check_objectives(framework: Framework, trials: Trials) -> Iterator[Check]:
    # Subsampling is off where it can be, since Spark has none. The reference gets our guess at what is ignored.
    ignored = [
        name
        for name in framework.ignored(Settings.model_validate(USUAL | {"sg": 1, "sample": 0}))
        if name in USUAL
    ]
    changes = {"sample": 0.0} | {name: USUAL[name] for name in ignored}
    trained = trials.at_once(
        "each objective",
        {name: Trial(framework, name, LEARNING_CORPUS, changes) for name in framework.objectives},
    )
    words = next(iter(trained.values())).record.corpus.vocabulary
    yield Check("output", Outcome.PASSED, f"finite vectors for exactly the {words:,} words, in four scripts")
    reference = Gensim(framework.options)
    references = trials.at_once(
        "gensim, for reference",
        {name: Trial(reference, name, LEARNING_CORPUS, changes) for name in OBJECTIVES},
    )
    for objective, result in trained.items():
        yield _check_objective(
            objective, result, references, settings_are_known=set(ignored) <= {"size", "min_count"}
        )
    (finished,) = next(iter(trained.values())).record.rounds
    if None in finished.phases_s.values():
        yield Check("phases", Outcome.UNKNOWN, "it does not print them, so only its whole time is shown")
    else:
        yield Check("phases", Outcome.PASSED, "start-up, vocabulary, training and saving are told apart")


def _check_objective(
    objective: Objective, trained: Trained, references: dict[Objective, Trained], settings_are_known: bool
) -> Check:
    distances = {name: trained.distance(reference) for name, reference in references.items()}
    nearest = min(distances, key=distances.__getitem__)
    quality = trained.record.rounds[0].quality
    missed = shortfalls(quality, LEARNED if settings_are_known else _LEARNED_BY_ITS_OWN_SETTINGS)
    has_learned = not shortfalls(quality, _LEARNED_BY_ITS_OWN_SETTINGS)
    if has_learned and distances[objective] > 2 * distances[nearest]:
        return Check(
            objective, Outcome.FAILED, f"asked for {objective}, its vectors look like those of {nearest}"
        )
    if missed:
        return Check(
            objective, Outcome.FAILED, f"it does not learn the planted structure: {'; '.join(missed)}"
        )
    if nearest != objective:
        return Check(
            objective, Outcome.UNKNOWN, f"it learns, but its vectors are as much like those of {nearest}"
        )
    return Check(objective, Outcome.PASSED, "it learns the planted structure, and by this objective")


def _check_settings(framework: Framework, trials: Trials) -> Iterator[Check]:
    objective = min(framework.objectives, key=OBJECTIVES.index)

    def trial(**changes: float) -> Trial:
        return Trial(framework, objective, PROBING_CORPUS, changes)

    not_applicable = {"negative", "ns_exponent"} if objective.endswith("hs") else set()
    if "ns_exponent" in framework.ignores and framework.fixed_ns_exponent is None:
        not_applicable.add("ns_exponent")  # it says nothing of one, and so is taken to use the usual one
    changes = {name: value for name, value in _CHANGES.items() if name not in not_applicable}
    ignored = {name: value for name, value in changes.items() if name in framework.ignores}
    base, few_threads = trials.counting_threads(trial())
    trained = trials.at_once(
        "each setting",
        {"again": trial(**ignored)}
        | ({} if "epochs" in ignored else {"many epochs": trial(**_MANY_EPOCHS)})
        | {name: trial(**{name: changes[name]}) for name in changes if name not in ignored},
    )
    for name in ("size", "min_count", *changes, "workers"):
        if name == "ns_exponent" and name in framework.ignores:
            detail = f"it always uses {framework.fixed_ns_exponent:g}; a run that asks for another says so"
            yield Check(name, Outcome.IGNORED, detail)
        elif name in framework.ignores:
            yield Check(name, Outcome.IGNORED, f"its command lacks {{{name}}}, and its results say so")
        elif name == "epochs" and _length(trained["many epochs"]) < _LEAST_GROWTH * _length(base):
            many = _MANY_EPOCHS["epochs"]
            few = BASE["epochs"]
            detail = (
                f"it learns little more in {many} epochs than in {few}, so its count of epochs seems stuck"
            )
            yield Check(name, Outcome.FAILED, detail)
        elif name in changes:
            yield _check_setting(name, trained[name], base, trained["again"])
        elif name == "workers":
            yield _check_workers(trials, trial(workers=_MANY_WORKERS), few_threads, base, trained["again"])
        else:
            yield Check(name, Outcome.PASSED, "its output follows it")


def _check_setting(name: str, changed: Trained, base: Trained, again: Trained) -> Check:
    """Check that it changes the vectors. Most trainings with one worker repeat to the bit, so any change counts."""
    if _are_equal(base, again):
        has_effect = not _are_equal(base, changed)
    elif name in _LEAVE_NO_MARK:
        return Check(name, Outcome.UNKNOWN, "no training of it repeats, even with one worker and one seed")
    else:
        has_effect = changed.distance(base) > max(_CLEAR_DISTANCE, 3 * again.distance(base))
    if not has_effect:
        return Check(
            name, Outcome.FAILED, f"it is given {name}, but {_CHANGES[name]} leaves its vectors as they were"
        )
    if name in _MEAN_LESS_LEARNING and _length(changed) >= _length(base):
        return Check(
            name, Outcome.FAILED, f"with a lower {name} its vectors should grow less, but they do not"
        )
    return Check(name, Outcome.PASSED, "it changes the vectors")


def _check_workers(trials: Trials, many: Trial, few_threads: int, base: Trained, again: Trained) -> Check:
    trained, threads = trials.counting_threads(many)
    if _are_equal(base, again) and not _are_equal(base, trained):
        return Check("workers", Outcome.PASSED, "their updates interleave")
    enough = few_threads + _MANY_WORKERS // 2
    # In a short training, threads may come and go unseen.
    if threads >= enough or trials.counting_threads(replace(many, corpus=LEARNING_CORPUS))[1] >= enough:
        return Check("workers", Outcome.PASSED, "it starts more threads")
    return Check("workers", Outcome.UNKNOWN, "neither its threads nor its vectors show them")


def _length(trained: Trained) -> float:
    return float(np.linalg.norm(trained.matrix))


def _are_equal(first: Trained, second: Trained) -> bool:
    return np.array_equal(first.matrix, second.matrix)
