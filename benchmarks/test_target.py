"""`--target NAME=VALUE`: for each framework and setting, the shortest whole training that reaches a score."""

import pytest

from benchmarks import test_training as plain
from w2vbench.plugin.suite import current_suite


def pytest_generate_tests(metafunc):
    plan = current_suite(metafunc.config).plan
    plain.parametrize(metafunc, plan.tasks() if plan.target else [])


def test_target(search, task):
    result = search(task)

    if not result.is_sound:  # "not reached" is a result, not a failure
        pytest.fail(result.explanation, pytrace=False)
