"""How our own trainers use the CPU and workers, and read text.

    pytest benchmarks/trainer_speed.py -s [--fname CORPUS]

The reading is of `planted:17m` and the kernel trains on `wiki-sample`, unless you give --fname. The races are of
`wiki-sample`.
"""

import shutil
import statistics
import subprocess
import sys
import time
from argparse import Namespace
from itertools import islice

import numpy as np
import pytest

from w2vbench import Bench
from w2vbench.frameworks.registry import why_unavailable
from w2vbench.frameworks.trainers.numbering import read_text
from w2vbench.frameworks.trainers.simd_model import Model, Worker
from w2vbench.measure.child import Child, measure
from w2vbench.settings import OBJECTIVES
from w2vbench.store.record import TRAINING_TIME

TIMED = """
import pathlib, sys, time
{}
started = time.perf_counter()
{}
print(time.perf_counter() - started)
"""
WE_READ = TIMED.format(
    "from w2vbench.frameworks.trainers.numbering import read_text",
    "read_text(pathlib.Path(sys.argv[1]), int(sys.argv[2]), '.')",
)
GENSIM_COUNTS = TIMED.format(
    "from gensim.models import Word2Vec", "Word2Vec().build_vocab(corpus_file=sys.argv[1])"
)
OURS = ("pytorch", "paddle", "tensorflow")
# Twelve sums that do not wait for each other, in the widest registers. It prints multiply-adds of floats in a ns.
PEAK_ARITHMETIC = r"""
#include <stdio.h>
#include <time.h>
typedef float Floats __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));
int main(int count, char **words) {
    Floats sums[12], factor = (Floats){0} + 1.f / (1 + count), total = {0};
    for (int at = 0; at < 12; at++) sums[at] = factor + (float)at;
    clock_t started = clock();
    for (int round = 0; round < 20000000; round++)
        for (int at = 0; at < 12; at++) sums[at] = sums[at] * factor + factor;
    for (int at = 0; at < 12; at++) total += sums[at];
    volatile Floats used = total;
    printf("%f", 12 * 2e7 * (sizeof(Floats) / 4) / ((clock() - started) * 1e9 / CLOCKS_PER_SEC));
}
"""


@pytest.fixture(scope="module")
def multiply_adds_per_ns(tmp_path_factory):
    program = tmp_path_factory.mktemp("arithmetic") / "peak"
    compiler = ["cc", "-O3", "-march=native", "-x", "c", "-", "-o", program]
    subprocess.run(compiler, input=PEAK_ARITHMETIC, text=True, check=True)
    return max(float(subprocess.check_output([program])) for _ in range(5))


@pytest.mark.parametrize("setting", OBJECTIVES)
def test_the_simd_kernel_beside_the_cpus_limit(benchmark, bench, multiply_adds_per_ns, tmp_path, setting):
    """One worker. An example is a pair under skip-gram, and a window under CBOW."""
    own = Bench(fname=bench.plan.options.fname, output_dir=tmp_path, workers=1, progress=False)
    task = own.task("simd", setting)
    own.open_run.prepare([task])
    kernel = task.framework.command(task.job()).links["kernel.so"]
    job = Namespace(**vars(task.setting.values), seed=1, kernel=str(kernel))
    text = read_text(task.corpus.path, job.min_count, tmp_path)
    worker = Worker(Model(job, text.vocabulary, text.ranks), job.seed, 0)

    def ns_per_example(codes):
        examples = worker.layout.examples
        started = time.perf_counter_ns()
        worker.train(codes, job.alpha, job.alpha)
        return (time.perf_counter_ns() - started) / (worker.layout.examples - examples)

    pieces = islice(text.pieces(1 << 16, job.epochs), 60)
    measured = benchmark.pedantic(lambda: statistics.median(ns_per_example(codes) for codes, _, _ in pieces))
    path_lengths = np.count_nonzero(text.vocabulary.huffman_paths().turns, axis=1)
    mean_path = np.average(path_lengths, weights=text.vocabulary.kept_counts(job.sample))
    targets = job.negative + 1 if job.negative else mean_path
    # Each target has a dot product and two updates. Each word of a CBOW window is summed and updated.
    operations = job.size * (3 * targets + (0 if job.sg else 2 * (job.window + 1)))
    limit = operations / multiply_adds_per_ns
    print(
        f"\n{setting}, {task.framework.runtime()}: {measured:.0f} ns a {'pair' if job.sg else 'window'}, "
        f"against {limit:.0f} ns for its {operations:,.0f} multiply-adds alone"
    )
    assert measured > limit  # or the limit is measured wrongly


@pytest.mark.parametrize("setting", ["sg-ns", "sg-hs"])
def test_two_workers_against_one(benchmark, tmp_path, setting):
    """gensim races too, since it shows what two cores of this machine give to threads that share their matrices."""
    bench = Bench(output_dir=tmp_path, rounds=1, workers=[1, 2], progress=False)
    ready = [
        one.name
        for one in bench.plan.frameworks
        if one.name in ("gensim", *OURS) and not why_unavailable(one)
    ]
    results = benchmark.pedantic(bench.race, (ready, setting)).results.values()
    by_run = {(one.record.framework, one.record.settings.workers): one for one in results}
    seconds = {key: one.record.median(TRAINING_TIME) for key, one in by_run.items()}
    for name in ready:
        scores = " and ".join(f"{by_run[name, workers].scores['wordsim353']:.3f}" for workers in (1, 2))
        one_s, two_s = seconds[name, 1], seconds[name, 2]
        print(
            f"\n{name}: {one_s:.1f} and {two_s:.1f} s, {one_s / two_s:.2f}×; "
            f"{two_s / seconds['gensim', 2]:.2f}× gensim's time; WS-353 {scores}"
        )
    assert all(one.ok for one in results)
    assert [name for name in ready if name in OURS and seconds[name, 1] < 1.8 * seconds[name, 2]] == []


def test_reading_beside_gensim(benchmark, bench, tmp_path):
    source = {"fname": bench.plan.options.fname} if bench.plan.options.fname else {"corpus": "planted:17m"}
    text = Bench(**source, output_dir=tmp_path, progress=False).prepare_corpus().path

    def run(script, path, min_count=5):
        command = [sys.executable, "-c", script, str(path), str(min_count)]
        result = measure(Child(command, tmp_path, log := tmp_path / "log"))
        return float(log.read_text()), result.peak_memory_mib

    pairs = benchmark.pedantic(lambda: [(run(WE_READ, text), run(GENSIM_COUNTS, text)) for _ in range(3)])
    ours_s, theirs_s = (statistics.median(pair[side][0] for pair in pairs) for side in (0, 1))
    with (tmp_path / "tenfold").open("wb") as tenfold:
        for _ in range(10):
            with text.open("rb") as once:
                shutil.copyfileobj(once, tenfold)
    once_mib, (_, ten_mib) = pairs[0][0][1], run(WE_READ, "tenfold", min_count=50)  # the same vocabulary
    (tmp_path / "tenfold").unlink()
    print(
        f"\n{ours_s:.2f} s against {theirs_s:.2f} s; {once_mib:.0f} MiB, and {ten_mib:.0f} for ten times the text"
    )
    assert ours_s < theirs_s / 2
    assert ten_mib < 1.1 * once_mib
