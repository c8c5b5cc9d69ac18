"""Each kind of command that a run or its report prints is run, and must give the same work and columns."""

import json
import re
import shlex

import pytest

from tests.made_up_logs import communities, sessions
from tests.user import ANY_QUALITY
from w2vbench.report.overview import Overview
from w2vbench.report.reproducing import Reproduction
from w2vbench.report.tables import tables_of
from w2vbench.store.saved_run import read_run

pytestmark = pytest.mark.slow

_SHORT = "--frameworks simd --settings sg-hs --size 8 --epochs 2 --rounds 1"
_FLAGS = {
    "text": "--corpus planted:50k --word-pairs sets/pairs.csv --columns pairs=1,2,3 --price-per-hour 2 --seed 7",
    "log": "--fname log.csv --text-column item --group-by session --order-by time --next-item --top-k 5",
    "graph": "--edges edges.csv --classify target.csv --walks 3 --walk-length 10",
}


@pytest.fixture
def files(user):
    rows = (f"s{at},{item},{time}" for at, one in enumerate(sessions(1_500)) for time, item in enumerate(one))
    pairs = (f"key{topic}one,key{topic + gap}one,{5 - gap}" for topic in range(20) for gap in (1, 2, 3))
    contents = {
        "log.csv": ["session,item,time", *rows],
        "edges.csv": ["source,target", *(f"{a},{b}" for a, b in communities())],
        "target.csv": ["id,target", *(f"{node},{node // 40}" for node in range(400))],
        "sets/pairs.csv": list(pairs),
    }
    (user.folder / "sets").mkdir()
    for name, lines in contents.items():
        (user.folder / name).write_text("\n".join(lines) + "\n")


def latest(user):
    """Return the last run's only training, and what must be the same of it."""
    saved = read_run(user.saved_paths()[-1])
    (record,) = (one for one in saved.records if one.is_word2vec)
    (board,) = Overview.of_run(saved).boards
    columns = [[column.title for column in table.cells] for table in tables_of(board)]
    return record, (record.work, record.scoring, record.rounds[0].seed, board.ranking.main_score, columns)


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("kind", _FLAGS)
@pytest.mark.heavy
def test_the_command_to_run_it_again_and_the_one_to_export_it(user, kind):
    first = user.run(*f"{_SHORT} {_FLAGS[kind]}".split(), *ANY_QUALITY)
    record, facts = latest(user)

    command = Reproduction(record, "").rerun_command.replace(
        "pairs.csv", "sets/pairs.csv"
    )  # no folder is saved
    again = user.call(*shlex.split(command)[1:], *ANY_QUALITY)
    assert again.status == 0, again.text
    assert latest(user)[1] == facts

    assert not Reproduction(record, "").sets_without_flags
    as_saved_before = record.model_copy(update={"scoring_flags": []})
    assert Reproduction(as_saved_before, "").sets_without_flags == {"text": "pairs", "graph": "target"}.get(
        kind, ""
    )

    exported = user.call(
        *shlex.split(re.search("train it on everything: w2vbench (export .*)", first.out)[1])
    )
    assert exported.status == 0, exported.text
    manifest = json.loads((user.folder / "model/manifest.json").read_text())
    assert record.settings.model_dump(exclude_none=True).items() <= manifest["settings"].items()
    assert list(manifest["scores"]) == record.scores
