"""The GPU trainers without a GPU: the kernel in Triton's interpreter and compiler, and PyTorch's batches on a CPU."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import w2vbench
from w2vbench.commands.check import BASE, LEARNED, LEARNING_CORPUS
from w2vbench.quality.scorer import shortfalls
from w2vbench.quality.vector_files import read_vectors

pytestmark = pytest.mark.slow


@pytest.fixture
def trial(require, tmp_path):
    require("pytorch")
    if not find_spec("triton"):
        pytest.skip("needs Triton")

    def result(*words, interpreted=True):
        variables = {"TRITON_INTERPRET": str(int(interpreted)), "TRITON_CACHE_DIR": str(tmp_path / "triton")}
        command = [sys.executable, Path(__file__).with_name("kernel_trials.py"), *words]
        return json.loads(subprocess.check_output(command, env=os.environ | variables).splitlines()[-1])

    return result


def test_one_lane_gives_the_matrices_of_plain_numpy(trial):
    for objective, (error, movement) in trial("one_lane").items():
        assert error < 1e-4, objective
        assert movement > 0.1, objective


def test_the_kernel_compiles_ahead_of_time_with_wide_atomic_adds(trial):
    widths = trial("compiled", interpreted=False)
    assert len(widths) == 8
    assert all(max(some) == (4 if "sm_90" in name else 1) for name, some in widths.items()), widths


def test_passages_lose_no_line_and_the_rate_falls_through_them(trial, tmp_path):
    (tmp_path / "text").write_text("a rare b\n" + "a b c\nd e\n" * 900)
    lines, rates = trial("streamed", tmp_path / "text")
    assert lines == {"a b": 2, "a b c": 1_800, "d e": 1_800}
    assert (rates[0], rates[-1], len(rates)) == (0.1, pytest.approx(1e-5), 20)
    assert rates == sorted(rates, reverse=True)


@pytest.mark.parametrize(
    ("trainer", "changes"),
    [
        ("triton", {"sg": 0}),  # skip-gram takes the interpreter two minutes
        ("pytorch", {"sg": 1}),
        ("pytorch", {"sg": 0}),
        ("pytorch", {"sg": 1, "negative": 0, "batch_size": 256}),
        ("pytorch", {"sg": 0, "negative": 0, "batch_size": 64}),
    ],
    ids=str,
)
def test_the_planted_corpus_of_check_is_learned_with_all_lanes_in_step(trial, tmp_path, trainer, changes):
    bench = w2vbench.Bench(LEARNING_CORPUS, output_dir=tmp_path, min_count=BASE["min_count"], progress=False)
    task = bench.task("gensim", "sg-ns")
    trial(
        "trained", trainer, task.corpus.path, tmp_path / "vectors", json.dumps(BASE | {"sample": 0} | changes)
    )
    scores = task.scorer.score(read_vectors(tmp_path / "vectors"))
    assert shortfalls({name: score.value for name, score in scores.items()}, LEARNED) == []
