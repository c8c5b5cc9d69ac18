"""Tables for a paper."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.made_up import CORPUS, SETTINGS, changed, raced, record, run
from tests.report.helpers import AWKWARD, export, overview, save
from tests.user import CHECKOUT
from w2vbench.cli import main
from w2vbench.report.paper import paper_tables
from w2vbench.store.record import Status

pytestmark = pytest.mark.usefixtures("_in_own_folder")


def rows_of(latex):
    lines = (line.removesuffix(r" \\") for line in latex.splitlines() if line.endswith(r"\\"))
    return {name: cells for name, *cells in (line.split(" & ") for line in lines)}


def prose_of(latex):
    """The captions and the notes."""
    return re.sub(r"(?s)\\label\{.*?\\end\{tabular\}", "", latex)


def paper_table(*runs, show=()):
    (only,) = paper_tables(overview(*runs), SimpleNamespace(table=[], show=show, rename=[]))
    return only


def scored(scores, **changes):
    one = record(**changes)
    for finished in one.rounds:
        finished.quality |= scores
    return one


def a_race():
    records = raced(
        record([10, 10, 10], ignored=["seed"], framework="originalc"),
        record([10.1, 10.1, 10.1], memory=300, busy=True),
        record([8, 11, 15], memory=200, score=-0.25, framework="mine"),
        record([20, 20, 20], memory=400, framework="fasttext"),
    )
    return run(*records, record(framework="dl4j", status=Status.DIVERGED, message="dl4j: lower --alpha"))


@pytest.fixture
def _a_race(_in_own_folder):
    save(a_race())


@pytest.mark.usefixtures("_a_race")
class TestALeaderboard:
    def test_the_best_and_those_level_are_bold_and_the_undecided_have_a_dagger(self):
        rows = rows_of(export("out.tex", "--show", "time", "memory", "wordsim353"))
        assert rows == {
            "Implementation": ["Time", "Memory", "WS-353"],
            "": ["(s)", "(MiB)", ""],
            "word2vec (C)": [r"\textbf{10.00}", r"\textbf{100}", r"\textbf{0.500}"],
            "gensim": [r"10.10\rlap{$^\dagger$}", "300", r"\textbf{0.500}"],
            "mine": [r"11.00\rlap{$^\dagger$}", "200", "$-$0.250"],
            "fastText": ["20.00", "400", r"\textbf{0.500}"],
        }

    def test_a_gap_comes_with_the_interval_of_its_verdict(self):
        lead = next(one for one in json.loads(export("out.json")) if one["other"] == "mine")
        assert rows_of(export("out.tex", "--show", "time_gap"))["mine"] == [
            rf"{1 + lead['change']:.2f}$\times$",
            rf"\scriptsize({1 + lead['low']:.2f}--{1 + lead['high']:.2f})",
        ]

    def test_its_caption_and_notes_are_words_with_no_advice(self):
        prose = prose_of(export("out.tex"))
        assert r"\caption{Skip-gram with negative sampling on text (1,000,000 tokens" in prose
        for fact in (
            "medians of 3 rounds",
            "Left out: Deeplearning4j, which diverged",
            "other programs slowed gensim",
            "word2vec (C) 1.0 (ignores the seed)",
            "dimensions 100",
            "Some CPU",
        ):
            assert fact in prose
        assert not re.search(r"-\{\}-|sg-ns|originalc", prose)  # no flag, and none of our own names

    def test_nothing_is_said_of_a_column_that_was_cut(self):
        paper = paper_table(a_race(), show=["memory"])
        _, _, marks = paper.caption.splitlines()
        assert marks.endswith("(within 5% in memory)")
        topics = [note.split()[0] for note in paper.notes]
        assert topics == ["Left", "Memory", "Rows", "Settings:", "Versions:", "Trainings", "Machine:"]

    def test_a_new_name_is_used_everywhere_and_stays_text(self):
        names = ["gensim=Ours & co", "wordsim353=Similarity", "text=the letters", "framework=Method"]
        latex = export("out.tex", "--rename", *names)
        assert rows_of(latex)["Method"][-1] == "Similarity"
        assert r"Ours \& co" in rows_of(latex)
        assert "on the letters (" in latex
        assert not re.search("gensim|WS-353", latex)

    @pytest.mark.parametrize(
        ("flags", "message"),
        [
            ("--show memry", "unknown column in --show 'memry' (did you mean memory?)"),
            ("--rename gensin=G", "unknown name in --rename 'gensin' (did you mean gensim?)"),
            ("--rename gensim", "--rename: cannot read 'gensim'; write it like mine=Ours"),
            ("--table sg-hs", "choose from sg-ns-on-text"),
            ("--show time --output out.md", "--show shapes LaTeX tables only"),
        ],
    )
    def test_a_wrong_choice_writes_nothing(self, capsys, flags, message):
        assert main(["report", "--output", "out.tex", *flags.split()]) == 2
        assert message in capsys.readouterr().err
        assert not list(Path().glob("out.*"))


def test_a_dash_is_explained_where_a_trainer_reports_no_phases():
    silent = record(framework="mine")
    for finished in silent.rounds:
        finished.phases_s = {}
    saved = run(*raced(record(), silent))
    with_dash, without = (
        paper_table(saved, show=keys).caption.splitlines() for keys in (["training", "time"], ["time"])
    )
    assert with_dash[:-1] == without
    assert "dash" in with_dash[-1]


def test_a_lone_row_is_not_the_best_of_anything():
    paper = paper_table(run(record()))
    assert [column.key for column in paper.columns[1:]] == ["time", "training", "memory", "wordsim353"]
    assert {cell.mark for cell in paper.rows[0]} == {None}
    assert len(paper.caption.splitlines()) == 2


def test_scores_that_do_not_fit_follow_in_a_table_that_can_be_chosen_by_its_label():
    floor = scored({"set4": 0.125}, framework="random", method="random")
    save(run(scored({f"set{number}": 0.25 for number in range(5)}), floor))
    assert re.findall(r"label\{(.*?)\}", export("out.tex")) == [
        "tab:sg-ns-on-text",
        "tab:sg-ns-on-text-scores",
    ]
    assert rows_of(export("out.tex", "--table", "sg-ns-on-text-scores")) == {
        "Implementation": ["set3", "set4"],
        "gensim": ["0.250", "0.250"],
        "Random vectors": ["--", "0.125"],
    }


def test_a_missed_target_has_no_time():
    target = {"wordsim353": 0.4}
    missed = record(score=0.3, framework="mine", target=target, status=Status.BELOW_THRESHOLD)
    crashed = record([], framework="spark", target=target, status=Status.CRASHED)
    save(run(record(target=target), missed, crashed))
    latex = export("out.tex", "--show", "epochs", "wordsim353", "time")
    assert [rows_of(latex)[name] for name in ("gensim", "mine")] == [
        ["5", "0.500", "10.00"],
        ["5", "0.300", "--"],
    ]
    assert "missed the target with up to 5 epochs" in latex
    assert "Left out: Spark ML, which crashed" in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_every_kind_of_table_compiles_and_fits_the_page():
    half = changed(CORPUS, name="half", sha256="cd" * 32, tokens=500_000, part_of=CORPUS.sha256)
    records = [record(corpus=half), record(), record(settings=changed(SETTINGS, workers=1), score=-0.25)]
    (odd,) = save(run(*records, price_per_hour=0.1))
    latex = export("out.tex", CHECKOUT / "docs/runs-outside", odd, "--rename", f"gensim={AWKWARD}")
    for kind in "time-to-", "-by-workers", "-by-corpus-size":
        assert kind in latex
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}"
    Path("paper.tex").write_text(preamble + r"\begin{document}\input{out}\end{document}")

    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"], capture_output=True, timeout=120
    )

    assert done.returncode == 0, done.stdout
    assert rb"Overfull \hbox" not in done.stdout
