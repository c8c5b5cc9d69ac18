"""Every adapter passes the conformance suite, and the suite catches what it is meant to."""

import json
import sys
from pathlib import Path

import pytest

from w2vbench.conformance.checks import Outcome, check_framework
from w2vbench.conformance.trials import Trials
from w2vbench.frameworks.contract import AdapterOptions
from w2vbench.frameworks.custom import CustomFramework
from w2vbench.frameworks.registry import BUILT_IN
from w2vbench.messages import silent

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    return Trials(tmp_path_factory.mktemp("trials"), silent)


@pytest.mark.parametrize(
    "name", [pytest.param(adapter.name, marks=getattr(pytest.mark, adapter.device)) for adapter in BUILT_IN]
)
def test_a_built_in_adapter_conforms(name, require, trials):
    framework = require(name)
    checks = {check.subject: check for check in check_framework(framework, trials)}
    # A GPU adds in any order, so that no training repeats.
    unknowable = {"seed", "batch_size", "workers"} if framework.device == "gpu" else set()
    for subject, check in checks.items():
        expected = Outcome.IGNORED if subject in framework.ignores else Outcome.PASSED
        assert check.outcome is expected or (subject in unknowable and check.outcome is Outcome.UNKNOWN), (
            check
        )
    assert set(checks) >= {"output", "phases", *framework.objectives, "epochs", "window", "alpha", "workers"}
    assert ("ns_exponent" in checks) == ("negative" in checks)


@pytest.fixture
def c_tool(user, require):
    """Describes the C tool behind a wrapper, whose later flags it never sees."""

    def with_flags(
        name, objectives, *first_flags, wrapper="import os, sys; os.execv(sys.argv[1], sys.argv[1:])"
    ):
        require("originalc")
        flags = (
            "-train {corpus} -output {output} -iter {epochs} -size {size} -window {window} -min-count {min_count} "
            "-negative {negative} -hs {hs} -cbow {cbow} -sample {sample} -alpha {alpha}"
        )
        c_tool = str(Path(sys.executable).with_name("word2vec"))
        command = [sys.executable, "-c", wrapper, c_tool, *first_flags, *flags.split(), "-threads", "1"]
        (path := user.folder / f"{name}.toml").write_text(
            f'name = "{name}"\ncommand = {json.dumps(command)}\nobjectives = {json.dumps(objectives)}\n'
        )
        return path

    return with_flags


def failures(path, trials):
    checks = check_framework(CustomFramework(path, AdapterOptions()), trials)
    return {check.subject: check.detail for check in checks if check.outcome is Outcome.FAILED}


def test_it_catches_settings_that_are_taken_and_ignored(user, c_tool):
    outcome = user.call("check", c_tool("deaf", ["sg-ns"], "-window", "5", "-unknown", "{ns_exponent}"))
    failed = [line.split()[1] for line in outcome.out.splitlines() if line.startswith("FAILED")]
    assert (outcome.status, failed) == (1, ["window", "ns_exponent"])
    assert "it is given window, but 1 leaves its vectors as they were" in outcome.out


def test_it_catches_that_too_where_no_training_repeats(c_tool, trials):
    unsteady = (
        "import os, random, sys; at = sys.argv.index('-alpha') + 1; "
        "sys.argv[at] = str(float(sys.argv[at]) * random.uniform(0.999, 1.001)); os.execv(sys.argv[1], sys.argv[1:])"
    )
    path = c_tool("unsteady", ["sg-hs"], "-window", "5", wrapper=unsteady)
    assert list(failures(path, trials)) == ["window"]


def test_it_catches_skip_gram_trained_in_place_of_cbow(c_tool, trials):
    assert failures(c_tool("swapped", ["sg-hs", "cbow-hs"], "-cbow", "0"), trials) == {
        "cbow-hs": "asked for cbow-hs, its vectors look like those of sg-hs"
    }


def test_it_gives_the_cause_of_a_failed_training(user):
    outcome = user.call("check", user.actor("crash")[1])
    assert outcome.status == 1
    assert "out of [bold]cheese" in outcome.out
