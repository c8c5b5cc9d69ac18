"""Exports of real trainers, and their scripts run without the package."""

import csv
import json
import os
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import w2vbench
from tests.made_up_logs import communities, sessions
from tests.user import ANY_QUALITY
from w2vbench.quality.vector_files import read_vectors

SHORT = ("--settings", "sg-hs", "--size", "8", "--epochs", "2", "--workers", "1")
LOG = ("--fname", "log.csv", "--text-column", "item", "--group-by", "session", "--keep-order", "--next-item")
PLANTED = ("--corpus", "planted:100k", *SHORT)


def run_script(script, *words, **variables):
    """Run it from another folder, and return the vectors that it wrote in place of the exported ones."""
    vectors = script.with_name("vectors.txt")
    vectors.unlink(missing_ok=True)
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    # These choose the kernels, which each round in their own way.
    blas = {name: value for name, value in os.environ.items() if name.startswith("OPENBLAS_")}
    command = [*([sys.executable] if script.suffix == ".py" else []), script, *words]
    subprocess.run(command, cwd="/", env={"PATH": path, **blas, **variables}, check=True, capture_output=True)
    return vectors.read_bytes()


def printed_text(outcome):
    """Return the path of the prepared text, from the command that an export prints."""
    return shlex.split(outcome.out.rpartition("To train them again: ")[2])[-1]


def write_log(user, log):
    with (user.folder / "log.csv").open("w", encoding="utf-8", newline="") as file:
        rows = ((number, item) for number, session in enumerate(log) for item in session)
        csv.writer(file).writerows([("session", "item"), *rows])


