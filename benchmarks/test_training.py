"""Every framework under every setting: trained in a fresh process, measured, scored and checked."""

import pytest

from w2vbench.plan import Entry
from w2vbench.plugin.suite import current_suite


def pytest_generate_tests(metafunc):
    """Framework × setting, as the flags chose them. With --target, test_target.py runs instead."""
    plan = current_suite(metafunc.config).plan
    parametrize(metafunc, [] if plan.target else framework_by_setting(plan))


def framework_by_setting(plan):
    # Setting by setting, so that the rows of one table are trained close in time and meet the same noise.
    return [
        Entry(framework, setting, plan.corpus.name)
        for setting in plan.settings
        for framework in plan.frameworks
    ]


def parametrize(metafunc, entries):
    """Select with `-k sg-ns`, `-m cpu` or `-m gensim`."""
    cases = []
    for entry in entries:
        marks = [getattr(pytest.mark, name) for name in (entry.framework.device, entry.framework.family)]
        cases.append(pytest.param(entry, id=entry.id, marks=marks))
    metafunc.parametrize("entry", cases, indirect=True)


def test_training(benchmark, train, entry, corpus, thresholds):
    benchmark.group = f"{entry.setting.label} on {corpus.name}"

    # The rounds' times become this benchmark's. With --fail-on-regression, a regression fails the test too.
    result = train(entry.framework, entry.setting, corpus=corpus, min_quality=thresholds)

    assert result.is_sound, (
        "it should run to its end, and write usable vectors for exactly the corpus's words"
    )
    for score, threshold in thresholds.items():
        assert result.lowest(score) >= threshold, f"{score} should reach its threshold in every round"
