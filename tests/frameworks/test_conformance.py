"""Every adapter passes the conformance suite, and the suite catches what it is meant to."""

import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

import w2vbench
from tests.user import wait_until
from w2vbench.commands.check import Outcome, Trials, check_framework
from w2vbench.frameworks.contract import AdapterOptions, Job
from w2vbench.frameworks.custom import CustomFramework
from w2vbench.frameworks.registry import BUILT_IN
from w2vbench.messages import silent
from w2vbench.quality.vector_files import read_vectors
from w2vbench.settings import Settings

pytestmark = pytest.mark.slow

# These spend most of a small training on their start, so all their settings are tried after one start.
SLOW_TO_START = ["spark", "tensorflow", "gensim-iter"]
EXTENDED = {"pytorch": [pytest.mark.extended], "paddle": [pytest.mark.extended]}
BASE = {"epochs": 4, "size": 24, "window": 3, "min_count": 4, "negative": 3, "sample": 0.01, "alpha": 0.03}
CHANGES = {"epochs": 2, "window": 1, "alpha": 0.015, "seed": 2, "batch_size": 1, "sample": 0.001}
CHANGES_OF_NEGATIVE_SAMPLING = {"negative": 12, "ns_exponent": -0.5}


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    return Trials(tmp_path_factory.mktemp("trials"), silent)


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(one.name, marks=[getattr(pytest.mark, one.device), *EXTENDED.get(one.name, [])])
        for one in BUILT_IN
        if one.name not in SLOW_TO_START
    ],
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


@pytest.mark.parametrize("name", SLOW_TO_START)
def test_a_slow_starter_learns_by_each_objective(name, require, trials):
    framework, passed = require(name), []
    for check in check_framework(framework, trials):
        assert check.outcome is Outcome.PASSED, check
        passed.append(check.subject)
        if check.subject == "phases":  # the trainings for the settings have not begun
            break
    assert passed == ["output", *framework.objectives, "phases"]


@pytest.mark.parametrize("name", SLOW_TO_START)
def test_a_slow_starter_follows_each_setting_and_listens_on_loopback_only(name, require, tmp_path):
    framework = require(name)
    has_negatives = "sg-ns" in framework.objectives
    changes = CHANGES | (CHANGES_OF_NEGATIVE_SAMPLING if has_negatives else {})
    supported = {key: {key: value} for key, value in changes.items() if key not in framework.ignores}
    ignored = {key: value for key, value in changes.items() if key in framework.ignores}
    corpus = w2vbench.Bench("planted:4k", output_dir=tmp_path, progress=False).prepare_corpus()
    words = list(corpus.vocabulary(BASE["min_count"]))

    base_settings = BASE | {"sg": 1, "workers": 1} | ({} if has_negatives else {"negative": 0})

    def command(seed=1, **changed):
        settings = Settings(**base_settings | changed)
        return framework.command(Job(settings, seed, corpus.path, "", len(corpus.summary.counts), len(words)))

    trainings = {"base": {}, "again": ignored, **supported, "workers": {"workers": 12}}
    commands = {key: command(**changed) for key, changed in trainings.items()}
    addresses = train_after_one_start(commands, corpus, tmp_path)
    assert addresses == ({"127.0.0.1"} if name == "spark" else set())
    vectors = {key: read_vectors(tmp_path / f"{key}.txt") for key in trainings}
    assert all(sorted(one.words) == sorted(words) for one in vectors.values())
    matrices = {key: one.in_order(words).matrix for key, one in vectors.items()}
    base = matrices["base"]

    assert base.shape == (len(words), BASE["size"])
    assert np.array_equal(matrices["again"], base)
    assert [key for key in supported if np.array_equal(matrices[key], base)] == []
    assert max(np.linalg.norm(matrices[key]) for key in ("epochs", "alpha")) < np.linalg.norm(base)
    few, many = (int((tmp_path / f"{key}.threads").read_text()) for key in ("base", "workers"))
    assert many >= few + 6 or not np.array_equal(matrices["workers"], base)


