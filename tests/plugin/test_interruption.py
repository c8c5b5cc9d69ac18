import signal

import pytest

from tests.user import ANY_QUALITY, QUICK, all_gone, finish, hanging_pids, wait_until
from w2vbench.results.journal import Journal


def interrupt(user, number, role):
    """One training finishes; the next one hangs, and then pytest gets the signal."""
    actors = (*user.actor("random"), *user.actor(role, user.folder / "pids", "{seed}", name="stuck"))
    process = user.start("run", *QUICK, *ANY_QUALITY, *actors, "-m", "random or stuck", "--rounds", "2")
    try:
        pids = hanging_pids(user.folder / "pids")
    finally:
        process.send_signal(number)
    return finish(process), pids


@pytest.mark.parametrize(
    ("number", "role", "rounds"),
    [(signal.SIGINT, "hang", {"random": 2}), (signal.SIGTERM, "later-hang", {"random": 2, "stuck": 1})],
    ids=["Ctrl-C in a first round", "SIGTERM in a second round"],
)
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
        ("random", 2)
    ]
