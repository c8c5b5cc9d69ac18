"""How fast users' files are read, beside gensim: `pytest benchmarks/input_speed.py -s [--fname CORPUS]`.

Each figure is of a whole process, but for `build_vocab`'s, which is of that call alone.
Without --fname, the corpus is `planted:17m`.
"""

import json
import shutil
import statistics
import sys

import numpy as np
import pytest

from w2vbench.corpus.sources import built_in_corpus
from w2vbench.files.unpacking import unpack_one
from w2vbench.measure.child import Child, measure
from w2vbench.messages import silent
from w2vbench.quality.evaluation import Evaluation
from w2vbench.quality.vector_files import write_vectors
from w2vbench.quality.vectors import Vectors

GENSIM_EVALUATES = """
import json, sys
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
vectors = KeyedVectors.load_word2vec_format(sys.argv[1])
print(json.dumps({
    "analogy": vectors.evaluate_word_analogies(datapath("questions-words.txt"))[0],
    "wordsim353": vectors.evaluate_word_pairs(datapath("wordsim353.tsv"))[1][0],
    "simlex999": vectors.evaluate_word_pairs(datapath("simlex999.txt"))[1][0],
}))
"""
GENSIM_COUNTS = """
import sys, time
from gensim.models import Word2Vec
started = time.perf_counter()
Word2Vec().build_vocab(corpus_file=sys.argv[1])
print(time.perf_counter() - started)
"""
WE_PREPARE = """
import pathlib, sys
from w2vbench.corpus.prepared import prepare
prepare(pathlib.Path(sys.argv[1]), "corpus", 0.02).vocabulary(5)
"""


@pytest.fixture
def python(tmp_path, monkeypatch):
    """Runs Python with an empty cache of its own, and returns the measurement and the output."""
    monkeypatch.setenv("W2VBENCH_CACHE", str(tmp_path / "cache"))

    def measured(*words):
        result = measure(Child([sys.executable, *map(str, words)], tmp_path, log := tmp_path / "log"))
        assert not result.exit_status, log.read_text()
        return result, log.read_text()

    yield measured
    shutil.rmtree(tmp_path)


@pytest.fixture(scope="module")
def text(bench, tmp_path_factory):
    source = bench.plan.options.fname or built_in_corpus("planted:17m").fetch(silent).text
    with unpack_one(source) as packed, (path := tmp_path_factory.mktemp("text") / "text").open("wb") as plain:
        shutil.copyfileobj(packed.stream, plain)
    yield path
    path.unlink()


def write_made_up_vectors(path, count):
    """Every word of the three sets is there, among others, and about a third of the analogies come out right."""
    random = np.random.default_rng(0)
    *pair_sets, analogies = Evaluation.standard(count).standard_sets
    rows = {word: random.standard_normal(100) for one in pair_sets for pair in one.items for word in pair[:2]}
    for questions in analogies.items.values():
        offset = random.standard_normal(100)
        for first, second in dict.fromkeys(pair for a, b, c, d in questions for pair in ((a, b), (c, d))):
            rows[second] = (
                rows.setdefault(first, random.standard_normal(100)) + offset + random.normal(0, 2, 100)
            )
    words = [*rows, *(f"word{number}" for number in range(count - len(rows)))]
    matrix = random.standard_normal((count, 100), np.float32)
    matrix[: len(rows)] = list(rows.values())
    order = random.permutation(count)
    write_vectors(Vectors([words[at].lower() for at in order], matrix[order].round(6)), path)
    return path


def test_evaluate_beside_gensim(benchmark, python, tmp_path):
    vectors = write_made_up_vectors(tmp_path / "vectors.txt", 68_597)
    ours = []
    benchmark.pedantic(lambda: ours.append(python("-m", "w2vbench", "evaluate", vectors, "--json")), rounds=5)
    theirs, their_scores = python("-c", GENSIM_EVALUATES, vectors)

    seconds, output = statistics.median(result.wall_s for result, _ in ours), ours[0][1]
    print(
        f"\n{seconds:.2f} s against {theirs.wall_s:.1f} s: {theirs.wall_s / seconds:.1f}× faster; {their_scores}"
    )
    our_scores = json.loads(output[output.index("{") :])
    for name, score in json.loads(their_scores).items():
        assert our_scores[name]["score"] == pytest.approx(score, abs=1e-4)
    assert theirs.wall_s / seconds >= 8


def test_evaluate_a_million_words(benchmark, python, tmp_path):
    vectors = write_made_up_vectors(tmp_path / "vectors.txt", 1_000_000)
    result, _ = benchmark.pedantic(
        python, ("-m", "w2vbench", "evaluate", vectors, "--analogy-limit", 1_000_000)
    )
    matrix_mib = 400e6 / 2**20
    print(
        f"\n{result.wall_s:.1f} s, {result.peak_memory_mib:.0f} MiB, of which the matrix is {matrix_mib:.0f}"
    )
    assert result.peak_memory_mib < 2.5 * matrix_mib


def test_prepare_beside_gensim(benchmark, python, text, tmp_path):
    times = []

    def both():
        shutil.rmtree(tmp_path / "cache", ignore_errors=True)
        times.append((python("-c", WE_PREPARE, text)[0].wall_s, float(python("-c", GENSIM_COUNTS, text)[1])))

    benchmark.pedantic(both, rounds=3)
    first_s, theirs_s = map(statistics.median, zip(*times, strict=True))
    cached, _ = python("-c", WE_PREPARE, text)
    print(f"\n{first_s:.1f} s against build_vocab's {theirs_s:.1f} s; {cached.wall_s:.2f} s once cached")
    assert first_s <= 1.5 * theirs_s
    assert cached.wall_s < 1


@pytest.mark.parametrize("line_end", [b"\n", b" "], ids=["lines", "one line"])
def test_prepare_ten_times_the_text(benchmark, python, text, tmp_path, line_end):
    (tmp_path / "once").write_bytes(content := text.read_bytes().replace(b"\n", line_end))
    with (tmp_path / "tenfold").open("wb") as tenfold:
        tenfold.writelines([content] * 10)
    once, _ = python("-c", WE_PREPARE, "once")
    ten, _ = benchmark.pedantic(python, ("-c", WE_PREPARE, "tenfold"))
    print(
        f"\n{ten.wall_s:.1f} s, which is {ten.wall_s / once.wall_s:.1f} times; {ten.peak_memory_mib:.0f} MiB"
    )
    assert ten.wall_s < 13 * once.wall_s
    assert ten.peak_memory_mib < 500
