"""Every framework under every setting: trained in a fresh process, measured, scored and checked."""

from itertools import count

import pytest

from w2vbench.plugin.clock import child_clock
from w2vbench.plugin.hooks import current_run


def pytest_generate_tests(metafunc):
    """Framework × setting, as the flags chose them. Select with `-k sg-ns`, `-m cpu` or `-m gensim`."""
    cases = []
    for entry in current_run(metafunc.config).plan.entries:
        if entry.test == metafunc.function.__name__:
            marks = [getattr(pytest.mark, name) for name in (entry.framework.device, entry.framework.family)]
            cases.append(pytest.param(entry, id=entry.id, marks=marks))
    metafunc.parametrize("entry", cases, indirect=True)


@pytest.mark.benchmark(timer=child_clock, cprofile=False)
def test_training(benchmark, run, entry, corpus, scorer, thresholds):
    training = run.new_training(entry, run.plan.task(entry, corpus, scorer, thresholds))
    round_numbers = count(1)

    def train_once():
        finished = run.train_round(training, next(round_numbers))
        # It ran to its end, wrote sound vectors for the right words, and reached every threshold.
        assert finished, training.explain_failure()
        child_clock.advance(finished.wall_s)

    benchmark.pedantic(train_once, rounds=run.plan.options.rounds, iterations=1)

    regressions = run.regressions(training)  # none without --fail-on-regression
    assert not regressions, "\n".join(regressions)
