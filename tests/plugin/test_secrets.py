"""Made-up secrets, and then a search of every file that was written."""

import json
import signal
import sys

import pytest

from tests.user import ANY_QUALITY, QUICK, finish, hanging_pids
from w2vbench.flags import to_flags

pytestmark = pytest.mark.slow


def leaks(user, *outcomes):
    files = [path for path in user.folder.glob("persistent/**/*") if path.is_file()]
    in_files = [
        path for path in files if b"hunter" in bytes(path.relative_to(user.folder)) + path.read_bytes()
    ]
    return in_files + [outcome.text for outcome in outcomes if "hunter" in outcome.text]


@pytest.mark.heavy
def test_a_run_saves_no_secret_and_can_still_be_resumed(user, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", "hunter-inherited")
    actors = (
        *user.actor("tell-all", "-p", "hunter1", "https://me:hunter2@example.org"),
        *user.actor("hang-once", user.folder / "pids", "{seed}", "hunter3"),
    )
    spark = ("--spark-conf=spark.any=hunter4", "--spark-stage", "s3a://me:hunter5@bucket")
    flags = ("--rounds", "2", "--workers", "1")  # with more workers, a close lead would get further seeds
    process = user.start("run", *QUICK, *ANY_QUALITY, *actors, *spark, "-k", "tell or hang", *flags)
    try:
        hanging_pids(user.folder / "pids")
    finally:
        process.send_signal(signal.SIGINT)
    assert leaks(user, finish(process)) == []
    (log,) = user.folder.glob("persistent/runs/*/tell-all*round1.log")
    assert log.read_text() == "-p *** *** ***"
    assert log.stat().st_mode & 0o777 == 0o600

    assert "give --spark-stage again with --resume" in user.run("--resume", spark[0]).err
    resumed = user.run("--resume", *spark)
    assert resumed.status == 0, resumed.text
    assert (user.folder / "seeds").read_text().split() == ["1", "2", "2"]
    assert leaks(user, resumed) == []


def test_an_earlier_releases_journal_resumes_and_its_secret_goes_no_further(user):
    _, file = user.actor("random", "-p", "hunter2")
    flags = {"corpus": "planted:10k", "settings": ["sg-hs"], "frameworks": ["random"], "rounds": 2}
    flags |= {"add_framework": [str(file)], "min_quality": ["heldout=0"]}
    user.run(*to_flags(flags | {"rounds": 1}))
    (journal,) = user.folder.glob("persistent/runs/*/journal.jsonl")
    old = user.records()["random"]
    old["command"][2], old["command"][-2:] = "random", ["hunter2"]
    del old["code_sha256"]
    journal.write_text(json.dumps(old))
    journal.with_name("unfinished").write_text(
        json.dumps({"flags": flags, "machine": user.saved()["machine_info"]})
    )

    user.actor("random", "-p", "hunter3")
    assert "its command has changed" in user.run("--resume").err
    user.actor("random", "-p", "hunter2")
    resumed = user.run("--resume")
    first, _ = user.records()["random"]["rounds"]
    assert (first, leaks(user, resumed)) == (old["rounds"][0], [journal])


def test_a_failure_tells_no_secret(user):
    (user.folder / "train.py").write_text("import sys; sys.exit(f'refused: {sys.argv[1:]}')")
    command = json.dumps([sys.executable, "./train.py", "-p", "hunter2", "{size}"])
    (user.folder / "mine.toml").write_text(f'name = "mine"\nobjectives = ["sg-hs"]\ncommand = {command}')
    failed = user.run(*QUICK, "--add-framework=mine.toml", "-k", "mine", "--junitxml=persistent/junit.xml")
    assert "refused: ['-p', '***', '16']" in failed.out
    assert leaks(user, failed) == []


def test_ab_saves_no_password_of_a_url(user, server):
    outcome = user.call(
        "ab", f"gensim@{server.replace('//', '//me:hunter@')}/absent.tar.gz", "gensim", *QUICK
    )
    assert (outcome.status, "404" in outcome.err) == (2, True)
    assert leaks(user, outcome) == []
