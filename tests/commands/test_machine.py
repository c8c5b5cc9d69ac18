"""The files of `w2vbench machine`: how one is made, checked and merged."""

import getpass
import json
import re
import socket
import subprocess
import sys

import pytest

from tests.made_up import MACHINE, record
from tests.report.helpers import export
from tests.user import CHECKOUT
from w2vbench.cli import main
from w2vbench.store.machine_file import CORPUS, Measured

pytestmark = pytest.mark.usefixtures("_in_own_folder")


def document(label, seconds, price=None):
    trainings = [
        {
            "framework": name, "version": "1", "device": "cpu", "status": "ok", "busy": False, "time_s": times,
            "peak_mib": [100] * 3, "scores": {"heldout": [0.73] * 3, "wordsim353": [0.5] * 3},
        }
        for name, times in seconds.items()
    ]  # fmt: skip
    return {
        "recipe": 1, "data_sha256": CORPUS.sha256, "label": label, "measured_on": "2026-01-01",
        "price_per_hour": price, "machine": MACHINE.model_dump(), "trainings": trainings,
    }  # fmt: skip


def check(*paths):
    return subprocess.run(
        [sys.executable, CHECKOUT / "scripts/check_machines.py", *paths], capture_output=True, text=True
    )


def test_machines_meet_in_one_table_and_get_no_verdict_against_each_other(tmp_path):
    small = document("small", {"gensim": [18, 18.1, 17.9], "originalc": [36, 36, 36]})
    large = document("large", {"gensim": [9, 9.5, 8.5], "fasttext": [9.2, 9, 8.8]}, price=0.4)
    for one in small, large:
        (tmp_path / f"{one['label']}.json").write_text(json.dumps(one))
    report = export("all.md", ".")
    assert re.findall(r"^\| [a-z].*", report, re.MULTILINE) == [
        "| machine | fastest | gensim s | fasttext s | originalc s "
        "| gensim core-s | fasttext core-s | originalc core-s | gensim cost | fasttext cost |",
        "| large | gensim or fasttext | 9.00 | 9.00 |  | 36.0 | 36.0 |  | 1.00 | 1.00 |",
        "| small | gensim | 18.00 |  | 36.00 | 72.0 |  | 144.0 |  |  |",
    ]
    assert "cost is for 1,000 trainings, at 0.4 an hour" in report
    assert not re.search("Use |×", report)
    assert "Machines, under recipe 1" in export("all.html", ".")
    assert len(export("all.csv", ".").splitlines()) == 5


def test_a_machine_with_our_own_trainer_merges_with_one_from_before_it(tmp_path):
    new = document("new", {"gensim": [9] * 3, "originalc": [18] * 3, "simd": [1] * 3})
    (tmp_path / "new.json").write_text(json.dumps(new))
    report = export("all.md", "new.json", CHECKOUT / "tests/stored/1393575/machines")
    rows = re.findall(r"^\| (\S+) \| ([^|]+) \| ([^|]+) \|", report, re.MULTILINE)
    assert (rows[0], rows[2]) == (("machine", "fastest", "fastest outside"), ("new", "simd", "gensim"))
    assert rows[3][1] == rows[3][2]
    assert "simd is w2vbench's own trainer" in report


def test_a_trainer_that_ignores_the_recipes_epochs_is_listed_with_a_note(tmp_path):
    one = document("small", {"gensim": [18] * 3, "mine": [2] * 3})
    one["trainings"][1]["ignored"] = Measured.of(record(framework="mine", ignored=["epochs", "seed"])).ignored
    (tmp_path / "small.json").write_text(json.dumps(one))
    report = export("all.md", ".")
    assert "| small | mine (other work) |" in report
    assert "mine ignores --epochs, so" in report


def test_two_machines_with_one_label_are_told_apart(tmp_path):
    for cores in 4, 8:
        one = document("laptop", {"gensim": [80 / cores] * 3})
        one["machine"]["usable_cores"] = cores
        (tmp_path / f"{cores}.json").write_text(json.dumps(one))
    rows = re.findall(
        r"^\| laptop \(.*, (\d) cores.*\| ([\d.]+) \| 80.0 \|$", export("all.md", "."), re.MULTILINE
    )
    assert rows == [("8", "10.00"), ("4", "20.00")]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (CORPUS.sha256, "0" * 64, "its data hash is not that of recipe 1"),
        ('"recipe": 1', '"recipe": 2', "it is not of recipe 1"),
        ('"ok"', '"diverged"', "the training of gensim is invalid: it failed (diverged)"),
        ("[0.73,", "[0.5,", "heldout is 0.500, under its threshold of 0.68"),
        ("[7, 8, 9]", "[7]", "exactly 3 rounds"),
        ("[7, 8, 9]", "[0, 8, 9]", "time_s.0 should be greater"),
        ('"label"', '"host": "x", "label"', "host is not a known key"),
    ],
)
def test_a_bad_file_is_refused_with_its_reason(tmp_path, capsys, old, new, reason):
    (path := tmp_path / "bad.json").write_text(
        json.dumps(document("bad", {"gensim": [7, 8, 9]})).replace(old, new)
    )
    assert main(["report", str(path), "--output", "all.md"]) == 2
    assert reason in capsys.readouterr().err


def test_the_script_passes_the_published_files_and_refuses_a_changed_one(tmp_path):
    published = CHECKOUT / "docs/machines"
    changed = next(published.glob("*.json")).read_text().replace(CORPUS.sha256, "0" * 64)
    (tmp_path / "changed.json").write_text(changed)
    done = check(published, tmp_path)
    assert done.returncode == 1
    assert done.stdout.count(": ok, with gensim") == len(list(published.iterdir()))
    assert "changed.json is refused: its data hash" in done.stderr


def test_it_replaces_no_file(user):
    (path := user.folder / "taken.json").write_text("mine")
    outcome = user.call("machine", "--platform", "here", "--output", path)
    assert (outcome.status, path.read_text()) == (2, "mine")


@pytest.mark.slow
@pytest.mark.extended
def test_the_command_writes_a_small_file_that_passes_and_names_nobody(user):
    outcome = user.call("machine", "--platform", "here", "--frameworks", "gensim", "--output", "here.json")
    assert outcome.status == 0, outcome.text
    text = (user.folder / "here.json").read_text()
    assert len(text) < 3_000
    assert not any(f'"{word}' in text for word in ("/", getpass.getuser(), socket.gethostname()))
    assert check(user.folder / "here.json").returncode == 0
