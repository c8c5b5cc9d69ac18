"""The pytest plugin. It has no entry point, because flags such as --workers would break other projects."""

import os

import pytest

from w2vbench.flags import RUN_FLAGS, SUITE_FLAGS, add_flags
from w2vbench.options import read_options
from w2vbench.plan import make_plan
from w2vbench.plugin.gating import GateFlags
from w2vbench.plugin.resuming import choose_folder
from w2vbench.plugin.run import Run
from w2vbench.plugin.saving import choose_history
from w2vbench.plugin.suite import Suite, as_usage_error
from w2vbench.report.console import StatusLine, plain_console


def pytest_addoption(parser: pytest.Parser) -> None:
    for title, flags in (RUN_FLAGS | SUITE_FLAGS).items():
        add_flags(flags, parser.getgroup(f"w2vbench: {title}").addoption)


def pytest_configure(config: pytest.Config) -> None:
    flags, xdist_input = config.option, getattr(config, "workerinput", None)
    # Our own copy of standard output, since pytest captures the usual one while a test runs.
    terminal = os.fdopen(os.dup(1), "w", errors="replace")
    config.add_cleanup(terminal.close)
    with as_usage_error():
        output = read_options(flags).output
        folder = choose_folder(flags, output, xdist_input)
        plan = make_plan(flags, config.rootpath / "benchmarks", scaling="scaling" in flags.markexpr)
        parallel = xdist_input["workercount"] if xdist_input else len(getattr(flags, "tx", None) or [])
        run = Run(plan, folder, GateFlags.take_over(flags), parallel > 1, StatusLine(plain_console(terminal)))
        history = choose_history(flags, output)
    for family in dict.fromkeys(entry.framework.family for entry in plan.entries):
        config.addinivalue_line("markers", f"{family}: trains with {family}")
    config.pluginmanager.register(Suite(config, run, history), "w2vbench")


def current_run(config: pytest.Config) -> Run:
    suite = config.pluginmanager.get_plugin("w2vbench")
    assert isinstance(suite, Suite)
    return suite.run
