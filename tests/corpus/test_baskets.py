"""Baskets give one text and one set of questions, however their rows were ordered and saved."""

import json
import random
from collections import Counter
from itertools import permutations

import pytest

import w2vbench
from w2vbench.corpus.prepared import prepare
from w2vbench.corpus.reading import Reading

_draw = random.Random(0)
# Each is from one of 20 shelves of 15 items, and may hold an item twice.
BASKETS = [
    [f"i{15 * shelf + item}" for item in _draw.choices(range(15), k=_draw.randrange(1, 13))]
    for shelf in _draw.choices(range(20), k=1_500)
]
LOG = {"text_column": "item", "group_by": "basket", "baskets": True}


def write_log(path, seed):
    rows = [f"b{number},{item},{number}\n" for number, basket in enumerate(BASKETS) for item in basket]
    random.Random(seed).shuffle(rows)
    path.write_text("basket,item,time\n" + "".join(rows))
    return path


def text_and_questions(path, **reading):
    corpus = prepare(path, "log", 0.02, reading=Reading(next_item=True, **reading))
    return corpus.path.read_bytes(), corpus.held_out(), corpus.summary.last_items


@pytest.mark.parametrize("more", [{}, {"order_by": "time"}, {"order_by": "time", "split_time": "1000"}])
def test_the_order_of_the_rows_changes_nothing(tmp_path, more):
    first, second = (
        text_and_questions(write_log(tmp_path / "log.csv", seed), **LOG, **more) for seed in (1, 2)
    )
    assert first == second


def test_a_basket_a_line_and_a_list_a_record_give_the_same(tmp_path):
    expected = text_and_questions(write_log(tmp_path / "log.csv", 1), **LOG)
    (lines := tmp_path / "baskets.txt").write_text(
        "".join(" ".join(one[::-1]) + "\n" for one in BASKETS[::-1])
    )
    (records := tmp_path / "baskets.jsonl").write_text(
        "".join(json.dumps({"items": one}) + "\n" for one in BASKETS)
    )
    assert text_and_questions(lines, baskets=True) == expected
    assert text_and_questions(records, baskets=True, text_column="items") == expected


def test_each_basket_is_a_line_with_its_items_once_and_any_of_them_may_be_the_answer(tmp_path):
    path = write_log(tmp_path / "log.csv", 1)
    whole = list(prepare(path, "log", 0, reading=Reading(**LOG)).lines())
    assert sorted(map(sorted, whole)) == sorted(sorted(set(basket)) for basket in BASKETS)
    asked = prepare(path, "log", 0, reading=Reading(next_item=True, **LOG))
    assert asked.summary.last_items == [tuple(line[-2:]) for line in whole if line[1:]]
    assert list(asked.lines()) == [line[:-1] or line for line in whole]
    places = Counter(sorted(line).index(line[-1]) for line in whole if len(line) == 4)
    assert min(places[at] for at in range(4)) > 0.15 * places.total()


def test_a_split_in_time_trains_the_early_baskets_and_asks_the_late_ones(tmp_path):
    reading = Reading(next_item=True, order_by="time", split_time="1000", **LOG)
    corpus = prepare(write_log(tmp_path / "log.csv", 1), "log", 0, reading=reading)
    assert sorted(map(sorted, corpus.lines())) == sorted(sorted(set(basket)) for basket in BASKETS[:1000])
    late = [set(basket) for basket in BASKETS[1000:] if len(set(basket)) > 1]
    assert len(corpus.summary.last_items) == len(late)
    assert set(corpus.summary.last_items) <= {pair for basket in late for pair in permutations(basket, 2)}


@pytest.mark.parametrize(
    ("largest", "given", "window"),
    [(4, None, 5), (11, None, 11), (20, None, 19), (300, None, 49), (20, 5, 5)],
)
def test_the_window_spans_a_basket_unless_it_is_given(tmp_path, largest, given, window):
    (path := tmp_path / "baskets.txt").write_text(
        "a b\n" * 9 + " ".join(f"i{n}" for n in range(largest)) + "\n"
    )
    bench = w2vbench.Bench(fname=path, baskets=True, holdout=0, output_dir=tmp_path / "out", progress=False)
    task = bench.task("simd", "sg-ns", window=given)
    assert (task.setting.values.window, task.setting.label) == (window, "sg-ns")
    assert ("--window" in task.export_command) == bool(given)


def test_baskets_are_learned_and_exported(tmp_path):
    path = write_log(tmp_path / "log.csv", 1)
    bench = w2vbench.Bench(
        fname=path, next_item=True, size=16, output_dir=tmp_path / "out", progress=False, **LOG
    )
    result = bench.train("simd", "sg-ns", rounds=1)

    assert result.scores["hit_rate"] == pytest.approx(10 / 14, abs=0.08)  # ten of a shelf's other items

    exported = bench.export("simd", tmp_path / "model", "sg-ns")
    assert exported.manifest["scores"]["hit_rate"] == result.scores["hit_rate"]
    for line in map(json.loads, (exported.folder / "bought_together.jsonl").read_text().splitlines()):
        assert {int(item[1:]) // 15 for item in line["others"]} == {int(line["item"][1:]) // 15}
