"""The small trainings that the checks look at."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import psutil
from numpy.typing import NDArray

from w2vbench.frameworks.contract import Framework
from w2vbench.library.bench import Bench
from w2vbench.machine import usable_cores
from w2vbench.messages import Progress
from w2vbench.quality.vector_files import read_vectors
from w2vbench.quality.vectors import Matrix
from w2vbench.settings import NamedSetting, Objective, Settings
from w2vbench.store.record import Record

K = TypeVar("K")

# No value is any framework's default, so that a setting that gets lost shows.
_BASE = {"epochs": 4, "size": 24, "window": 3, "min_count": 4, "negative": 3, "sample": 0.01, "alpha": 0.03}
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
LEARNING_CORPUS, PROBING_CORPUS = "planted:100k", "planted:4k"
_TIMEOUT_S = 600
_MOST_AT_ONCE = 4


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
        """How long the vectors have grown, by band of frequency. Objectives and settings each leave their mark."""
        lengths = np.linalg.norm(self.matrix, axis=1)
        bands = (band for band in np.split(lengths, [10, 40, 160, 400]) if len(band))
        return np.log([band.mean() + 1e-9 for band in bands], dtype=float)

    def distance(self, other: "Trained") -> float:
        return float(np.abs(self.profile - other.profile).max())


class Trials:
    def __init__(self, folder: Path, progress: Progress) -> None:
        self._progress = progress
        keywords: dict[str, Any] = {"rounds": 1, "train_timeout": _TIMEOUT_S, "min_quality": {"heldout": 0}}
        learning, probing = (
            Bench(corpus, output_dir=folder, progress=False, **keywords)
            for corpus in (LEARNING_CORPUS, PROBING_CORPUS)
        )
        # In one run, so that a framework warms up once.
        self._benches = {LEARNING_CORPUS: learning, PROBING_CORPUS: probing.within(learning.run)}
        self._done: dict[str, Trained] = {}  # the reference is wanted again for each framework

    def at_once(self, doing: str, trials: Mapping[K, Trial]) -> dict[K, Trained]:
        """Each has one worker, and no time is judged."""
        with ThreadPoolExecutor(min(_MOST_AT_ONCE, usable_cores())) as pool:
            futures = {key: pool.submit(self._train_once, trial) for key, trial in trials.items()}
            try:
                while waiting := wait(futures.values(), timeout=0.5).not_done:
                    self._progress(f"{doing}: {len(trials) - len(waiting)} of {len(trials)} trainings")
            finally:
                pool.shutdown(cancel_futures=True)
        return {key: future.result() for key, future in futures.items()}

    def counting_threads(self, trial: Trial) -> tuple[Trained, int]:
        """With the most threads that its processes had at once."""
        self._progress("counting threads")
        ours, most = psutil.Process(), 0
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
        values = _BASE | {
            name: USUAL[name] for name in ("size", "min_count") if name in trial.framework.ignores
        }
        values |= {**trial.changes, "sg": int(model == "sg")} | ({"negative": 0} if loss == "hs" else {})
        seed = int(values.pop("seed", 1))
        setting = NamedSetting(trial.objective, Settings.model_validate(values))
        bench = self._benches[trial.corpus]
        result = bench.train(trial.framework, setting, seed=seed)
        if not (result.ok and result.vectors):
            changed = "".join(f", {name} {value}" for name, value in trial.changes.items())
            raise TrialError(f"under {trial.objective}{changed}, {result.explanation}")
        vocabulary = list(bench.prepare_corpus().vocabulary(setting.values.min_count))
        return Trained(result.record, read_vectors(result.vectors).in_order(vocabulary).matrix)
