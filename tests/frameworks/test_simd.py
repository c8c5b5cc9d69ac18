"""The `simd` trainer: its steps, its draws, its many workers, and its life outside the harness."""

import os
import signal
import subprocess
import sys
from argparse import Namespace
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import w2vbench
from tests.frameworks.simd_reference import CASES, LARGEST_DIFFERENCE, compare
from tests.made_up_logs import sessions
from w2vbench.frameworks.contract import AdapterOptions
from w2vbench.frameworks.registry import fastest_to_tune, why_unavailable
from w2vbench.frameworks.simd import Simd
from w2vbench.frameworks.trainers import simd_model
from w2vbench.frameworks.trainers.numbering import read_text
from w2vbench.frameworks.trainers.protocol import save_vectors
from w2vbench.frameworks.trainers.saving import save_matrix
from w2vbench.frameworks.trainers.simd_model import Model, Worker, noise_slots
from w2vbench.frameworks.trainers.simd_trainer import pieces
from w2vbench.quality.vectors import Vectors
from w2vbench.run.launch import child_of
from w2vbench.run.race import Budget, everyone, race
from w2vbench.run.training import Training


@pytest.fixture(autouse=True)
def _needs_a_compiler(require):
    require("simd")


@pytest.mark.parametrize("name", CASES)
def test_the_kernel_takes_the_c_tools_steps(name, tmp_path):
    difference, moved, events = compare(["cc", "-O3", "-march=native"], case := CASES[name], tmp_path)
    assert difference < LARGEST_DIFFERENCE < moved / 10_000
    assert "score past 6" in events
    assert ("centre drawn" in events) == (case["negative"] > 0)
    assert ("negative drawn twice" in events) == (case["negative"] > 1)


@given(st.lists(st.integers(1, 30) | st.integers(1, 10**9), min_size=1), st.floats(-10, 10))
def test_negatives_are_drawn_in_proportion_to_a_power_of_the_counts(counts, exponent):
    counts = np.array(sorted(counts, reverse=True))
    chances = np.zeros(len(counts))
    for threshold, first, first_length, second, second_length in (
        slots := noise_slots(counts, exponent)
    ).tolist():
        chances[first : first + first_length] += threshold / 2**32 / first_length
        chances[second : second + second_length] += (1 - threshold / 2**32) / second_length
    weights = counts**exponent
    assert chances / len(slots) == pytest.approx(weights / weights.sum(), abs=1e-9)


@given(arrays(np.float32, (3, 5), elements=st.floats(-99, 99, width=32)), st.just(0.0) | st.floats(width=32))
def test_a_matrix_is_saved_as_printf_would_save_it(tmp_path_factory, matrix, any_number):
    folder = tmp_path_factory.getbasetemp()
    words = [b"a", "é".encode(), b"%s"]
    matrix[1, 1] = any_number
    save_matrix(words, matrix, folder / "fast.txt")
    save_vectors(words, matrix.tolist(), 5, folder / "plain.txt")
    assert (folder / "fast.txt").read_bytes() == (folder / "plain.txt").read_bytes()


@pytest.fixture(scope="module")
def catalogue(tmp_path_factory):
    """A log of 150 items, in which every row is busy."""
    folder = tmp_path_factory.mktemp("catalogue")
    (folder / "log.txt").write_text("".join(" ".join(one) + "\n" for one in sessions(5_000, items=150)))
    return w2vbench.Bench(fname=folder / "log.txt", next_item=True, output_dir=folder / "out", progress=False)


