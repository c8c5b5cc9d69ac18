"""How `diff` and the neighbours scale to a million vectors: `pytest benchmarks/diff_speed.py -s`."""

import sys

import numpy as np
import pytest

from w2vbench.measure.child import Child, measure
from w2vbench.quality.vector_files import write_vectors
from w2vbench.quality.vectors import Vectors

WORDS, SIZE = 1_000_000, 100
MATRIX_MIB = WORDS * SIZE * 4 / 2**20
NEIGHBOURS = """
from pathlib import Path
from w2vbench.quality.approximate import all_nearest
from w2vbench.quality.neighbours import Search
from w2vbench.quality.vector_files import read_vectors
print(f"recall {all_nearest(Search.by_cosine(read_vectors(Path('old.txt'))), 10, print)[1]:.0%}")
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two models that know the same 20,000 groups of words, each with its own noise, and word pairs to score them."""
    folder, draw = tmp_path_factory.mktemp("million"), np.random.default_rng(0)
    truth = draw.standard_normal((20_000, SIZE), np.float32)[draw.integers(20_000, size=WORDS)]
    words = [f"w{row}" for row in range(WORDS)]
    for name in "old.txt", "new.txt":
        write_vectors(
            Vectors(words, truth + 0.6 * draw.standard_normal(truth.shape, np.float32)), folder / name
        )
    pairs = draw.choice(WORDS, (2_000, 2), replace=False)
    (folder / "rated.csv").write_text("".join(f"w{a},w{b},{truth[a] @ truth[b]}\n" for a, b in pairs))
    return folder


@pytest.mark.parametrize(
    ("arguments", "matrices"),
    [
        pytest.param(
            ["-m", "w2vbench", "diff", "old.txt", "new.txt", "--word-pairs", "rated.csv"], 2, id="diff"
        ),
        pytest.param(["-c", NEIGHBOURS], 1, id="neighbours"),
    ],
)
def test_a_million_vectors(benchmark, folder, arguments, matrices):
    log = folder / "log"
    result = benchmark.pedantic(measure, [Child([sys.executable, *arguments], folder, log)])
    assert not result.exit_status, log.read_text()
    times = result.peak_memory_mib / (matrices * MATRIX_MIB)
    print(f"\n{log.read_text()[-1_500:]}")
    print(f"{result.wall_s:.0f} s in {result.peak_memory_mib:.0f} MiB, {times:.1f} times the matrices")
    assert result.wall_s < 600
    assert times < 3
