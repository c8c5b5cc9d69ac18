"""A terminal's escapes in a name never reach a terminal or a report. Nor do an older run's secrets."""

import json
from pathlib import Path

import pytest

from tests.made_up import CORPUS, changed, record, run
from tests.report.helpers import printed
from tests.user import ANY_QUALITY
from w2vbench.cli import main

pytestmark = pytest.mark.usefixtures("_in_own_folder")
NAME = "a\x1b[31mb\x9b2Jc"


def is_safe(text):
    return not {"\x1b", "\x9b"} & set(text)


def test_names_of_files_and_versions_are_made_safe(user):
    Path(f"{NAME}.txt").write_text("a b c d e f\n" * 2_000)
    Path(f"{NAME}.tsv").write_text("a\tb\t1\na\tc\t2\na\td\t3\n")
    _, toml = user.actor("random")
    toml.write_text(f"{toml.read_text()}version = {json.dumps(NAME)}\n")
    outcome = user.run(
        "--fname", f"{NAME}.txt", "--word-pairs", f"{NAME}.tsv", "--add-framework", toml, "-m", "random",
        "--settings", "sg-hs", "--rounds", "1", "--platform", NAME, *ANY_QUALITY,
    )  # fmt: skip
    assert outcome.status == 0, outcome.text
    assert is_safe(outcome.text + Path("persistent/report.html").read_text())
    assert user.records()["random"]["framework_version"] == "a�[31mb�2Jc"


def test_a_message_names_a_file_safely(capsys):
    assert main(["evaluate", NAME]) == 2
    assert "a�[31mb�2Jc does not exist" in capsys.readouterr().err


@pytest.mark.parametrize("suffix", ["html", "md", "csv", "tex"])
def test_an_older_file_is_shown_safely(suffix):
    older = record(corpus=changed(CORPUS, name=NAME), framework=NAME, framework_version=NAME)
    older.command = ["train", "--password", "hunter2"]
    saved = run(older, platform=NAME, warnings=[NAME])
    Path("run.json").write_bytes(saved.to_json())
    assert main(["report", "run.json", "--output", f"out.{suffix}"]) == 0
    report = Path(f"out.{suffix}").read_text()
    assert is_safe(report + printed(saved))
    assert "hunter2" not in report
