"""Valid before ranked: each way to go wrong fails one test, with its own status and a plain message."""

import re
import sys

import pytest

from tests.user import QUICK, User, all_gone, hanging_pids

FAILURES = {
    "random": ("below_threshold", "under its threshold of 0.53"),
    "nan": ("diverged", "NaN or infinite values; try an --alpha lower than 0.05"),
    "infinite": ("diverged", "NaN or infinite"),
    "exploded": ("diverged", "the vectors exploded"),
    "missing-word": ("wrong_vocabulary", "1 missing"),
    "extra-word": ("wrong_vocabulary", "1 unexpected (such as 'intruder')"),
    "wrong-size": ("bad_output", "size 3 in place of 16"),
    "truncated": ("bad_output", "it was cut short"),
    "garbage": ("bad_output", "line 1"),
    "nothing": ("bad_output", "wrote no vectors"),
    "crash": ("crashed", "exited with status 1"),
    "segfault": ("crashed", "signal 11 (SIGSEGV)"),
    "kill-supervisor": ("crashed", "lost its supervisor"),
}


@pytest.fixture(scope="module")
def done(tmp_path_factory, require):
    require("originalc")
    user = User(tmp_path_factory.mktemp("failures"))
    actors = [word for role in FAILURES for word in user.actor(role)]
    flags = ("--frameworks", *FAILURES, "originalc", "--junitxml", "junit.xml", "--benchmark-columns", "min")
    return user, user.run(*QUICK, *actors, *flags)


@pytest.mark.parametrize("role", FAILURES)
def test_each_failure_has_its_status_and_message(done, role):
    user, outcome = done
    status, message = FAILURES[role]
    record = user.records()[role]
    assert record["status"] == status
    assert message in record["message"]
    assert f"\n{status}: {record['message']}\nIts log" in outcome.out


def test_the_others_go_on_and_only_they_are_ranked(done):
    user, outcome = done
    assert outcome.status == 1
    assert f"{len(FAILURES)} failed, 1 passed" in outcome.out
    assert f'failures="{len(FAILURES)}"' in (user.folder / "junit.xml").read_text()
    assert [line.split()[0] for line in outcome.out.splitlines() if re.match(r"\S+ +\d+\.\d\d ", line)] == [
        "originalc"
    ]
    assert "1 tests ---" in outcome.out, "pytest-benchmark's own table"
    assert "AssertionError" not in outcome.out


def test_a_crash_shows_the_end_of_its_log(done):
    user, outcome = done
    log = user.folder / "persistent" / user.records()["crash"]["log"]
    assert f"Its log, {log}, ends:\n  reading the corpus\n  out of [bold]cheese\n" in outcome.out


@pytest.mark.slow
def test_a_crash_shows_its_command_and_a_script_that_lacks_its_dot(user):
    (user.folder / "train.py").touch()
    (user.folder / "mine.toml").write_text(
        f'name = "mine"\ncommand = ["{sys.executable}", "train.py", "{{size}}"]\nobjectives = ["sg-hs"]\n'
    )
    outcome = user.run(*QUICK, "--add-framework", "mine.toml", "--frameworks", "mine")
    assert " train.py 16\nIf train.py means the file beside mine.toml, write ./train.py\n" in outcome.out


def test_trainings_without_a_timing_are_saved_as_failures(done):
    user, _ = done
    failures = user.saved()["w2vbench"]["failures"]
    assert [record["framework"] for record in failures] == ["crash", "segfault", "kill-supervisor"]


@pytest.mark.slow
def test_a_later_round_that_fails_marks_the_whole_training(user):
    actor = user.actor("later-crash", "{seed}")
    outcome = user.run(*QUICK, *actor, "-m", "later-crash", "--rounds", "3", "--min-quality", "heldout=0")
    record = user.records()["later-crash"]
    assert (outcome.status, record["status"], len(record["rounds"])) == (1, "crashed", 1)
    assert "1.00×" not in outcome.out


@pytest.mark.slow
def test_a_time_out_kills_every_descendant(user):
    outcome = user.run(
        *QUICK, *user.actor("hang", user.folder / "pids"), "-m", "hang", "--train-timeout", "2"
    )
    assert (outcome.status, user.records()["hang"]["status"]) == (1, "timed_out")
    assert all_gone(hanging_pids(user.folder / "pids"))


@pytest.mark.slow
@pytest.mark.heavy
def test_a_senseless_learning_rate_is_not_ranked(user):
    rates = {5: "diverged", 1: "below_threshold", 0.0004: "below_threshold", 0.05: "ok"}
    outcome = user.run(
        "--frameworks", "gensim", "--epochs", "2", "--size", "32", "--rounds", "1", "--alpha", *rates
    )
    records = [benchmark["extra_info"] for benchmark in user.saved()["benchmarks"]]
    assert (outcome.status, {one["settings"]["alpha"]: one["status"] for one in records}) == (1, rates)
    assert "3 failed, 1 passed" in outcome.out
    assert set(re.findall(r"^gensim, alpha ([\d.]+) +\d", outcome.out, re.MULTILINE)) == {"0.05"}


@pytest.mark.slow
def test_a_users_minimum_is_asserted(user):
    outcome = user.run(*QUICK, "--frameworks", "simd", "--min-quality", "planted_similarity=0.999")
    assert outcome.status == 1
    assert "planted_similarity is 0." in user.records()["simd"]["message"]
