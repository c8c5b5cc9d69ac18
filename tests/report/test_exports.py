"""`w2vbench report`, and the notebook's functions."""

import csv
import json
import re
from pathlib import Path

import nbformat
import pytest
from markdown_it import MarkdownIt
from nbclient import NotebookClient

from tests.made_up import record, run
from tests.report.helpers import AWKWARD, export, race_of_three, save
from tests.user import CHECKOUT
from w2vbench.cli import main
from w2vbench.notebook import charts, load_runs
from w2vbench.store.format_2017 import as_2017_report

pytestmark = pytest.mark.usefixtures("_in_own_folder")
# Made up, in the two formats of the 2017 tool.
COMMON_2017 = {
    "frameworks": ["gensim"],
    "systeminfo": "CPU INFO\nModel name:Old CPU , CPU(s):8 , ",
    "time": {"gensim": 90},
    "memory": {"gensim": 170.5},
    "wordpairs": {"gensim": [["EN-WS-353-ALL.txt", 0.6], ["EN-MC-30.txt", float("nan")]]},
}
EARLIER = {
    "qa": {"gensim": [["total", 35.0]]},
    "trainingparams": "size=100, frameworks=['a', 'b'], file='data/text8'",
}
LATER = {
    "qa": {"gensim": [["total", "35.0"]]},
    "trainingparams": {"size": 100, "fname": "/text8"},
    "platform": "aws",
}


@pytest.fixture
def _two_platforms(_in_own_folder):
    save(run(record(score=-0.25), platform=AWKWARD), run(record([20, 30]), price_per_hour=3.6, day=1))


@pytest.mark.usefixtures("_two_platforms")
class TestUsersTextStaysText:
    def test_in_markdown(self):
        tokens = MarkdownIt("commonmark").enable("table").parse(export("out.md"))
        inline = [child for token in tokens for child in token.children or []]
        assert {child.type for child in inline} == {"text", "strong_open", "strong_close"}
        assert f"gensim on {AWKWARD}" in [child.content.replace("\u200b", "") for child in inline]

    def test_in_csv(self):
        first, second = csv.DictReader(export("out.csv").splitlines())
        assert (first["platform"], first["wordsim353"], first["cost"]) == (f"'{AWKWARD}", "-0.25", "")
        assert [second[name] for name in ("time_s", "time_max_s", "cost")] == ["25.0", "30.0", "0.025"]

    def test_in_latex(self):
        assert (
            r"gensim on =\textless{}b\textgreater{}a\textbar{}b\textless{}/b\textgreater{} {*}c{*} {[}d](e) \_f\_ "
            r"@g 100\% \textbackslash{}h\{i\} https://j.k & "
        ) in export("out.tex")


def test_every_format_has_the_same_verdicts():
    save(run(*race_of_three()))
    verdicts = {(one["metric"], one["other"]): one for one in json.loads(export("out.json"))}
    assert len(verdicts) == 6
    assert verdicts["time", "gensim"] == {
        "benchmark": "sg-ns on text",
        "metric": "time",
        "leader": "sloppy",
        "other": "gensim",
        **dict.fromkeys(["change", "low", "high"], pytest.approx(6.5)),
        "verdict": "ahead",
        "note": None,
    }
    lines = csv.DictReader(export("out.csv").splitlines())
    assert [line["main_score_verdict"] for line in lines] == ["ahead", "level", ""]
    assert "| wordsim353 | gensim | level | originalc | -0.010 |" in export("out.md")
    latex = export("out.tex", "--show", "wordsim353", "wordsim353_gap")
    assert r"word2vec (C) & \textbf{0.490} & $-$0.010 &" in latex
    page = export("out.html")
    assert re.search(r"<td>level</td>\s*<td>originalc</td>", page)
    assert page.index("Use originalc") < page.index("<table")
    wider = json.loads(export("out.json", "--limit", "score=0.5"))
    assert {one["verdict"] for one in wider if one["metric"] == "wordsim353"} == {"level"}


def test_a_run_can_be_named_by_its_number_and_priced_afterwards():
    save(run(record([10])), run(record([20]), day=1))
    (row,) = csv.DictReader(export("out.csv", "1", "--price-per-hour", "3.6").splitlines())
    assert (row["time_s"], row["cost"]) == ("10.0", "0.01")


@pytest.mark.parametrize(("own", "platform"), [(EARLIER, "old"), (LATER, "aws")])
def test_both_2017_formats_are_read_and_kept_apart(own, platform):
    Path("old.json").write_text(json.dumps(COMMON_2017 | own))
    (row,) = load_runs("old.json").to_dict("records")
    expected = {
        "platform": platform,
        "corpus": "text8",
        "size": 100,
        "time_s": 90,
        "wordsim353": 0.6,
        "analogy": 0.35,
    }
    assert {name: row[name] for name in expected} == expected
    page = export("out.html", "old.json", *save(run(record())))
    assert page.count('<table class="sortable">') == 2
    assert "scored by the 2017 tool" in page


def test_a_run_counts_once_and_a_damaged_file_in_a_folder_is_named(capsys):
    (path,) = save(saved := run(record()))
    Path("persistent/copy.json").write_bytes(path.read_bytes())
    Path("persistent/local-report.json").write_bytes(as_2017_report(saved))
    Path("persistent/torn.json").write_text("{")
    assert len(export("out.csv").splitlines()) == 2
    assert "torn.json is damaged" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--output", "out.pdf"], "end its name in .html, .md, .csv, .tex"),
        (["absent.json", "--output", "out.md"], "absent.json does not exist"),
        ([".", "--output", "out.md"], "there is no saved run in ."),
    ],
)
def test_unusable_input_writes_nothing(capsys, words, message):
    assert main(["report", *words]) == 2
    assert message in capsys.readouterr().err
    assert not list(Path().iterdir())


@pytest.mark.usefixtures("_two_platforms")
def test_the_notebook_runs_and_draws_the_reports_charts():
    notebook = nbformat.read(CHECKOUT / "visualize_report.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    NotebookClient(notebook, timeout=300).execute()
    drawn = [
        one for one in notebook.cells[-1].outputs if "application/vnd.plotly.v1+json" in one.get("data", {})
    ]
    assert len(drawn) == sum(map(len, charts().values())) == export("out.html").count("<figure>")
    assert "25.0" in notebook.cells[3].outputs[0].data["text/plain"]
