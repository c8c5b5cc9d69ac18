"""The two promises. `c04cd3e/` holds that release's suite, its public names, and files that it wrote."""

import json
import shutil
import sys
from importlib import import_module
from pathlib import Path

import pytest

from tests.user import ANY_QUALITY, QUICK, User
from w2vbench.machine.description import describe_machine
from w2vbench.results.saved_run import read_run

RELEASE = Path(__file__).with_name("c04cd3e")
AS_STORED = (
    "--corpus",
    "planted:100k",
    "--settings",
    "sg-hs",
    "--size",
    "16",
    "--epochs",
    "2",
    "--workers",
    "1",
)


def test_every_public_name_imports_from_its_place():
    for module, *names in map(str.split, (RELEASE / "names.txt").read_text().splitlines()):
        assert [name for name in names if not hasattr(import_module(module), name)] == [], module


def test_its_saved_run_opens_whole():
    (path,) = RELEASE.glob("stored/history/*/*.json")
    stored, written_again = json.loads(path.read_text()), json.loads(read_run(path).to_json())
    for document in (stored, written_again):
        del document["version"], document["w2vbench"]["version"]
    assert only_the_keys_of(stored, written_again) == stored


def only_the_keys_of(old, new):
    if isinstance(old, list):
        return [only_the_keys_of(*pair) for pair in zip(old, new, strict=True)]
    return {key: only_the_keys_of(old[key], new[key]) for key in old} if isinstance(old, dict) else new


@pytest.fixture
def upgraded(user, require):
    """A user whose files that release wrote, on this machine and with this gensim."""
    shutil.copytree(RELEASE / "stored", user.folder / "persistent")
    here = describe_machine().model_dump()
    for path in (*user.saved_paths(), *user.folder.glob("persistent/runs/*/unfinished")):
        document = json.loads(path.read_text())
        path.write_text(json.dumps(document | {key: here for key in document if key.startswith("machine")}))
    (journal,) = user.folder.glob("persistent/runs/*/journal.jsonl")
    record = json.loads(journal.read_text())
    record["framework_version"], record["command"][0] = require("gensim").version(), Path(sys.executable).name
    journal.write_text(json.dumps(record))
    return user


def fields(document):
    """Every key, by its path."""
    if isinstance(document, list):
        return set().union(*map(fields, document))
    items = document.items() if isinstance(document, dict) else ()
    return {(key, *rest) for key, value in items for rest in fields(value) or [()]}


@pytest.mark.slow
def test_its_pinned_run_is_a_baseline_and_has_todays_fields(upgraded):
    stored = upgraded.saved()
    frameworks = ("--frameworks", "gensim", "--add-framework", "persistent/broken.toml", "--rounds", "1")
    upgraded.run(*AS_STORED, *frameworks, "--price-per-hour", "2", "--benchmark-compare")
    gensim = upgraded.records()["gensim"]
    assert (gensim["baseline"], gensim["name"]) == ("0001_local", stored["benchmarks"][0]["name"])
    changes = {finding["metric"]: finding["change"] for finding in gensim["findings"]}
    assert None not in changes.values()
    assert changes["heldout"] == pytest.approx(0, abs=0.02)
    today = {path for path in fields(upgraded.saved()) if "findings" not in path}
    assert today >= {path for path in fields(stored) if "findings" not in path}


@pytest.mark.slow
def test_its_unfinished_run_resumes(upgraded):
    (journal,) = upgraded.folder.glob("persistent/runs/*/journal.jsonl")
    (before,) = json.loads(journal.read_text())["rounds"]
    outcome = upgraded.run("--resume")
    assert outcome.status == 0, outcome.text
    first, second = upgraded.records()["gensim"]["rounds"]
    assert (only_the_keys_of(before, first), second["seed"]) == (before, 2)


@pytest.fixture
def copied(tmp_path):
    """A user who keeps a copy of that release's suite."""
    return User(shutil.copytree(RELEASE / "suite", tmp_path / "copy"))


@pytest.mark.slow
def test_its_suite_trains_fails_skips_and_gates(copied):
    def run(*flags, mib):
        actors = (
            *copied.actor("costly", 0, mib, 0),
            *copied.actor("crash"),
            "--frameworks",
            "costly",
            "crash",
        )
        return copied.call("benchmarks", *QUICK, *ANY_QUALITY, *actors, *flags, module="pytest")

    outcome = run("--settings", "cbow-ns", "--rounds", "2", mib=50)
    assert "1 failed, 1 passed, 2 skipped" in outcome.out
    assert "\ncrashed: crash exited with status 1\nIts log" in outcome.out
    record = copied.records()["costly"]
    assert (record["name"], len(record["rounds"])) == ("test_training[costly-sg-hs+size16-planted_100k]", 2)
    outcome = run("--fail-on-regression", "--limit", "time=10000%", "-k", "costly", "-n", "2", mib=80)
    assert outcome.status == 1
    assert "\nmemory regressed: +" in outcome.out


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "test", "count"),
    [
        (["-m", "scaling", "--workers", "2"], "test_scaling", 4),
        (["--target", "heldout=0.9"], "test_target", 3),
    ],
)
def test_its_scaling_suite_and_its_search_save_what_ours_do(copied, user, flags, test, count):
    flags = (*QUICK, *ANY_QUALITY, *user.actor("random"), "--frameworks", "random", "--epochs", "3", *flags)
    assert copied.call("benchmarks", *flags, module="pytest").status == user.run(*flags).status == 0
    old, new = ([one["name"] for one in who.saved()["benchmarks"]] for who in (copied, user))
    assert old == new
    assert [name.partition("[")[0] for name in old] == [test] * count
