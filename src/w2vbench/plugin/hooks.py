"""The plugin of our own suite. It has no entry point, because flags such as --workers would break other projects."""

import pytest

from w2vbench.flags import RUN_FLAGS, SUITE_FLAGS, add_flags
from w2vbench.plugin.recording import as_usage_error
from w2vbench.plugin.suite import Suite

pytest_plugins = ["w2vbench.testing"]


def pytest_addoption(parser: pytest.Parser) -> None:
    for title, flags in (RUN_FLAGS | SUITE_FLAGS).items():
        add_flags(flags, parser.getgroup(f"w2vbench: {title}").addoption)


def pytest_configure(config: pytest.Config) -> None:
    with as_usage_error():
        suite = Suite(config)
    for family in dict.fromkeys(framework.family for framework in suite.plan.frameworks):
        config.addinivalue_line("markers", f"{family}: trains with {family}")
    config.pluginmanager.register(suite, Suite.NAME)
