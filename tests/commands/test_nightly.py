"""The export of a log, what it serves, and the nights that follow it."""

import csv
import json
import random
import shutil

import numpy as np
import pytest

import w2vbench
from tests.made_up_logs import communities
from tests.made_up_tasks import shelves, write_lines
from tests.user import code_blocks
from w2vbench.corpus.seen import Seen, hashes_of
from w2vbench.quality.vector_files import read_vectors, write_vectors

pytestmark = pytest.mark.slow
BASKETS = shelves(6_000)
TRAINING = {"size": 16, "workers": 1, "epochs": 10}
LOG = {"baskets": True, "progress": False}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nights")
    bench = w2vbench.Bench(
        fname=write_lines(folder / "log.txt", BASKETS), output_dir=folder / "out", **LOG, **TRAINING
    )
    return bench.export("simd", folder / "model", "sg-ns", precision="int8")


def tonight(first, folder, baskets, **keywords):
    bench = w2vbench.Bench(
        fname=write_lines(folder / "log.txt", baskets), output_dir=folder / "out", **LOG, **TRAINING
    )
    return bench.export("simd", folder / "model", "sg-ns", previous=first.folder, **keywords)


def lists_of(exported):
    lines = map(json.loads, (exported.folder / "neighbours.jsonl").read_text().splitlines())
    return {line["item"]: line["neighbours"] for line in lines}


