from w2vbench.frameworks.contract import AdapterOptions, Timeline
from w2vbench.frameworks.registry import Gensim


def durations(**starts):
    timeline = Timeline(Gensim(AdapterOptions()))
    for phase, when in starts.items():
        timeline.read(f"w2vbench: phase {phase}", when)
    return list(timeline.durations(started=100, wall_s=10).values())


def test_phases_divide_the_wall_time():
    assert durations(vocabulary=101, training=103, saving=109) == [1, 2, 6, 1]


def test_phases_without_both_edges_are_unknown():
    assert durations() == [None] * 4
    assert durations(training=103, saving=109) == [None, None, 6, 1]
    assert durations(vocabulary=101, training=103, saving=102)[2] is None
