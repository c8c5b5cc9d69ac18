"""Every framework under every setting: trained in a fresh process, measured, scored and checked."""

import pytest

from w2vbench.plugin.clock import child_clock
from w2vbench.plugin.hooks import current_run
from w2vbench.results.record import Status


def pytest_generate_tests(metafunc):
    """Framework × setting, as the flags chose them. Select with `-k sg-ns`, `-m cpu` or `-m gensim`."""
    cases = []
    for entry in current_run(metafunc.config).plan.entries:
        marks = [getattr(pytest.mark, name) for name in (entry.framework.device, entry.framework.family)]
        cases.append(pytest.param(entry, id=entry.id, marks=marks))
    metafunc.parametrize("entry", cases, indirect=True)


@pytest.mark.benchmark(timer=child_clock, cprofile=False)
def test_training(benchmark, run, entry, corpus, scorer, thresholds):
    training = run.new_training(benchmark.name, entry, corpus, scorer, thresholds)

    def train_once():
        record = run.train_round(training)
        # It ran to its end, wrote sound vectors for the right words, and reached every threshold.
        assert record.status is Status.OK, training.explain_failure()
        child_clock.advance(record.rounds[-1].wall_s)

    benchmark.pedantic(train_once, rounds=run.plan.options.rounds, iterations=1)
