import resource

import pytest

from tests.made_up import record
from w2vbench.messages import InputError
from w2vbench.store.journal import Journal
from w2vbench.store.record import Skip


def test_the_latest_entry_wins_and_a_torn_line_costs_only_itself(tmp_path):
    def skip(name, reason):
        return Skip(name=name, framework="f", setting="s", reason=reason)

    journal = Journal(tmp_path)
    journal.write(skip("a", "old"))
    with journal.path.open("ab") as file:
        file.write(b'{"name": "torn", "frame')
    journal.write(skip("b", "kept"))
    journal.write(skip("a", "new"))
    assert journal.read() == [skip("a", "new"), skip("b", "kept")]


def test_a_short_write_is_an_error_and_its_entry_is_remembered(tmp_path):
    journal, entry = Journal(tmp_path), Skip(name="a", framework="f", setting="s", reason="x" * 20_000)
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, before[1]))
    try:
        with pytest.raises(InputError, match=r"journal.jsonl \(File too large\)"):
            journal.write(entry)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert (journal.read(), Journal(tmp_path).read()) == ([entry], [])


def test_it_grows_in_step_with_the_rounds_and_follows_one_that_is_taken_back(tmp_path):
    journal, whole, growing, sizes = Journal(tmp_path), record(range(1, 41)), record([]), []
    for finished in whole.rounds:
        growing.rounds.append(finished)
        journal.write(growing)
        sizes.append(journal.path.stat().st_size)
    assert sizes[39] == pytest.approx(2 * sizes[19], rel=0.05)
    assert Journal(tmp_path).read()[0].rounds == whole.rounds

    growing.rounds[-1:] = record([99]).rounds
    journal.write(growing)
    reader = Journal(tmp_path)
    assert reader.read()[0].rounds == reader.read()[0].rounds == growing.rounds
