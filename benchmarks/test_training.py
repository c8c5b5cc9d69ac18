"""Every framework under every setting: trained in a fresh process, measured, scored and checked."""

import pytest

from w2vbench.plugin.suite import current_suite


def pytest_generate_tests(metafunc):
    """Framework × setting, as the flags chose them. With --target, test_target.py runs instead."""
    suite = current_suite(metafunc.config)
    parametrize(
        metafunc, [] if suite.plan.target else [task for task in suite.tasks if task.framework.is_word2vec]
    )


def parametrize(metafunc, tasks):
    """Select with `-k sg-ns`, `-m cpu` or `-m gensim`."""
    cases = []
    for task in tasks:
        marks = [getattr(pytest.mark, name) for name in (task.framework.device, task.framework.family)]
        cases.append(pytest.param(task, id=task.id, marks=marks))
    metafunc.parametrize("task", cases, indirect=True)


def test_training(benchmark, train, task, corpus, thresholds):
    benchmark.group = f"{task.setting.label} on {corpus.name}"

    # It has raced before the first test, unless a fixture changes it: then it trains now, alone.
    # The rounds' times become this benchmark's. With --fail-on-regression, a regression fails the test too.
    result = train(task.with_corpus(corpus).with_thresholds(thresholds))

    assert result.is_sound, (
        "it should run to its end, and write usable vectors for exactly the corpus's words"
    )
    for score, threshold in thresholds.items():
        assert result.lowest(score) >= threshold, f"{score} should reach its threshold in every round"