def trained_in_step(bench, setting, workers, epochs=5):
    """Return the scores of workers that take turns, a merge each, as if each of them had a core."""
    task = bench.task("simd", setting, epochs=epochs)
    bench.open_run.prepare([task])
    kernel = task.framework.command(task.job()).links["kernel.so"]
    job = Namespace(**vars(task.setting.values) | {"workers": workers, "seed": 1, "kernel": str(kernel)})
    text = read_text(task.corpus.path, job.min_count, task.corpus.path.parent)
    model = Model(job, text.vocabulary, text.ranks)
    team = [Worker(model, job.seed, number) for number in range(workers)]
    tokens = max(20, model.layout.examples_between_merges // (job.window if job.sg else 1))
    for turn in zip_longest(*(text.pieces(tokens, job.epochs, part, workers) for part in range(workers))):
        for worker, (codes, before, after) in (pair for pair in zip(team, turn, strict=True) if pair[1]):
            worker.train(codes, job.alpha * (1 - before), job.alpha * (1 - after))
    for worker in team:
        worker.merge(0)
    words = [word.decode() for word in text.vocabulary.words]
    with np.errstate(all="ignore"):
        scores = task.scorer.score(Vectors(words, np.nan_to_num(model.vectors)))
    return {name: scores[name].value for name in ("heldout", "hit_rate", "planted_analogy") if name in scores}


@pytest.mark.parametrize("setting", ["sg-ns", "cbow-ns", "sg-hs", "cbow-hs"])
def test_many_workers_learn_a_small_catalogue_as_well_as_one(catalogue, setting):
    alone = trained_in_step(catalogue, setting, 1)
    assert alone["hit_rate"] > 0.5
    for workers in 2, 8, 64:
        assert trained_in_step(catalogue, setting, workers) == pytest.approx(alone, abs=0.02), workers


@pytest.mark.parametrize("setting", ["sg-ns", "cbow-hs"])
def test_they_would_not_if_their_changes_were_simply_added(catalogue, setting, monkeypatch):
    safe = trained_in_step(catalogue, setting, 16)
    monkeypatch.setattr(simd_model, "_CURVATURE", dict.fromkeys(simd_model._CURVATURE, 0))
    monkeypatch.setattr(simd_model, "_MOST_SUMMED_RATE_BETWEEN_MERGES", np.inf)
    assert trained_in_step(catalogue, setting, 16)["hit_rate"] < safe["hit_rate"] - 0.1


def test_merging_does_not_slow_the_learning_of_a_small_vocabulary(tmp_path):
    """Averaging the changes of the output rows would be safe too, and would score 0.67 here."""
    bench = w2vbench.Bench("planted:100k", output_dir=tmp_path, progress=False)
    for workers in 2, 8:
        assert trained_in_step(bench, "sg-ns", workers, epochs=10)["planted_analogy"] > 0.88


def test_more_workers_than_lines_train_the_same_examples(tmp_path):
    (tmp_path / "text").write_text("a b c\n" * 100)
    job = Namespace(workers=500, epochs=2, alpha=0.05)
    codes = [codes.tolist() for codes, _, _ in pieces(job, read_text(tmp_path / "text", 1, tmp_path))]
    assert codes == [[0, 2, 5] * 100] * 2


@pytest.mark.slow
def test_a_search_compiles_the_kernel_for_each_number_of_negatives_that_it_tries(tmp_path):
    """No other test has this size, so none of them is in the cache."""
    bench = w2vbench.Bench("planted:50k", output_dir=tmp_path, progress=False, size=11, epochs=1, rounds=1)
    start = bench.task("simd", "sg-ns")
    bench.open_run.prepare([start])
    trial = Training(bench.open_run, start.changed(negative=2))
    race([trial], everyone, Budget(rounds=1))
    assert trial.record.status != "crashed"


@pytest.mark.slow
def test_64_threads_learn_the_tree_as_well_as_one(catalogue):
    one, many = (catalogue.train("simd", "sg-hs", workers=workers, rounds=1) for workers in (1, 64))
    assert many.scores["hit_rate"] == pytest.approx(one.scores["hit_rate"], abs=0.02)


@pytest.mark.slow
def test_its_export_repeats_the_same_bytes_with_numpy_alone(tmp_path):
    bench = w2vbench.Bench("planted:20k", output_dir=tmp_path / "out", progress=False, workers=1, seed=7)
    exported = bench.export("simd", tmp_path / "model", "sg-hs", with_corpus=True)
    first = exported.vectors.read_bytes()
    exported.vectors.unlink()
    (tmp_path / "w2vbench.py").write_text("raise ImportError")
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    subprocess.run(
        ["sh", tmp_path / "model/train.sh"], env={"PATH": path, "PYTHONPATH": tmp_path}, check=True
    )
    assert exported.vectors.read_bytes() == first


@pytest.mark.slow
def test_it_shows_progress_and_stops_on_ctrl_c(catalogue, tmp_path):
    task = catalogue.task("simd", "sg-hs", epochs=1_000, workers=2)
    catalogue.open_run.prepare([task])
    with child_of(task, task.framework.command(task.job()), tmp_path / "log") as child:
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(child.argv, cwd=child.folder, **pipes) as trainer:
            assert next(line for line in trainer.stdout if "progress" in line) == "w2vbench: progress 1%\n"
            trainer.send_signal(signal.SIGINT)
            output, errors = trainer.communicate()
    assert (trainer.returncode, errors, "saving" in output) == (-signal.SIGINT, "", False)


@pytest.mark.parametrize("compiler", ["no-such-compiler", "cc -nostdinc", 'cc "', "./no-program"])
def test_without_a_working_compiler_it_says_what_to_install_and_gensim_is_tuned(
    tmp_path, monkeypatch, compiler
):
    assert fastest_to_tune(AdapterOptions()) == "simd"
    (tmp_path / "no-program").touch(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CC", compiler)
    assert "apt-get install gcc libc6-dev" in why_unavailable(Simd(AdapterOptions()))
    assert fastest_to_tune(AdapterOptions()) == "gensim"
