"""Ways to get a report of made-up runs, and to read it."""

from functools import partial
from pathlib import Path

from tests.made_up import raced, record
from w2vbench.cli import main
from w2vbench.report.console import as_text
from w2vbench.report.overview import Overview
from w2vbench.report.terminal import print_overview
from w2vbench.store.history import History
from w2vbench.store.saved_run import SavedRun

AWKWARD = "=<b>a|b</b> *c* [d](e) _f_ @g 100% \\h{i} https://j.k"


def named(runs):
    return [SavedRun(**dict(one) | {"name": f"run{number}"}) for number, one in enumerate(runs)]


def overview(*runs):
    return Overview.of_records([record for one in named(runs) for record in one.records])


def board(*runs):
    (only,) = overview(*runs).searches_and_boards
    return only


def columns(table):
    return {column.title: [cell.text for cell in cells] for column, cells in table.cells.items()}


def printed(run, verbose=False):
    return as_text(partial(print_overview, overview=Overview.of_run(run), verbose=verbose))


def save(*runs):
    return [History(Path("persistent/history")).add(one, one.platform) for one in runs]


def export(name, *words):
    assert main(["report", *map(str, words), "--output", name]) == 0
    return Path(name).read_text(encoding="utf-8")


def race_of_three():
    """One is fast but poor, one is good, and one is as good with less memory."""
    return raced(
        record([2] * 3, memory=50, score=0.3, framework="sloppy"),
        record([10] * 3, memory=500, score=0.49, framework="originalc"),
        record([15] * 3, memory=100, score=0.5),
    )
