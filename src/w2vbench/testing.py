"""Trainings in your own tests. Put `pytest_plugins = ["w2vbench.testing"]` into your conftest.py."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

import pytest

from w2vbench.bench import Bench, Setting
from w2vbench.commands.benchmark.gating import GATE_OPTIONS
from w2vbench.commands.train import Result
from w2vbench.flags import add_flags, flag_of
from w2vbench.frameworks.sides import Side
from w2vbench.messages import InputError
from w2vbench.plan.task import Task
from w2vbench.plugin.gate_flags import read_gate_flags
from w2vbench.plugin.session import Session, as_usage_error, current_session
from w2vbench.plugin.storage import SharedStorage, hand_over_times, keep_extra_info, rounds_if_disabled
from w2vbench.run.run import Run
from w2vbench.store.record import Status


@dataclass(frozen=True)
class _Trained:
    """What a test has trained."""

    run: Run
    result: Result
    benchmark: Any
    regressions: list[str]


_TRAINED = pytest.StashKey[_Trained]()


@pytest.fixture(scope="session")
def bench(pytestconfig: pytest.Config) -> Bench:
    """A `Bench` on wiki-sample. Override this fixture to choose your corpus, your sets and your defaults."""
    return Bench(output_dir=pytestconfig.rootpath / "persistent")


@pytest.fixture
def train(request: pytest.FixtureRequest, bench: Bench, benchmark: Any) -> Callable[..., Result]:
    """`bench.train` as this test's benchmark: it is saved, compared and gated, and if it fails, so does the test."""
    item = request.node
    session = current_session(request.config)

    def train(framework: Side | Task, setting: Setting = "sg-ns", **keywords: Any) -> Result:
        if _TRAINED in item.stash:
            raise InputError(
                "a test has one benchmark, so it can call `train` once; use `bench.train` for others"
            )
        run = session.register_run(bench.open_run.start_another())
        if isinstance(framework, Task):  # our own suite has planned it
            task = framework
        else:
            task = bench.task(framework, setting, **keywords | rounds_if_disabled(request.config.option))
        trainings = sum("train" in getattr(other, "fixturenames", ()) for other in request.session.items)
        with bench.progress:
            outcome = session.outcome(run, task, item.nodeid, trainings)
        if outcome.skip:
            pytest.skip(outcome.skip.reason)
        assert outcome.result
        hand_over_times(benchmark, outcome.result.record)
        item.stash[_TRAINED] = _Trained(run, outcome.result, benchmark, list(outcome.regressions))
        return outcome.result

    return train


def pytest_addoption(parser: pytest.Parser) -> None:
    # With a prefix, so that they cannot clash with the flags of your own tests.
    flags = (flag._replace(name=f"w2vbench-{flag.name}") for flag in map(flag_of, GATE_OPTIONS))
    add_flags(flags, parser.getgroup("w2vbench").addoption)


@pytest.hookimpl(trylast=True)  # after our own suite, which brings its session
def pytest_configure(config: pytest.Config) -> None:
    if hasattr(config.option, "benchmark_compare") and not config.pluginmanager.has_plugin(Session.NAME):
        with as_usage_error():
            session = Session(config, read_gate_flags(config.option), SharedStorage(config))
        config.pluginmanager.register(session, Session.NAME)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    try:
        yield
    except (Exception, pytest.fail.Exception) as error:
        # The test's own limits are thresholds too: what misses one is never ranked, and never a baseline.
        if (trained := item.stash.get(_TRAINED, None)) and trained.result.ok:
            record = trained.result.record
            reason = str(error).partition("\n")[0]
            record.status = Status.BELOW_THRESHOLD
            record.message = f"{record.framework} failed its test: {reason}"
        raise
    if (trained := item.stash.get(_TRAINED, None)) and (trained.result.explanation or trained.regressions):
        pytest.fail(trained.result.explanation or "\n".join(trained.regressions), pytrace=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Give a failed training's message without a traceback, since it is a result and not a bug of the test."""
    report = yield
    trained = item.stash.get(_TRAINED, None)
    error = call.excinfo and call.excinfo.value
    if isinstance(error, InputError) and report.failed and "bench" in getattr(item, "fixturenames", ()):
        report.longrepr = str(error)
    elif trained and trained.result.explanation and report.failed and call.when == "call":
        report.longrepr = trained.result.explanation
        if trained.result.is_sound and isinstance(error, AssertionError):
            report.longrepr += "\n" + str(error).partition("\n +")[0]  # the rest repeats the explanation
    if trained and call.when == "teardown":
        keep_extra_info(trained.benchmark, trained.result.record)
        trained.run.write_entry(trained.result.record)
    return report
