"""What the page and its charts hold, without a browser."""

import pytest

from tests.made_up import SETTINGS, changed, record, run
from tests.report.test_answer import overview
from w2vbench.report.html.page import as_html
from w2vbench.report.html.trade_off import quality_against_time


def traces_of(*runs):
    (chart,) = quality_against_time(overview(*runs))
    return chart.data


def test_each_setting_has_its_own_shape_and_a_frontier_of_one_training_is_a_line():
    short = record([3], setting="sg-hs+epochs1", settings=changed(SETTINGS, epochs=1, negative=0))
    frontier, points, _, *keys = traces_of(run(short, record([30])))
    assert (frontier["x"], frontier["y"]) == ([3, 30], [0.5, 0.5])
    assert points["marker"]["symbol"] == ["circle", "square"]
    assert {key["name"]: key["marker"]["symbol"] for key in keys} == {
        "sg-hs, 1 epoch": "circle-open",
        "sg-ns, 5 epochs": "square-open",
    }


def test_each_machine_has_its_own_shape():
    _, points, *_ = traces_of(run(record(), platform="a"), run(record(), platform="b"))
    assert len(set(points["marker"]["symbol"])) == 2


@pytest.mark.parametrize(
    ("runs", "words"),
    [(1, "There is no history yet"), (2, "once a benchmark has 5 runs"), (5, "No step was found")],
)
def test_a_history_without_steps_says_why(runs, words):
    assert words in as_html(overview(*(run(record(), day=day) for day in range(runs))))
