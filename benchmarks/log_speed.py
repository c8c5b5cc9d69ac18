"""How logs and graphs scale: `pytest benchmarks/log_speed.py -s [--fname LOG] [--edges GRAPH]`.

LOG is a table with a header, read as --text-column, --group-by and --order-by say. GRAPH has two nodes a line.
Without them, both are made up.
"""

import csv
import random
import sys
import time
from collections import Counter

import duckdb
import numpy as np
import pytest

from w2vbench.corpus.graph_files import read_graph
from w2vbench.corpus.reading import Reading
from w2vbench.files.reading import read_lines
from w2vbench.measure.child import Child, measure
from w2vbench.messages import silent
from w2vbench.quality.next_item import NextItems
from w2vbench.quality.vectors import Vectors

PREPARE = """
import ast, sys, w2vbench
bench = w2vbench.Bench(progress=False, **ast.literal_eval(sys.argv[1]))
bench.plan.tasks()[0].scorer
"""
READ_GRAPH = """
import collections, pathlib, sys
from w2vbench.corpus.graph_files import read_graph
from w2vbench.corpus.reading import Reading
read_graph(pathlib.Path(sys.argv[1]), Reading(), (), collections.Counter(), len)
"""
MOST_MIB = 500


@pytest.fixture
def prepare(tmp_path, monkeypatch):
    """All that comes before the first training, in a process of its own with an empty cache."""
    monkeypatch.setenv("W2VBENCH_CACHE", str(tmp_path / "cache"))

    def measured(keywords, script=PREPARE):
        result = measure(
            Child([sys.executable, "-c", script, str(keywords)], tmp_path, log := tmp_path / "log")
        )
        assert not result.exit_status, log.read_text()
        return result

    return measured


def require_linear(once, ten, most_mib=MOST_MIB):
    growth = ten.wall_s / once.wall_s
    print(
        f"\n{once.wall_s:.1f} s, and {ten.wall_s:.1f} s ({growth:.1f} times) in {ten.peak_memory_mib:.0f} MiB"
    )
    assert growth < 13
    assert ten.peak_memory_mib < most_mib


def write_rows(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)


@pytest.fixture
def events(bench):
    """The session, the item and the time of each."""
    if not (options := bench.plan.options).fname:
        draw = random.Random(0)
        return [(draw.randrange(25_000), draw.randrange(4_000), n) for n in range(500_000)]
    rows = csv.DictReader(line for _, line in read_lines(options.fname))
    return [(row[options.group_by], row[options.text_column], row[options.order_by]) for row in rows]


COLUMNS = {"group_by": "1", "text_column": "2", "order_by": "3"}


def test_ten_times_the_log(benchmark, prepare, events, tmp_path):
    for copies in 1, 10:
        rows = ((f"{session}-{n}", f"{item}-{n}", at) for n in range(copies) for session, item, at in events)
        write_rows(tmp_path / f"{copies}.csv", rows)
    once = prepare({"fname": "1.csv", "next_item": True, **COLUMNS})
    require_linear(once, benchmark.pedantic(prepare, [{"fname": "10.csv", "next_item": True, **COLUMNS}]))


@pytest.mark.parametrize(
    "select", [None, "SELECT column1 || '/' || column4 AS visit, column2, column3 FROM rows"]
)
def test_twenty_million_events(benchmark, prepare, tmp_path, select):
    for millions in 2, 20:
        duckdb.sql(
            f"COPY (SELECT hash(n) % {50_000 * millions}, hash(-n) % 40_000, n, 'a' FROM range({millions * 10**6}) "
            f"AS t(n)) TO '{tmp_path}/{millions}.csv' (HEADER false)"
        )
    flags = {"next_item": True, "select": select, **COLUMNS}
    once = prepare({"fname": "2.csv", **flags})
    require_linear(once, benchmark.pedantic(prepare, [{"fname": "20.csv", **flags}]), most_mib=600)


def test_one_session_of_two_million_rows(benchmark, prepare, tmp_path):
    write_rows(tmp_path / "one.csv", (("all", n % 4_000, -n) for n in range(2_000_000)))
    result = benchmark.pedantic(prepare, [{"fname": "one.csv", **COLUMNS}])
    print(f"\n{result.wall_s:.1f} s in {result.peak_memory_mib:.0f} MiB")
    assert result.peak_memory_mib < MOST_MIB


def test_ten_times_the_graph(benchmark, bench, prepare, tmp_path):
    if path := bench.plan.options.edges:
        edges = read_graph(path, Reading(), (), Counter(), silent).edges
    else:
        edges = np.random.default_rng(0).integers(8_000, size=(28_000, 2))
    for copies in 1, 10:
        write_rows(
            tmp_path / f"{copies}.csv", np.concatenate([edges + n * (edges.max() + 1) for n in range(copies)])
        )
    require_linear(prepare({"edges": "1.csv"}), benchmark.pedantic(prepare, [{"edges": "10.csv"}]))


def test_ten_million_edges(benchmark, prepare, tmp_path):
    np.savetxt(
        tmp_path / "edges.txt", np.random.default_rng(0).integers(1_000_000, size=(10_000_000, 2)), "%d"
    )
    result = benchmark.pedantic(prepare, ["edges.txt", READ_GRAPH])
    print(f"\n{result.wall_s:.1f} s in {result.peak_memory_mib:.0f} MiB")
    assert result.peak_memory_mib < 2 * MOST_MIB


def test_ten_thousand_queries_among_100_000_items(benchmark):
    """Every question is a hit, so that none is dropped early."""
    draw = np.random.default_rng(0)
    matrix = draw.standard_normal((100_000, 100), np.float32)
    matrix[10_000:20_000] = matrix[:10_000] + draw.normal(0, 0.1, (10_000, 100))
    items = list(map(str, range(len(matrix))))
    questions = NextItems(list(zip(items[:10_000], items[10_000:20_000], strict=True)), items)
    started = time.perf_counter()
    scores = benchmark.pedantic(questions.score, [Vectors(items, matrix)])
    print(f"\n{(seconds := time.perf_counter() - started):.1f} s")
    assert scores["hit_rate"].value == 1
    assert seconds < 10