def train_after_one_start(commands, corpus, folder):
    """Run the adapter's own commands, each `python -m MODULE ...`, and return where they listened."""
    first = commands["base"]
    for name, target in {"corpus.txt": corpus.path, **first.links}.items():
        (folder / name).symlink_to(target)
    python, _, module, *_ = first.argv
    arguments = json.dumps({name: command.argv[3:] for name, command in commands.items()})
    command = [python, Path(__file__).with_name("one_start.py"), module, arguments]
    environment = os.environ | first.environment | {"OMP_NUM_THREADS": "1"}
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        addresses = listening_addresses(process)
    finally:
        process.kill()
    assert process.returncode == 0, (folder / "log").read_text()
    return addresses


def listening_addresses(process):
    """Wait for a process to end, and return the addresses on which its descendants listened."""
    addresses, seen = set(), set()

    def has_ended():
        # Finding out whose a socket is takes long, so that waits until the kernel lists a new listener.
        tables = "".join(path.read_text() for path in Path("/proc/net").glob("tcp*"))
        if listeners := set(re.findall(r": (\S+) \S+ 0A ", tables)) - seen:
            with suppress(psutil.Error):
                children = {child.pid for child in psutil.Process(process.pid).children(recursive=True)}
                sockets = (one for one in psutil.net_connections("tcp") if one.pid in children)
                addresses.update(one.laddr.ip for one in sockets if one.status == "LISTEN")
                seen.update(listeners)
        return process.poll() is not None

    wait_until(has_ended, timeout_s=600)
    return {address.removeprefix("::ffff:").replace("::1", "127.0.0.1") for address in addresses}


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


def test_it_catches_settings_that_are_taken_and_ignored(c_tool, trials):
    path = c_tool("deaf", ["sg-ns"], "-window", "5", "-unknown", "{ns_exponent}")
    assert list(failures(path, trials)) == ["window", "ns_exponent"]


def test_it_catches_that_too_where_no_training_repeats(c_tool, trials):
    unsteady = (
        "import os, random, sys; at = sys.argv.index('-alpha') + 1; "
        "sys.argv[at] = str(float(sys.argv[at]) * random.uniform(0.999, 1.001)); os.execv(sys.argv[1], sys.argv[1:])"
    )
    path = c_tool("unsteady", ["sg-hs"], "-window", "5", wrapper=unsteady)
    assert list(failures(path, trials)) == ["window"]


@pytest.mark.parametrize(
    "change",
    [
        "sys.argv[at] = str(min(asked, 4))",
        # It trains four epochs, but at the mean rate of the first four of those that were asked for.
        "sys.argv[at] = '4'; at = sys.argv.index('-alpha') + 1; "
        "sys.argv[at] = str(float(sys.argv[at]) * (2 - 4 / asked if asked > 4 else asked / 4))",
    ],
    ids=["capped", "only in the rate's decay"],
)
def test_it_catches_a_count_of_epochs_that_is_stuck(c_tool, trials, change):
    stuck = (
        f"import os, sys; at = sys.argv.index('-iter') + 1; asked = int(sys.argv[at]); {change}; "
        "os.execv(sys.argv[1], sys.argv[1:])"
    )
    assert list(failures(c_tool("stuck", ["sg-hs"], wrapper=stuck), trials)) == ["epochs"]


def test_it_catches_skip_gram_trained_in_place_of_cbow(c_tool, trials):
    failed = failures(c_tool("swapped", ["sg-hs", "cbow-hs"], "-cbow", "0"), trials)
    assert list(failed) == ["cbow-hs"]
    assert "sg-hs" in failed["cbow-hs"]


def test_it_gives_the_cause_of_a_failed_training(user):
    outcome = user.call("check", user.actor("crash")[1])
    failed = [line.split()[1] for line in outcome.out.splitlines() if line.startswith("FAILED")]
    assert (outcome.status, failed) == (1, ["output"])
    assert "out of [bold]cheese" in outcome.out
