"""Methods other than word2vec, on the same data and questions. They run once the frameworks have trained."""

import pytest

from w2vbench.plugin.suite import current_suite


def pytest_generate_tests(metafunc):
    """Those of --alternatives, or those that suit your own task. Select them with `-m alternative`."""
    suite = current_suite(metafunc.config)
    tasks = [] if suite.plan.target else [task for task in suite.tasks if not task.framework.is_word2vec]
    cases = [
        pytest.param(task, id=task.id, marks=getattr(pytest.mark, task.framework.device)) for task in tasks
    ]
    metafunc.parametrize("task", cases, indirect=True)


@pytest.mark.alternative
def test_alternative(benchmark, train, task):
    benchmark.group = f"methods on {task.corpus.name}"

    result = train(task)

    assert result.ok, "it should run to its end, and give answers that can be scored"
