import json

import numpy as np
import pytest
from scipy.stats import spearmanr

import w2vbench
from w2vbench.quality.vector_files import write_vectors
from w2vbench.quality.vectors import Vectors

WORDS = [f"w{at}" for at in range(600)]
TRUTH = np.random.default_rng(0).normal(size=(600, 8))
PAIRS = np.random.default_rng(1).choice(600, (900, 2))
PAIRS = PAIRS[PAIRS[:, 0] != PAIRS[:, 1]]


def cosines(matrix, pairs):
    units = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
    return (units[pairs[:, 0]] * units[pairs[:, 1]]).sum(axis=1)


@pytest.fixture(autouse=True)
def _rated(_in_own_folder, tmp_path):
    rows = (f"w{a},w{b},{rating}\n" for (a, b), rating in zip(PAIRS, cosines(TRUTH, PAIRS), strict=True))
    (tmp_path / "rated.csv").write_text("".join(rows))


def noisy(tmp_path, name, noise, seed, rows=range(600)):
    matrix = np.float32(TRUTH + np.random.default_rng(seed).normal(0, noise, TRUTH.shape))
    write_vectors(Vectors([WORDS[row] for row in rows], matrix[list(rows)]), tmp_path / name)
    return matrix


def test_the_interval_is_a_bootstraps_where_the_vocabularies_differ(tmp_path):
    old = noisy(tmp_path, "old", 0.5, 2, [row for row in range(600) if row % 40 != 39])
    new = noisy(tmp_path, "new", 0.7, 3, [row for row in reversed(range(600)) if row % 30 != 28])

    found = w2vbench.diff("old", "new", word_pairs="rated.csv", progress=False)

    shared = PAIRS[((PAIRS % 40 != 39) & (PAIRS % 30 != 28)).all(axis=1)]
    ratings, before, after = (cosines(one, shared) for one in (TRUTH, old, new))

    def change(rows):
        return (
            spearmanr(ratings[rows], after[rows]).statistic - spearmanr(ratings[rows], before[rows]).statistic
        )

    resampled = list(map(change, np.random.default_rng(4).integers(len(shared), size=(300, len(shared)))))
    low, high = np.quantile(resampled, [0.025, 0.975])
    finding = found.findings[0]
    assert (finding.metric, finding.verdict, found.ok) == ("rated", "regressed", False)
    assert finding.change == pytest.approx(change(np.arange(len(shared))), abs=1e-6)
    assert finding.high - finding.low == pytest.approx(high - low, rel=0.2)
    assert (found.lost, found.added) == (20, 15)


def test_the_neighbours_and_the_words_that_moved_most(tmp_path):
    matrix = noisy(tmp_path, "old", 0, 0)
    moved = matrix.copy()
    moved[7] *= -1
    write_vectors(Vectors(WORDS, moved[:, ::-1]), tmp_path / "new")  # in other coordinates

    found = w2vbench.diff("old", "new", word_pairs="rated.csv", progress=False)

    def nearest(rows):
        units = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        return [set(one[1:11]) for one in np.argsort(-units @ units.T, axis=1)]

    changed = [len(a - b) / 10 for a, b in zip(nearest(matrix), nearest(moved), strict=True)]
    assert found.neighbours_changed == pytest.approx(np.mean(changed))
    assert (found.moved[0].word, found.moved[0].changed, found.ok) == ("w7", 1, True)
    assert "never mix vectors of the two" in repr(found)


def test_losing_the_common_words_is_a_regression_whatever_the_rest_score(tmp_path):
    noisy(tmp_path, "old", 0.1, 2)
    noisy(tmp_path, "new", 0.1, 2, range(3, 600))
    found = w2vbench.diff("old", "new", word_pairs="rated.csv", progress=False)
    assert {one.metric: one.verdict for one in found.findings} == {
        "rated": "unchanged",
        "vocabulary_kept": "regressed",
    }
    assert found.lost_share == pytest.approx((1 + 1 / 2 + 1 / 3) / sum(1 / rank for rank in range(1, 601)))


def test_the_command_exits_by_its_verdict_and_writes_every_format(user, tmp_path):
    for name, noise in ("old", 0.3), ("worse<b>", 0.9):
        noisy(tmp_path, name, noise, 2)
    files = "--markdown", "summary.md", "--html", "page.html"

    outcome = user.call("diff", "old", "worse<b>", "--word-pairs", "rated.csv", "--json", *files)

    document = json.loads(outcome.out)
    assert (outcome.status, document["ok"], document["lost"], document["added"]) == (1, False, 0, 0)
    assert 0.5 < document["neighbours_changed"] < 1
    assert (tmp_path / "summary.md").read_text().startswith("### w2vbench: The new model fails: 1 regressed")
    assert "worse&lt;b&gt; against old" in (tmp_path / "page.html").read_text()
    assert user.call("diff", "worse<b>", "old", "--word-pairs", "rated.csv").status == 0
    unscored = user.call("diff", "old", "old")
    assert (unscored.status, "No score applies" in unscored.out) == (2, True)
    assert user.call("diff", "old", "old", "--markdown", "old").status == 2
    assert (tmp_path / "old").read_text().startswith("600 8")
