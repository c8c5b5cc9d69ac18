"""What the page and its charts hold, without a browser."""

import pytest

from tests.made_up import SETTINGS, changed, raced, record, run
from tests.report.helpers import overview
from w2vbench.report.charts import quality_against_time
from w2vbench.report.drawing import coloured, frontier, line
from w2vbench.report.page import as_html, sections
from w2vbench.store.record import Finding


def traces_of(*runs):
    (chart,) = quality_against_time(overview(*runs))
    return chart.data


def test_each_setting_has_its_own_shape_and_a_frontier_of_one_training_is_a_line():
    short = record([3], setting="sg-hs+epochs1", settings=changed(SETTINGS, epochs=1, negative=0))
    steps, *points, _, first, second = traces_of(run(short, record([30])))
    assert (steps["x"], steps["y"]) == ([3, 30], [0.5, 0.5])
    assert [one["marker"]["symbol"] for one in points] == ["circle", "square"]
    assert {key["name"]: key["marker"]["symbol"] for key in (first, second)} == {
        "sg-hs, 1 epoch": "circle-open",
        "sg-ns, 5 epochs": "square-open",
    }


def test_each_machine_has_its_own_shape():
    _, on_a, on_b, *_ = traces_of(run(record(), platform="a"), run(record(), platform="b"))
    assert on_a["marker"]["symbol"] != on_b["marker"]["symbol"]


def test_a_dash_means_the_same_for_every_framework():
    names = [("gensim", "gensim, workers 1"), ("gensim", "gensim, workers 2"), ("simd", "simd, workers 2")]
    one, two, other = coloured([(framework, line(name, [], [])) for framework, name in names])
    assert one["line"]["dash"] != two["line"]["dash"] == other["line"]["dash"]


def test_the_frontier_has_the_points_that_no_faster_one_matches():
    assert frontier([(7, 0.51), (2, 0.3), (6.5, 0.55), (36, 0.5), (2, 0.2)]) == [(2, 0.3), (6.5, 0.55)]


def test_the_frontier_does_not_climb_by_noise():
    records = [record([n], score=score, framework=f"f{n}") for n, score in {1: 0.5, 2: 0.55, 3: 0.7}.items()]
    for one in records:
        one.rounds[0].intervals["wordsim353"] = (0.4, 0.6)
    steps, *_ = traces_of(run(*records))
    assert (steps["x"], steps["y"]) == ([1, 3, 3], [0.5, 0.7, 0.7])


def test_quality_is_drawn_as_the_main_score():
    records = record(), record(framework="mine")
    for finished in (finished for one in records for finished in one.rounds):
        finished.quality["simlex999"] = 0.25
        finished.intervals = {"wordsim353": (0.44, 0.56), "simlex999": (0.17, 0.33)}
    _, points, *_ = traces_of(run(*records))
    assert (points["y"], points["error_y"]["array"]) == ([0.375], [pytest.approx(0.05)])


def test_the_first_chart_has_the_ratios_and_their_intervals():
    merged = overview(run(*raced(record([10, 10, 10]), record([19, 20, 21], framework="mine"))))
    (dots,), (lead, *_) = sections(merged)[0].charts[0].data, merged.boards[0].ranking.verdicts
    assert (dots["y"], dots["x"]) == (["gensim", "mine"], [1, pytest.approx(2, abs=0.01)])
    assert dots["x"][1] + dots["error_x"]["array"][1] == pytest.approx(1 + lead.high)


def test_the_latest_timing_stands_and_history_marks_what_happened():
    slower = [Finding(benchmark="it", metric="time", verdict="regressed")]
    merged = overview(
        run(record([10]), commit={"id": "abc123"}),
        run(record([20], framework_version="2.0", findings=slower), day=1),
        run(record([99], framework_version="2.0", contended=True), day=2),
    )
    assert [one.median("time") for one in merged.current] == [20]
    traces = {trace["name"]: trace for trace in sections(merged)[-1].charts[0].data}
    assert traces["gensim"]["y"] == [10, 20, None]
    assert traces["gensim"]["hovertext"][0] == "run0, 2026-01-01 00:00, 1.0, abc123"
    assert traces["regression"]["x"] == traces["new version"]["x"] == [1]


@pytest.mark.parametrize(
    ("runs", "words"),
    [(1, "There is no history yet"), (2, "once a benchmark has 5 runs"), (5, "No step was found")],
)
def test_a_history_without_steps_says_why(runs, words):
    assert words in as_html(overview(*(run(record(), day=day) for day in range(runs))))
