"""A whole run of real frameworks, and what it leaves behind."""

import json
import re
import statistics

import pytest

from tests.user import ANY_QUALITY, CHECKOUT, QUICK, User, finish
from w2vbench.quality.vector_files import read_vectors


@pytest.fixture(scope="module")
def done(tmp_path_factory, require):
    require("originalc")
    user = User(tmp_path_factory.mktemp("run"))
    outcome = user.run(
        *QUICK, "--rounds", "2", "--seed", "40", "--frameworks", "gensim", "originalc", "--batch-size", "64",
        "--platform", "[bold]a/b", "--benchmark-json", "new/folder/copy.json", "--verbose",
    )  # fmt: skip
    assert outcome.status == 0, outcome.text
    return user, outcome


def test_progress_and_the_leaderboard(done):
    user, outcome = done
    assert re.search(r"\[[34]/4\] originalc sg-hs\S*: [\d.]+ s, \d+ MiB, heldout 0\.\d+", outcome.out)
    rows = [line.split() for line in outcome.out.splitlines() if re.search(r"\d\) +[\d.]+× ", line)]
    medians = {b["params"]["framework"]: b["stats"]["median"] for b in user.saved()["benchmarks"]}
    assert [(row[0], row[1]) for row in rows] == [
        (name, f"{medians[name]:.2f}") for name in sorted(medians, key=medians.get)
    ]
    times = [
        b["stats"]["data"] for b in sorted(user.saved()["benchmarks"], key=lambda b: b["stats"]["median"])
    ]
    ratios = [round(slow / quick, 2) for quick, slow in zip(*times, strict=True)]
    assert rows[0][3] == "1.00×"
    assert min(ratios) <= float(rows[1][3].removesuffix("×")) <= max(ratios)
    for record in user.records().values():
        training_s = statistics.median(each["phases_s"]["training"] for each in record["rounds"])
        assert f"{98_000 * 5 / training_s:,.0f}" in outcome.out
    assert "originalc: ignores --batch_size and --seed" in outcome.out
    assert "\nFastest: " in outcome.out
    assert "; its first tokens: '" in outcome.out
    assert "not applicable to this corpus: wordsim353, simlex999, analogy" in outcome.out


@pytest.mark.parametrize("framework", ["gensim", "originalc"])
def test_the_saved_record(done, framework):
    user, _ = done
    (benchmark,) = (b for b in user.saved()["benchmarks"] if b["params"]["framework"] == framework)
    record = benchmark["extra_info"]
    assert benchmark["fullname"] == f"test_training[{framework}-sg-hs+size16+batch_size64-planted_100k]"
    assert benchmark["stats"]["data"] == [one["wall_s"] for one in record["rounds"]]
    assert (record["status"], record["device"], record["corpus"]["tokens"]) == ("ok", "cpu", 98_000)
    assert not any("/" in word for word in record["command"])
    assert [one["seed"] for one in record["rounds"]] == [40, 41]
    for one in record["rounds"]:
        assert min(one["phases_s"].values()) >= 0
        assert sum(one["phases_s"].values()) == pytest.approx(one["wall_s"])
        assert one["phases_s"]["training"] > one["phases_s"]["vocabulary"]
        assert 0 < one["mean_memory_mib"] <= one["peak_memory_mib"] >= one["peak_rss_mib"] > 50
        assert one["quality"]["heldout"] > 0.7
        assert one["quality"]["wordsim353"] is None
    assert (user.folder / "persistent" / record["log"]).read_text()
    assert len(list(user.folder.glob(f"persistent/vectors/{framework}-*"))) == 1


def test_the_run_writes_only_where_it_was_told(done):
    user, _ = done
    assert sorted(path.name for path in user.folder.iterdir()) == ["new", "persistent"]
    assert [path.name for path in user.saved_paths()] == ["0001_bold_a_b.json"]
    assert json.loads((user.folder / "new/folder/copy.json").read_text()) == user.saved()
    assert (user.saved()["w2vbench"]["schema"], user.saved()["w2vbench"]["platform"]) == (1, "[bold]a/b")


def test_pytest_benchmark_reads_the_saved_run(done):
    user, _ = done
    storage = ("--storage", "persistent/history")
    assert "0001_bold_a_b.json" in user.call(*storage, "list", module="pytest_benchmark").out
    compared = user.call(*storage, "compare", module="pytest_benchmark")
    assert compared.status == 0
    assert "test_training[originalc-sg-hs" in compared.out


@pytest.mark.slow
def test_pytest_takes_a_corpus_outside_the_checkout_with_awkward_words(user, require):
    require("originalc")
    words = ["</s>", "UNK", "é" * 60 + "a", "é" * 60 + "b", "語", "plain"]
    corpus = user.folder / ("long name " * 12 + "ü.txt")
    corpus.write_text("\u00a0".join(words * 3_000), "utf-8-sig")
    outcome = user.call(
        "benchmarks", "--fname", corpus, "--output-dir", user.folder / "persistent", "--rounds", "1",
        "--epochs", "1", "--frameworks", "gensim", "originalc", module="pytest", cwd=CHECKOUT,
    )  # fmt: skip
    assert outcome.status == 0, outcome.text
    assert "too small to judge" in outcome.out
    kept = [sorted(read_vectors(path).words) for path in user.folder.glob("persistent/vectors/*")]
    assert kept == [sorted(words)] * 2


@pytest.mark.slow
def test_the_child_gets_a_fresh_folder_and_capped_threads(user):
    outcome = user.run(
        *QUICK, *ANY_QUALITY, *user.actor("environment"), "-m", "environment", "--workers", "999"
    )
    assert "999 workers exceed" in outcome.out
    record = user.records()["environment"]
    assert (user.folder / "persistent" / record["log"]).read_text() == "999 999 corpus.txt\n"
    assert set(record["rounds"][0]["phases_s"].values()) == {None}


@pytest.mark.slow
@pytest.mark.heavy
def test_runs_at_once_are_all_saved(user):
    flags = ("run", *QUICK, *ANY_QUALITY, *user.actor("random"), "-m", "random", "--benchmark-save", "mine")
    assert [finish(process).status for process in [user.start(*flags), user.start(*flags)]] == [0, 0]
    assert [path.name for path in user.saved_paths()] == ["0001_mine.json", "0002_mine.json"]
