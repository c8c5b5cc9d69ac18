import signal

import pytest

from tests.user import ANY_QUALITY, QUICK, all_gone, finish, hanging_pids, wait_until
from w2vbench.store.journal import Journal

pytestmark = pytest.mark.slow


def interrupt(user, number, role):
    """One training finishes its round; its rival hangs, and then pytest gets the signal."""
    actors = (*user.actor("random"), *user.actor(role, user.folder / "pids", "{seed}", name="stuck"))
    flags = ("--rounds", "2", "--workers", "1")  # with more workers, a close lead would get further seeds
    process = user.start("run", *QUICK, *ANY_QUALITY, *actors, "-m", "random or stuck", *flags)
    try:
        pids = hanging_pids(user.folder / "pids")
        (journal,) = map(Journal, user.folder.glob("persistent/runs/*"))
        done = {"random": 1 if role == "hang" else 2}.items()
        wait_until(lambda: done <= {one.framework: len(one.rounds) for one in journal.read()}.items())
    finally:
        process.send_signal(number)
    return finish(process), pids


@pytest.mark.parametrize(
    ("number", "role", "rounds"),
    [(signal.SIGINT, "hang", {"random": 1}), (signal.SIGTERM, "later-hang", {"random": 2, "stuck": 1})],
    ids=["Ctrl-C in a first round", "SIGTERM in a second round"],
)
@pytest.mark.heavy
def test_what_had_finished_is_saved_and_nothing_survives(user, number, role, rounds):
    outcome, pids = interrupt(user, number, role)
    assert all_gone(pids)
    assert outcome.status == pytest.ExitCode.INTERRUPTED
    assert {name: len(record["rounds"]) for name, record in user.records().items()} == rounds
    assert user.saved()["w2vbench"]["interrupted"]


def test_after_sigkill_nothing_survives_but_the_journal(user):
    _, pids = interrupt(user, signal.SIGKILL, "hang")
    wait_until(lambda: all_gone(pids), timeout_s=20)
    (run_folder,) = user.folder.glob("persistent/runs/*")
    assert [(record.framework, len(record.rounds)) for record in Journal(run_folder).read()] == [
        ("random", 1)
    ]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT], ids=["SIGKILL", "Ctrl-C"])
def test_resume_neither_loses_nor_repeats_a_round(user, number):
    interrupt(user, number, "hang-once")
    (run_folder,) = user.folder.glob("persistent/runs/*")
    before = {record.framework: record.rounds for record in Journal(run_folder).read()}
    assert any(run_folder.glob("work-*")) == (number == signal.SIGKILL)
    outcome = user.run("--resume")
    assert outcome.status == 0, outcome.text
    assert not any(run_folder.glob("work-*"))
    assert (user.folder / "seeds").read_text().split() == ["1", "2", "2"]
    after = {name: [one["wall_s"] for one in record["rounds"]] for name, record in user.records().items()}
    assert after["random"] == [one.wall_s for one in before["random"]]
    assert after["stuck"][:-1] == [one.wall_s for one in before["stuck"]]
    assert (len(user.saved_paths()), user.saved()["w2vbench"]["interrupted"]) == (1, False)


@pytest.mark.heavy
def test_a_run_whose_work_has_changed_is_not_resumed(user):
    interrupt(user, signal.SIGKILL, "hang-once")
    (user.folder / "helper.py").write_text("")
    assert "because its trainer's code has changed" in user.run("--resume").err
    user.actor("random", "--now-faster")
    outcome = user.run("--resume")
    assert outcome.status == pytest.ExitCode.USAGE_ERROR
    assert "because its command has changed" in outcome.err
