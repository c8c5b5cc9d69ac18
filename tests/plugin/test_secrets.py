"""Made-up secrets, and then a search of every file that was written."""

import signal

import pytest

from tests.user import ANY_QUALITY, QUICK, finish, hanging_pids

pytestmark = pytest.mark.slow


def leaks(user, *outcomes):
    files = [path for path in user.folder.glob("persistent/**/*") if path.is_file()]
    in_files = [
        path for path in files if b"hunter" in bytes(path.relative_to(user.folder)) + path.read_bytes()
    ]
    return in_files + [outcome.text for outcome in outcomes if "hunter" in outcome.text]


def test_a_run_saves_no_secret_and_can_still_be_resumed(user, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", "hunter-inherited")
    actors = (
        *user.actor("tell-all", "--password", "hunter1", "https://me:hunter2@example.org"),
        *user.actor("hang-once", user.folder / "pids", "{seed}", "--api-key=hunter3"),
    )
    spark = ("--spark-conf=spark.ssl.keyPassword=hunter4", "--spark-stage", "s3a://me:hunter5@bucket")
    process = user.start("run", *QUICK, *ANY_QUALITY, *actors, *spark, "-k", "tell or hang", "--rounds", "2")
    try:
        hanging_pids(user.folder / "pids")
    finally:
        process.send_signal(signal.SIGINT)
    assert leaks(user, finish(process)) == []
    (log,) = user.folder.glob("persistent/runs/*/tell-all*round1.log")
    assert log.read_text() == "--password *** https://***@example.org ***"

    assert "give --spark-stage again with --resume" in user.run("--resume", spark[0]).err
    resumed = user.run("--resume", *spark)
    assert resumed.status == 0, resumed.text
    assert (user.folder / "seeds").read_text().split() == ["1", "2", "2"]
    assert leaks(user, resumed) == []


def test_ab_saves_no_password_of_a_url(user, server):
    outcome = user.call(
        "ab", f"gensim@{server.replace('//', '//me:hunter@')}/absent.tar.gz", "gensim", *QUICK
    )
    assert (outcome.status, "404" in outcome.err) == (2, True)
    assert leaks(user, outcome) == []
