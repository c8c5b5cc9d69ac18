"""`-m scaling`: each training again with 1, 2, 4… workers, and on a quarter and a half of the corpus."""

import pytest

from benchmarks import test_training as plain

pytest_generate_tests = plain.pytest_generate_tests


@pytest.mark.scaling
@pytest.mark.benchmark(timer=plain.child_clock, cprofile=False)
def test_scaling(benchmark, run, entry, corpus, scorer, thresholds):
    """Each point of a curve is measured and checked as any other training is."""
    plain.test_training(benchmark, run, entry, corpus, scorer, thresholds)