def test_a_night_keeps_the_coordinates_learns_new_items_and_forgets_old_ones(first, tmp_path):
    today = [["new" if item == "i105" else item for item in basket] for basket in shelves(200, seed=1)]
    today += [["new", f"i{draw}"] for draw in (103, 104, 106, 107) * 10]
    baskets = [[item for item in basket if item != "i7"] for basket in BASKETS] + today

    second = tonight(first, tmp_path, [basket for basket in baskets if "i7" not in basket])

    lists = lists_of(second)
    assert "i7" not in lists
    assert {int(item[1:]) // 20 for item in lists["new"]} == {5}
    write_lines(tmp_path / "later.txt", shelves(2_000, seed=2))
    found = w2vbench.diff(first.folder, second.folder, fname=tmp_path / "later.txt", next_item=True, **LOG)
    assert (found.ok, found.lost_words, found.added_words) == (True, ["i7"], ["new"])
    assert found.cosine_with_itself > 0.99
    assert found.neighbours_changed == pytest.approx(second.manifest["previous"]["neighbours_changed"])
    by_a_new_seed = 1 - json.loads((second.folder / "baseline.json").read_text())["kept_by_a_new_seed"]
    assert found.neighbours_changed < by_a_new_seed


def shuffled(baskets):
    draw = random.Random(0)
    cut = len(baskets) * 6 // 10
    items = [item for basket in baskets[:cut] for item in basket]
    draw.shuffle(items)
    return [[items.pop() for _ in basket] for basket in baskets[:cut]] + baskets[cut:]


@pytest.mark.parametrize(
    ("spoil", "metric"),
    [
        (shuffled, "fit"),
        (
            lambda baskets: [[item for item in basket if int(item[1:]) % 2] for basket in baskets],
            "vocabulary_kept",
        ),
        (lambda baskets: [[item.upper() for item in basket] for basket in baskets], "vocabulary_kept"),
        (lambda baskets: baskets[:600], "tokens_trained"),
    ],
    ids=["shuffled", "half of the items", "another spelling", "a tenth"],
)
def test_a_bad_night_fails_and_writes_nothing(first, tmp_path, spoil, metric):
    with pytest.raises(w2vbench.ChangeError, match="Check tonight's data") as raised:
        tonight(first, tmp_path, spoil(BASKETS))
    assert metric in [one.metric for one in raised.value.findings if one.verdict == "regressed"]
    assert not (tmp_path / "model").exists()


def test_the_command_exits_with_1_until_the_change_is_accepted(first, user):
    write_lines(user.folder / "log.txt", BASKETS[:3_000])
    words = [
        "export",
        "simd",
        "--fname",
        "log.txt",
        "--baskets",
        "--settings",
        "sg-ns",
        "--size",
        "16",
        "--output",
        "model",
        "--previous",
    ]
    refused = user.call(*words, first.folder)
    assert (refused.status, "--accept-change" in refused.err) == (1, True)
    assert user.call(*words, first.folder, "--accept-change").status == 0
    assert json.loads((user.folder / "model/manifest.json").read_text())["previous"]["accepted_change"]


@pytest.mark.parametrize(
    ("damage", "keywords", "message"),
    [
        ("manifest.json", {}, "manifest.json .it is damaged"),
        ("baseline.json", {}, "baseline.json .it is damaged"),
        ("ids.json", {"size": 8}, "give --size 16, or start again"),
    ],
)
def test_an_unusable_previous_export_is_refused_before_the_training(
    first, tmp_path, damage, keywords, message
):
    (shutil.copytree(first.folder, tmp_path / "old") / damage).write_text("[]")
    bench = w2vbench.Bench(
        fname=first.folder.with_name("log.txt"), output_dir=tmp_path / "out", **LOG, **TRAINING
    )
    with pytest.raises(w2vbench.InputError, match=message):
        bench.export("simd", tmp_path / "model", "sg-ns", previous=tmp_path / "old", **keywords)
    assert not list(tmp_path.glob("out/runs/*/*round*.log"))


def test_questions_that_an_export_has_seen_are_refused(first, tmp_path):
    def score(baskets):
        path = write_lines(tmp_path / "asked.txt", baskets)
        return w2vbench.evaluate(first.folder, fname=path, next_item=True, **LOG)["hit_rate"].score

    assert score(shelves(1_000, seed=3, largest=14)) > 0.7
    with pytest.raises(w2vbench.InputError, match=r"was trained on at least \d+% of these questions"):
        score(shelves(500, seed=3) + [basket[::-1] for basket in BASKETS[-500:]])


def test_a_night_remembers_what_the_vectors_that_it_carries_on_have_seen(first, tmp_path):
    moved_window = tonight(first, tmp_path, BASKETS[1_000:] + shelves(1_000, seed=4), top_k=5)
    dropped = write_lines(tmp_path / "dropped.txt", BASKETS[:1_000])
    with pytest.raises(w2vbench.InputError, match=r"was trained on at least 9\d%"):
        w2vbench.evaluate(moved_window.folder, fname=dropped, next_item=True, **LOG)


def test_lines_are_forgotten_after_thirty_nights_whatever_the_sizes_of_the_filters():
    old, small, large = (
        hashes_of([f"{name}{at}"] for at in range(count))
        for name, count in zip("abc", (500, 90, 5_000), strict=True)
    )
    seen = Seen.of(old)
    for night in range(29):
        seen = Seen.of(large if night % 2 else small).after(seen)
    assert seen.least_share_of(old) > 0.9
    assert Seen.of(small).after(seen).least_share_of(old) == 0


def test_lists_are_compared_with_vectors_only_on_what_both_can_answer(first, tmp_path):
    bench = w2vbench.Bench(
        fname=write_lines(tmp_path / "log.txt", BASKETS), output_dir=tmp_path / "out", **LOG
    )
    counted = bench.export("cooccurrence", tmp_path / "counted").folder
    later = {"fname": write_lines(tmp_path / "later.txt", shelves(2_000, seed=2)), **LOG}

    found = w2vbench.diff(first.folder, counted, next_item=True, holdout=0.1, **later)

    assert [one.metric for one in found.findings] == ["hit_rate", "ndcg", "vocabulary_kept"]
    with pytest.raises(
        w2vbench.InputError, match="lists of only 10 items, and 20 are asked for; give --top-k 10"
    ):
        w2vbench.diff(first.folder, counted, next_item=True, top_k=20, **later)
    with pytest.raises(w2vbench.ChangeError, match=r"or the new top_k \(3, was 10\)"):
        bench.export("cooccurrence", tmp_path / "shorter", previous=counted, top_k=3)


def test_a_list_has_no_item_under_min_count(tmp_path):
    log = write_lines(tmp_path / "log.txt", [["a", "b", "c"]] * 50 + [["a", "secret"]])
    bench = w2vbench.Bench(fname=log, output_dir=tmp_path / "out", **LOG)
    exported = bench.export("popularity", tmp_path / "model")
    assert {item: set(others) for item, others in lists_of(exported).items()} == {
        "a": {"b", "c"},
        "b": {"a", "c"},
        "c": {"a", "b"},
    }
    assert not [path for path in exported.folder.glob("*.*") if b"secret" in path.read_bytes()]


def test_the_parts_of_an_export_can_be_compared(first, tmp_path):
    pruned = shutil.copytree(first.folder, tmp_path / "pruned")
    write_vectors(read_vectors(first.vectors).commonest(200), pruned / "vectors.txt")
    matrix, words = first.folder / "vectors.npy", first.folder / "words.txt"

    found = w2vbench.diff(matrix, pruned, old_words=words, progress=False)

    assert (found.lost, found.added, found.cosine_with_itself) == (100, 0, pytest.approx(1, abs=0.001))
    with pytest.raises(w2vbench.InputError, match="has its own words; leave out --words"):
        w2vbench.diff(matrix, first.vectors, words=words, progress=False)
    np.save(tmp_path / "bits.npy", np.packbits(np.load(matrix) > 0, axis=1))
    with pytest.raises(w2vbench.InputError, match="unsigned bytes, which may be packed bits"):
        w2vbench.evaluate(tmp_path / "bits.npy", words=words, progress=False)


def test_evaluate_asks_what_a_run_asks_and_knows_the_edges_that_an_export_has_seen(tmp_path):
    (tmp_path / "edges.csv").write_text("".join(f"{a},{b}\n" for a, b in communities()))
    graph = {"edges": tmp_path / "edges.csv", "columns": {"edges": [1, 2]}, "walk_length": 10}
    bench = w2vbench.Bench(**graph, output_dir=tmp_path / "out", rounds=1, size=16, progress=False)
    result = bench.train("fastrp", "sg-ns")
    assert bench.evaluate(result.vectors)["link_auc"].score == pytest.approx(result.scores["link_auc"])
    exported = bench.export("fastrp", tmp_path / "model", "sg-ns")
    assert len(lists_of(exported)) == 400
    with pytest.raises(w2vbench.InputError, match=r"was trained on at least 9\d%"):
        bench.evaluate(exported.folder)


def test_the_lists_have_the_users_ids_and_names_and_no_formula(tmp_path):
    odd = {"i0": "=1+1", "i1": "'quoted", "i2": "RED  MUG", "i3": "-5", "i4": "007"}
    with (tmp_path / "log.csv").open("w", newline="") as file:
        rows = (
            (at, odd.get(item, item), f"@name of {item}")
            for at, basket in enumerate(shelves(600, 2))
            for item in basket
        )
        csv.writer(file).writerows([("order", "item", "name"), (0, "007", "a slip"), *rows])
    log = {"fname": tmp_path / "log.csv", "text_column": "item", "group_by": "order", "label_column": "name"}
    bench = w2vbench.Bench(**log, output_dir=tmp_path / "out", top_k=4, **LOG)

    exported = bench.export("cooccurrence", tmp_path / "model")

    lists = lists_of(exported)
    assert set(odd.values()) <= lists.keys()
    rows = list(csv.DictReader(exported.neighbours.read_text().splitlines()))
    assert list(rows[0]) == ["item", "rank", "neighbour", "score", "item_label", "neighbour_label"]
    assert not any(row[key].startswith(tuple("=+-@")) for row in rows for key in row)
    read_back = [(row["item"].removeprefix("'"), row["neighbour"].removeprefix("'")) for row in rows]
    assert read_back == [(item, one) for item, some in lists.items() for one in some]
    assert {row["item_label"] for row in rows if row["item"] == "007"} == {"'@name of i4"}
    assert len((exported.folder / "fallback.csv").read_text().splitlines()) == 1 + 4
    assert all(name.startswith("@name of") for name in exported.examples)


def test_each_precision_is_measured_and_the_chosen_one_can_be_mapped(first):
    costs = {cost["precision"]: cost for cost in first.manifest["serving"]["costs"]}
    assert [cost["bytes"] - 128 for cost in costs.values()] == [300 * 64, 300 * 32, 300 * 16, 300 * 2]
    assert all(cost["query_ms"] > 0 and cost["load_s"] > 0 for cost in costs.values())
    assert costs["binary"]["neighbours_kept"] < 0.9 < costs["int8"]["neighbours_kept"]
    assert first.manifest["serving"]["smallest_level"] == "int8"
    stored = np.load(first.folder / "vectors.npy", mmap_mode="r")
    vectors = read_vectors(first.vectors)
    units = vectors.matrix / np.linalg.norm(vectors.matrix, axis=1, keepdims=True)
    assert (first.folder / "words.txt").read_text().split() == vectors.words
    assert stored / 127 * np.abs(units).max() == pytest.approx(units, abs=0.004)


def test_the_manuals_lines_load_an_export(first, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model").symlink_to(first.folder)
    blocks = [
        text.replace('"SKU-7"', '"i7"') for language, text in code_blocks("ship.md") if language == "python"
    ]
    assert len(blocks) == 4
    for block in blocks:
        exec(block, names := {})
        assert len(set(names["nearest"]) & set(lists_of(first)["i7"])) >= 9
