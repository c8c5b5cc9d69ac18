"""`-m scaling`: each training again with 1, 2, 4… workers, and on a quarter and a half of the corpus."""

import pytest

from benchmarks import test_training as plain
from w2vbench.plugin.suite import current_suite


def pytest_generate_tests(metafunc):
    plain.parametrize(metafunc, current_suite(metafunc.config).scaling_tasks)


@pytest.mark.scaling
def test_scaling(benchmark, train, task, corpus, thresholds):
    """Each point of a curve is measured and checked as any other training is."""
    plain.test_training(benchmark, train, task, corpus, thresholds)
