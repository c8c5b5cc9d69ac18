from w2vbench.results.journal import Journal
from w2vbench.results.record import Skip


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
