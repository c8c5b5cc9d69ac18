"""The workflows' shell steps, on local repositories. The actions that they use need GitHub."""

import sys
import tarfile
from pathlib import Path

import pytest
import yaml

from tests.deployment.installed import call
from tests.made_up import record, run
from tests.repository import Repository
from tests.user import CHECKOUT, code_blocks
from w2vbench.store.history import History

WORKFLOWS = CHECKOUT / ".github/workflows"
NIGHTLY = yaml.safe_load((WORKFLOWS / "history.yml").read_text())["jobs"]["benchmark"]


@pytest.fixture
def origin(tmp_path):
    repository = Repository.new(tmp_path / "origin")
    repository.commit({"code": "first"})
    return repository


def checkout(origin, folder, depth=1):
    origin.git("clone", "--depth", depth, origin.folder.as_uri(), folder)
    return Repository(folder)


@pytest.mark.parametrize(
    "workflow",
    [(WORKFLOWS / "gate.yml").read_text(), dict(code_blocks("gate.md"))["yaml"]],
    ids=["ours", "in the docs"],
)
def test_the_sides_of_a_pull_request_differ_by_its_own_commits_alone(origin, tmp_path, workflow):
    origin.git("switch", "--create", "proposal")
    origin.commit({"proposed": "new"})
    origin.git("switch", "main")
    origin.commit({"code": "changed by others since"})
    origin.git("merge", "--no-edit", "proposal")
    first, second, *_ = yaml.safe_load(workflow)["jobs"]["gate"]["steps"]
    checkout(origin, tmp_path / first["with"]["path"], first["with"]["fetch-depth"])

    assert call("bash", "-ec", second["run"], cwd=tmp_path).returncode == 0
    assert call("diff", "--exclude=.git", "base", "head", cwd=tmp_path).stdout == "Only in head: proposed\n"


def test_the_action_lets_its_python_find_its_library(tmp_path):
    """Programs that print the path stand for the interpreter, and for those of its environment."""
    for name in ("python/bin/python", "w2vbench/bin/pip", "w2vbench/bin/w2vbench"):
        (program := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        program.write_text('#!/bin/sh\necho "$LD_LIBRARY_PATH"')
        program.chmod(0o755)
    given = {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": "told", "LD_LIBRARY_PATH": "/theirs"}
    for step in yaml.safe_load((CHECKOUT / "action.yml").read_text())["runs"]["steps"][1:]:
        inputs = dict.fromkeys(step["env"], f"{tmp_path}/python/bin/python")
        done = call("bash", "-ec", step["run"], cwd=tmp_path, **given, **inputs)
        assert set(done.stdout.split()) == {f"{tmp_path}/python/bin/../lib:/theirs"}


def nightly_step(name, folder):
    (script,) = (step["run"] for step in NIGHTLY["steps"] if step.get("id") == name)
    return call(
        "bash", "-ec", script, cwd=folder, GITHUB_SHA="abc", GITHUB_STEP_SUMMARY="told", **NIGHTLY["env"]
    )


def test_each_night_adds_to_the_history_on_its_branch(origin, tmp_path):
    for day in range(2):
        folder = checkout(origin, tmp_path / f"night{day}").folder
        assert nightly_step("restore", folder).returncode == 0
        History(folder / "persistent/history").add(run(record(), day=day), "github")
        assert nightly_step("keep", folder).returncode == 0
    (folder / ".venv").symlink_to(sys.prefix)
    assert nightly_step("report", folder).returncode == 0

    kept = origin.git("ls-tree", "-r", "--name-only", "benchmark-history").split()
    assert [Path(name).name for name in kept] == ["0001_github.json", "0002_github.json"]
    with tarfile.open(folder / "site/history.tar.gz") as published:
        assert {f"persistent/history/{name}" for name in kept} < set(published.getnames())


def test_a_remote_that_does_not_answer_is_not_taken_for_an_empty_history(origin, tmp_path):
    night = checkout(origin, tmp_path / "night")
    origin.folder.rename(tmp_path / "gone")
    assert nightly_step("restore", night.folder).returncode != 0
    assert not (night.folder / "persistent").exists()