def all_bytes(folder):
    return b"\n".join(bytes(path) + path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_a_log_is_exported_whole_with_its_successors_and_scores(user):
    write_log(user, log := sessions() + [["i1", "rare"]] * 5)  # only ever last, which a run holds out
    ran = user.run(*LOG, *SHORT, "--frameworks", "gensim", "--rounds", "1")
    assert "To train it on everything: w2vbench export gensim --fname log.csv" in ran.out

    outcome = user.call("export", "gensim", *LOG, *SHORT, "--output", "model")

    assert outcome.status == 0, outcome.text
    folder, counts = user.folder / "model", Counter(item for session in log for item in session)
    assert set(read_vectors(folder / "vectors.txt").words) == {item for item in counts if counts[item] >= 5}
    after = Counter(b for one in log for a, b in zip(one, one[1:], strict=False) if a == "i1" != b)  # noqa: RUF007
    successors = map(json.loads, (folder / "successors.jsonl").read_text().splitlines())
    of_one = next(one for one in successors if one["item"] == "i1")
    assert of_one["counts"] == [count for _, count in after.most_common(10)]
    assert of_one["successors"][0] == after.most_common(1)[0][0]
    manifest = json.loads((folder / "manifest.json").read_text())
    assert manifest["scores"]["hit_rate"] == user.records()["gensim"]["rounds"][0]["quality"]["hit_rate"]
    assert manifest["corpus"]["tokens"] == counts.total()
    assert "w2vbench" not in (folder / "train.py").read_text()
    assert (folder / "vectors.txt").read_bytes() == run_script(folder / "train.py", printed_text(outcome))
    for wrong in [], [user.folder / "log.csv"]:
        with pytest.raises(subprocess.CalledProcessError) as refusal:
            run_script(folder / "train.py", *wrong)
        assert b"Give the path of the prepared text" in refusal.value.stderr


def test_ids_are_the_users_byte_for_byte(user):
    own = ["A B", "A  B", "A\tB", "A\N{NO-BREAK SPACE}B", 'say  "hi"', " padded ", "</s>", "é " * 60 + "long"]
    write_log(
        user,
        [
            [dict(zip([f"i{n}" for n in range(8)], own, strict=True)).get(item, item) for item in one]
            for one in sessions()
        ],
    )
    assert user.call("export", "simd", *LOG, *SHORT, "--output", "model").status == 0
    ids = json.loads((user.folder / "model/ids.json").read_text("utf-8"))
    words = read_vectors(user.folder / "model/vectors.txt").words
    assert sorted(ids.get(word, word) for word in words) == sorted([*own, *(f"i{n}" for n in range(8, 300))])


def test_nothing_rare_and_no_filter_or_secret_is_in_an_export(user):
    rare = ["Erika Mustermann", "once_only", "__label__private", "four times"]
    write_log(user, [*sessions(), *(["i1", one, "i2"] for one in [*rare, *["four times"] * 3])])
    side = user.actor("random", "--pin", "917x", "--code", "Q7", "--token=hunter2hunter2")[1]
    filters = ("--where", "item != 'a customer'", "--missing", "NULL,an employee")

    outcome = user.call("export", side, *LOG, *SHORT, *filters, *ANY_QUALITY, "--output", "model")

    assert outcome.status == 0, outcome.text
    found = all_bytes(user.folder / "model")
    private = ["Erika", "once_only", "private", "four", "customer", "employee", "917x", "Q7", "hunter2"]
    assert [word for word in private if word.encode() in found] == []
    with pytest.raises(subprocess.CalledProcessError):
        run_script(user.folder / "model/train.sh", printed_text(outcome))
    assert run_script(
        user.folder / "model/train.sh",
        printed_text(outcome),
        HIDDEN_1="random",
        HIDDEN_2="1",
        HIDDEN_3="2",
        HIDDEN_4="3",
    )


@pytest.mark.heavy
def test_no_setting_of_the_users_is_in_sparks_script(tmp_path, require, monkeypatch):
    require("spark")
    monkeypatch.setenv("SPARK_SUBMIT_OPTS", "-Dpin=918")
    spark = {"spark_conf": ["spark.pin=917"], "spark_stage": "file:///private", "spark_master": "local[9]"}
    task = w2vbench.Bench("planted:4k", output_dir=tmp_path / "out", progress=False, **spark).task(
        "spark", "sg-hs"
    )
    task.framework.write_script(task.job(), tmp_path)
    script = (tmp_path / "train.sh").read_text().replace(task.job().corpus_sha256, "")
    assert [word for word in ("917", "918", "private", "local[9]") if word in script] == []


def test_a_graph_is_walked_on_all_its_edges_and_its_corpus_is_for_the_owner_only(user, require):
    require("originalc")
    edges = communities()
    (user.folder / "edges.csv").write_text("source,target\n" + "".join(f"n {a},n {b}\n" for a, b in edges))
    bench = w2vbench.Bench(edges=user.folder / "edges.csv", output_dir=user.folder / "out", progress=False)

    exported = bench.export(
        "originalc", user.folder / "model", "sg-hs", size=8, epochs=1, workers=1, with_corpus=True
    )

    walks = [line.split() for line in (exported.folder / "corpus.txt").read_text().splitlines()]
    steps = {frozenset(walk[at : at + 2]) for walk in walks for at in range(len(walk) - 1)}
    assert steps == {frozenset([f"n_{a}", f"n_{b}"]) for a, b in edges}
    assert json.loads((exported.folder / "ids.json").read_text())["n_3"] == "n 3"
    assert (exported.manifest["scores"], exported.manifest["corpus"]["reading"][0]) == (None, "--walks=10")
    assert {path.stat().st_mode & 0o077 for path in exported.folder.iterdir()} == {0}
    shipped = read_vectors(exported.vectors)
    assert "</s>" not in shipped.words
    run_script(exported.folder / "train.sh")
    assert (read_vectors(exported.vectors).in_order(shipped.words).matrix == shipped.matrix).all()


@pytest.mark.slow
@pytest.mark.heavy
def test_a_trainer_of_ours_goes_beside_its_script(user, require):
    require("pytorch")
    outcome = user.call("export", "pytorch", *PLANTED, "--output", "model")
    assert outcome.status == 0, outcome.text
    shipped = (user.folder / "model/vectors.txt").read_bytes()
    assert shipped == run_script(user.folder / "model/train.sh", printed_text(outcome))


TRAINER = """
import sys
from gensim.models import Word2Vec
corpus, output = sys.argv[1:]
model = Word2Vec(corpus_file=corpus, vector_size=8, sg=1, hs=1, negative=0, sample=0, workers=1, sorted_vocab=0)
model.wv.save_word2vec_format(output, binary=True, sort_attr="none")
"""


@pytest.mark.slow
@pytest.mark.heavy
def test_scores_are_those_of_the_same_code_and_scoring_and_any_trainers_vectors_are_sorted_text(user):
    write_log(user, log := sessions())
    (user.folder / "train.py").write_text(TRAINER)
    command = json.dumps([sys.executable, "./train.py", "{corpus}", "{output}"])
    (user.folder / "mine.toml").write_text(f'name = "mine"\nobjectives = ["sg-hs"]\ncommand = {command}')
    reading = {"text_column": "item", "group_by": "session", "keep_order": True, "next_item": True}
    bench = w2vbench.Bench(
        fname=user.folder / "log.csv", output_dir=user.folder / "out", progress=False, **reading
    )
    measured = bench.train(side := user.folder / "mine.toml", "sg-hs", rounds=1)

    same = bench.export(side, user.folder / "same", "sg-hs")
    assert same.manifest["scores"]["hit_rate"] == measured.scores["hit_rate"]
    header, *rows = same.vectors.read_text("ascii").splitlines()
    counts = Counter(item for session in log for item in session)
    assert (header, [counts[row.split()[0]] for row in rows]) == (
        "300 8",
        sorted(counts.values(), reverse=True),
    )

    assert bench.export(side, user.folder / "longer lists", "sg-hs", top_k=50).manifest["scores"] is None
    (user.folder / "train.py").write_text(TRAINER.replace("sample=0", "sample=0, window=1"))
    assert bench.export(side, user.folder / "edited", "sg-hs").manifest["scores"] is None


@pytest.mark.parametrize("corpus", ["planted:100k", "planted:4k"])
@pytest.mark.heavy
def test_vectors_that_learned_nothing_are_not_shipped(user, corpus):
    flags = ("--corpus", corpus, *SHORT, "--epochs", "20" if corpus.endswith(":4k") else "1")
    outcome = user.call("export", "simd", *flags, "--alpha", "1e-9", "--output", "model")
    assert (outcome.status, "not shown to have learned" in outcome.err) == (2, True)
    assert not (user.folder / "model").exists()
    assert user.call("export", "simd", *flags, "--output", "model").status == 0


def test_a_folder_with_files_is_refused_and_a_failure_leaves_nothing(user):
    (user.folder / "model").mkdir()
    (user.folder / "model/.mine").write_text("kept")
    refused = user.call("export", "simd", "--corpus", "planted:100k", "--output", "model")
    assert (refused.status, "never replaces" in refused.err) == (2, True)
    assert [path.name for path in (user.folder / "model").iterdir()] == [".mine"]

    failed = user.call("export", user.actor("crash")[1], *PLANTED, "--output", "new")
    assert (failed.status, "nothing was exported" in failed.err) == (2, True)
    assert sorted(path.name for path in user.folder.iterdir()) == ["crash.toml", "model", "persistent"]


def test_a_full_mount_gets_no_cut_file_and_the_training_is_not_lost(user):
    (user.folder / "model").mkdir()
    in_a_small_mount = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    mount = "mount -t tmpfs -o size=16k none model"
    if subprocess.run([*in_a_small_mount, mount], cwd=user.folder, capture_output=True).returncode:
        pytest.skip("this user cannot mount a small disk")
    export = shlex.join([sys.executable, "-m", "w2vbench", "export", "simd", *PLANTED, "--output", "model"])

    done = subprocess.run(
        [*in_a_small_mount, f"{mount}; {export} || echo $?; ls -A model"],
        cwd=user.folder,
        capture_output=True,
        text=True,
    )

    assert (done.stdout, "No space left" in done.stderr) == ("2\n", True), done.stderr
    kept = Path(done.stderr.partition("the whole export is in ")[2].partition(", so")[0])
    words = json.loads((kept / "manifest.json").read_text())["corpus"]["vocabulary"]
    assert len(read_vectors(kept / "vectors.txt").words) == words
