"""What every adapter must do, shown by real trainings on the planted corpus."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np
import psutil
import pytest

from w2vbench.corpus.prepared import prepare
from w2vbench.corpus.sources import built_in_corpus
from w2vbench.frameworks.registry import BUILT_IN
from w2vbench.measure.machine import usable_cores
from w2vbench.progress import silent
from w2vbench.quality.evaluation import Evaluation
from w2vbench.quality.scorer import Scorer
from w2vbench.quality.vector_files import read_vectors
from w2vbench.results.output_folder import OutputFolder
from w2vbench.results.record import Record, Status
from w2vbench.runner.launch import prepare_framework
from w2vbench.runner.training import Task, Training
from w2vbench.settings import OBJECTIVES, NamedSetting, Settings

# No value is any framework's default, so that a setting that gets lost shows.
BASE = {"epochs": 4, "size": 24, "window": 3, "min_count": 4, "sample": 0.01, "alpha": 0.03, "seed": 1}
CHANGES = {
    "epochs": 2,
    "window": 1,
    "negative": 7,
    "sample": 0.001,
    "alpha": 0.02,
    "seed": 2,
    "batch_size": 1,
}
LEARNING_CORPUS, PROBING_CORPUS = "planted:100k", "planted:4k"


@dataclass(frozen=True)
class Trained:
    record: Record
    words: list
    matrix: np.ndarray

    def fingerprint(self):
        """How long the vectors grow, by band of frequency. Each objective has its own profile."""
        lengths = np.linalg.norm(self.matrix, axis=1)
        return np.log([band.mean() for band in np.split(lengths, [10, 40, 160, 400])])


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    @cache
    def materials(name):
        files = built_in_corpus(name).fetch(silent)
        corpus = prepare(files.text, name, 0.02)
        evaluation = Evaluation([], [], 300_000).with_files(files.analogies, files.word_pairs)
        return corpus, Scorer(evaluation, corpus.vocabulary(BASE["min_count"]), corpus.held_out())

    prepared, preparing = set(), threading.Lock()

    def train(framework, objective, corpus_name, **changes):
        model, loss = objective.split("-")
        values = BASE | {"sg": int(model == "sg"), "negative": 3 if loss == "ns" else 0} | changes
        seed = values.pop("seed")
        with preparing:
            corpus, scorer = materials(corpus_name)
            task = Task(
                "it", framework, NamedSetting(objective, Settings(**values)), corpus, scorer, {}, seed, 300
            )
            output = OutputFolder(tmp_path_factory.mktemp(framework.name))
            if framework.name not in prepared:
                prepare_framework(framework, task.job(), output.root, silent)
                prepared.add(framework.name)
        training = Training("it", task, output, output.root)
        assert training.run_round(silent).status is Status.OK, training.explain_failure()
        vectors = read_vectors(output.vectors("it"))
        return Trained(training.record, list(vectors.words), vectors.in_order(scorer.vocabulary).matrix)

    return train


def at_once(trainings):
    """Each has one worker, and no time is judged here."""
    with ThreadPoolExecutor(min(4, usable_cores())) as pool:
        return dict(zip(trainings, pool.map(lambda training: training(), trainings.values()), strict=True))


@pytest.fixture(
    scope="module",
    params=[pytest.param(adapter.name, marks=getattr(pytest.mark, adapter.device)) for adapter in BUILT_IN],
)
def framework(request, require):
    return require(request.param)


@pytest.fixture(scope="module")
def learn(train):
    learned = {}

    def each_objective(framework):
        if framework.name not in learned:
            # Spark cannot subsample, and the fingerprints must be comparable.
            trainings = {
                name: lambda name=name: train(framework, name, LEARNING_CORPUS, sample=0)
                for name in framework.objectives
            }
            learned[framework.name] = at_once(trainings)
        return learned[framework.name]

    return each_objective


def test_it_writes_finite_vectors_for_exactly_the_vocabulary(framework, learn):
    text = prepare(built_in_corpus(LEARNING_CORPUS).fetch(silent).text, "", 0.02).path.read_text("utf-8")
    words, counts = np.unique(text.split(), return_counts=True)
    expected = set(words[counts >= BASE["min_count"]])
    assert {"key0två", "key0три", "key0四"} < expected  # noqa: RUF001
    for trained in learn(framework).values():
        assert set(trained.words) - {"</s>"} == expected
        assert trained.matrix.shape == (len(expected), BASE["size"])
        assert np.isfinite(trained.matrix).all()


def test_it_learns_the_planted_structure_under_each_objective(framework, learn):
    for objective, trained in learn(framework).items():
        quality = trained.record.rounds[0].quality
        assert quality["heldout"] > 0.7, objective
        assert quality["planted_similarity"] > 0.7, objective
        assert quality["planted_analogy"] > 0.5, objective  # chance is under 0.05


def test_it_trains_the_objective_that_was_asked_for(framework, learn, require):
    reference = learn(require("originalc" if framework.name == "gensim" else "gensim"))
    for objective, trained in learn(framework).items():
        distance = {
            name: np.abs(trained.fingerprint() - reference[name].fingerprint()).max() for name in OBJECTIVES
        }
        assert min(distance, key=distance.get) == objective, distance


def test_it_tells_its_phases_apart(framework, learn):
    for trained in learn(framework).values():
        (finished,) = trained.record.rounds
        assert sum(finished.phases_s.values()) == pytest.approx(finished.wall_s)
        assert bool(finished.peak_gpu_memory_mib) == (framework.device == "gpu")


def test_settings_change_its_vectors_unless_it_says_that_it_ignores_them(framework, train):
    """With one worker a training is repeatable, so any difference is the setting's doing."""
    if framework.device == "gpu":
        pytest.skip("a GPU adds in any order, so no training repeats; its CPU twin has the same flags")
    objective = framework.objectives[0]

    def with_changes(*names):
        return lambda: train(framework, objective, PROBING_CORPUS, **{name: CHANGES[name] for name in names})

    changeable = [name for name in CHANGES if name != "negative" or objective.endswith("ns")]
    ignored = [name for name in changeable if name in framework.ignores]
    honoured = [name for name in changeable if name not in ignored]
    results = at_once(
        {"base": with_changes(), "ignored": with_changes(*ignored)}
        | {name: with_changes(name) for name in honoured}
    )
    changed = [
        name
        for name, trained in results.items()
        if not np.array_equal(trained.matrix, results["base"].matrix)
    ]
    assert changed == honoured
    assert sorted(results["ignored"].record.ignored) == sorted(ignored)
    # Fewer epochs or a lower rate must mean less learning, not just other learning.
    for name in ("epochs", "alpha"):
        assert np.linalg.norm(results[name].matrix) < np.linalg.norm(results["base"].matrix), name


def test_workers_reach_it(framework, train):
    """Several workers interleave or average their updates, which shows; or else their threads are there."""

    def train_counting_threads(workers):
        threads = 0
        with ThreadPoolExecutor(1) as pool:
            training = pool.submit(train, framework, framework.objectives[0], PROBING_CORPUS, workers=workers)
            while not wait([training], timeout=0.05).done:
                with suppress(psutil.Error):
                    children = psutil.Process().children(recursive=True)
                    threads = max([threads, *(child.num_threads() for child in children)])
        return training.result().matrix, threads

    (alone, few_threads), (together, many_threads) = map(train_counting_threads, (1, 12))
    assert not np.array_equal(alone, together) or many_threads - few_threads >= 10
