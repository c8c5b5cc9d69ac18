"""Exports of real trainers, and their scripts run without the package."""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import w2vbench
from tests.made_up_logs import communities, sessions
from w2vbench.quality.vector_files import read_vectors

SHORT = ("--settings", "sg-hs", "--size", "8", "--epochs", "1", "--workers", "1")


def run_script(*command):
    """Run it from another folder, and return the vectors that it wrote in place of the exported ones."""
    vectors = Path(command[-1]).with_name("vectors.txt")
    vectors.unlink()
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    # These choose the kernels, which each round in their own way.
    blas = {name: value for name, value in os.environ.items() if name.startswith("OPENBLAS_")}
    subprocess.run(command, cwd="/", env={"PATH": path, **blas}, check=True, capture_output=True)
    return vectors.read_bytes()


def test_a_log_is_exported_whole_with_its_ids_successors_and_scores(user):
    log = [[item.replace("i7", "red mug ") for item in session] for session in sessions()]
    log += [["i1", "rare"]] * 5  # only ever last, which a run holds out
    rows = (f"{number},{item.strip()}\n" for number, session in enumerate(log) for item in session)
    (user.folder / "log.csv").write_text("session,item\n" + "".join(rows))
    flags = (
        "--fname",
        "log.csv",
        "--text-column",
        "item",
        "--group-by",
        "session",
        "--keep-order",
        "--next-item",
    )
    ran = user.run(*flags, *SHORT, "--frameworks", "gensim", "--rounds", "1")
    assert "To train it on everything: w2vbench export gensim --fname log.csv" in ran.out

    outcome = user.call("export", "gensim", *flags, *SHORT, "--output", "model")

    assert outcome.status == 0, outcome.text
    folder, counts = user.folder / "model", Counter(item.strip() for session in log for item in session)
    ids = json.loads((folder / "ids.json").read_text())
    assert ids["red_mug_1"] == "red mug 1"
    words = read_vectors(folder / "vectors.txt").words
    assert {ids.get(word, word) for word in words} == {item for item in counts if counts[item] >= 5}
    after = Counter(b for one in log for a, b in zip(one, one[1:], strict=False) if a == "i1" != b)  # noqa: RUF007
    successors = map(json.loads, (folder / "successors.jsonl").read_text().splitlines())
    of_one = next(one for one in successors if one["item"] == "i1")
    assert of_one["counts"] == [count for _, count in after.most_common(10)]
    assert of_one["successors"][0] == after.most_common(1)[0][0]
    manifest = json.loads((folder / "manifest.json").read_text())
    assert manifest["scores"]["hit_rate"] == user.records()["gensim"]["rounds"][0]["quality"]["hit_rate"]
    assert manifest["corpus"]["tokens"] == counts.total()
    assert "w2vbench" not in (folder / "train.py").read_text()
    assert (folder / "vectors.txt").read_bytes() == run_script(sys.executable, folder / "train.py")


def test_a_graph_is_walked_on_all_its_edges(user, require):
    require("originalc")
    edges = communities()
    (user.folder / "edges.csv").write_text("source,target\n" + "".join(f"n {a},n {b}\n" for a, b in edges))
    bench = w2vbench.Bench(edges=user.folder / "edges.csv", output_dir=user.folder / "out", progress=False)

    exported = bench.export("originalc", user.folder / "model", "sg-hs", size=8, epochs=1, workers=1)

    walks = [line.split() for line in (exported.folder / "corpus.txt").read_text().splitlines()]
    steps = {frozenset(walk[at : at + 2]) for walk in walks for at in range(len(walk) - 1)}
    assert steps == {frozenset([f"n_{a}", f"n_{b}"]) for a, b in edges}
    assert json.loads((exported.folder / "ids.json").read_text())["n_3"] == "n 3"
    assert exported.manifest["scores"] is None
    again = exported.vectors.read_text().splitlines()[1:], run_script(exported.folder / "train.sh")
    assert set(again[0]) <= set(again[1].decode().splitlines())


@pytest.mark.slow
def test_a_trainer_of_ours_goes_beside_its_script(user, require):
    require("pytorch")
    assert user.call("export", "pytorch", "--corpus", "planted:100k", *SHORT, "--output", "model").status == 0
    assert (user.folder / "model/vectors.txt").read_bytes() == run_script(user.folder / "model/train.sh")


def test_a_folder_with_files_is_refused_and_a_failure_leaves_nothing(user):
    (user.folder / "model").mkdir()
    (user.folder / "model/.mine").write_text("kept")
    refused = user.call("export", "gensim", "--corpus", "planted:100k", "--output", "model")
    assert (refused.status, "never replaces" in refused.err) == (2, True)
    assert [path.name for path in (user.folder / "model").iterdir()] == [".mine"]

    failed = user.call(
        "export", user.actor("crash")[1], "--corpus", "planted:100k", *SHORT, "--output", "new"
    )
    assert (failed.status, "nothing was exported" in failed.err) == (2, True)
    assert sorted(path.name for path in user.folder.iterdir()) == ["crash.toml", "model", "persistent"]


def test_a_secret_of_a_command_stays_out_of_the_export(user):
    side = user.actor("random", "--token", "hunter2hunter2")[1]
    assert user.call("export", side, "--corpus", "planted:100k", *SHORT, "--output", "model").status == 0
    assert [path.name for path in (user.folder / "model").iterdir() if "hunter2" in path.read_text()] == []
    assert "HIDDEN_1" in (user.folder / "model/train.sh").read_text()
