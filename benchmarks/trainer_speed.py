"""How our own trainers use workers and read text: `pytest benchmarks/trainer_speed.py -s [--fname CORPUS]`.

The reading is of `planted:17m` unless you give --fname, and the trainings are of `wiki-sample`.
"""

import shutil
import statistics
import sys

import pytest

from w2vbench import Bench
from w2vbench.frameworks.registry import why_unavailable
from w2vbench.measure.child import Child, measure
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
