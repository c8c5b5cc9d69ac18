"""`--target NAME=VALUE`: for each framework and setting, the shortest whole training that reaches a score."""

import pytest

from benchmarks import test_training as plain
from w2vbench.plugin.suite import current_suite


def pytest_generate_tests(metafunc):
    suite = current_suite(metafunc.config)
    plain.parametrize(metafunc, suite.tasks if suite.plan.target else [])


def test_target(task, shortest_training):
    if not shortest_training.is_sound:  # "not reached" is a result, not a failure
        pytest.fail(shortest_training.explanation, pytrace=False)
