"""When the output folder fails a run, it stops with the cause and saves the rounds that had finished."""

import resource
import shutil
import sys

import psutil
import pytest

from tests.user import ANY_QUALITY, QUICK, finish, wait_until

pytestmark = pytest.mark.slow


def start_until_second_round(user, *words):
    flags = [word for name in ("one", "two") for word in user.actor("costly", 0.7, 0, 0, name=name)]
    process = user.start("run", *QUICK, *ANY_QUALITY, *flags, "-m", "one or two", "--rounds", "2", *words)
    wait_until(lambda: any(user.folder.glob("persistent/runs/*/*round2.log")))
    return process


def saved_rounds(user):
    return sorted(len(record["rounds"]) for record in user.records().values() if record["status"] == "ok")


def test_a_deleted_output_folder_is_not_blamed_on_a_framework(user):
    process = start_until_second_round(user)
    wait_until(lambda: len(list(user.folder.glob("persistent/runs/*/*round2.log"))) == 2)
    shutil.rmtree(user.folder / "persistent")
    outcome = finish(process)
    assert outcome.status == pytest.ExitCode.INTERRUPTED
    assert "was deleted during the run" in outcome.out
    assert (saved_rounds(user), user.saved()["w2vbench"]["interrupted"]) == ([1, 1], True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
@pytest.mark.heavy
def test_a_journal_that_cannot_grow_stops_the_run_and_resume_completes_it(user):
    process = start_until_second_round(user, "--whole-runs")
    (journal,) = user.folder.glob("persistent/runs/*/journal.jsonl")
    with journal.open("ab") as file:  # so that the limit leaves room for every other file
        file.write(b" " * 10_000_000)
    psutil.Process(process.pid).rlimit(resource.RLIMIT_FSIZE, (journal.stat().st_size + 100,) * 2)
    outcome = finish(process)
    assert outcome.status == pytest.ExitCode.INTERRUPTED
    assert "journal.jsonl (File too large)" in outcome.out
    assert (saved_rounds(user), user.saved()["w2vbench"]["interrupted"]) == ([1, 2], True)
    assert user.run("--resume").status == 0
    assert (saved_rounds(user), len(user.saved_paths())) == ([2, 2], 1)
