import json
import re

import pytest

from tests.user import finish
from w2vbench.flags import flags_under
from w2vbench.options import SUITE_TOPICS

VECTORS = "4 2\nman 1 0\nwoman 1 1\nking 3 -1\nqueen 3 2\n"


def test_evaluate_scores_the_users_sets_under_their_stems(user):
    (user.folder / "v.txt").write_text(VECTORS)
    (user.folder / "royal.txt").write_text(": family\nman woman king queen\nman woman prince princess\n")
    (user.folder / "rated.tsv").write_text("man\tking\t3\nman\twoman\t2\nking\twoman\t1\n")
    flags = ("evaluate", "v.txt", "--analogies", "royal.txt", "--word-pairs", "rated.tsv")
    scores = json.loads(user.call(*flags, "--json").out)
    royal = {"score": 1, "coverage": 0.5, "low": pytest.approx(0.2065, abs=1e-4), "high": 1}
    assert scores["royal"] == royal | {"sections": {"family": royal}}
    assert scores["rated"] == {"score": 1, "coverage": 1, "low": -1, "high": 1}
    assert scores["wordsim353"]["score"] is None
    table = [line.split() for line in user.call(*flags).out.splitlines()]
    assert ["royal", "1.000", "0.207", "to", "1.000", "50%", "1", "of", "2"] in table
    assert ["simlex999", "not", "applicable"] in [row[:3] for row in table]


def test_evaluate_says_so_when_no_set_applies(user):
    (user.folder / "v.txt").write_text("2 2\nID1 1 0\nID2 0 1\n")
    assert "nothing was scored" in user.call("evaluate", "v.txt").err


def test_corpus_prepare_holds_nothing_out_and_says_what_changed(user):
    (user.folder / "in.txt").write_bytes(b"one\ttwo\r\n" * 500)
    outcome = user.call("corpus", "prepare", "in.txt", "--output", "new/out.txt")
    assert (user.folder / "new/out.txt").read_bytes() == b"one two\n" * 500
    assert "1,000 tokens" in outcome.out
    assert "(lines respaced: 500)" in outcome.out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["evaluate", "absent.txt"], "absent.txt does not exist"),
        (["evaluate", "."], "is a folder"),
        (["evaluate", "nan.txt"], "1 of 4 vectors hold NaN"),
        (["evaluate", "nan.txt", "--word-pairs", "simlex999.csv"], "a second score named simlex999"),
        (["corpus", "prepare", "nan.txt", "--output", "./nan.txt"], "is the corpus itself"),
        (["corpus", "prepare", "nan.txt", "--output", "."], "cannot write to ."),
    ],
)
def test_unusable_input_exits_with_2(user, words, message):
    (user.folder / "nan.txt").write_text(VECTORS.replace("-1", "nan"))
    (user.folder / "simlex999.csv").write_text("man,woman,1\n")
    outcome = user.call(*words)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_a_terminal_that_knows_only_ascii_gets_escapes(user, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    (user.folder / "café.txt").write_text("one two")
    assert (
        "caf\\xe9.txt: 2 tokens" in finish(user.start("corpus", "prepare", "café.txt", "--output", "out")).out
    )


def test_doctor_gives_versions_and_remedies(user):
    import gensim

    lines = user.call("doctor", "--originalc-binary", "absent").out.splitlines()
    assert lines[0].split() == ["gensim", "ready", gensim.__version__]
    assert "absent is not a program; give --originalc-binary" in lines[1]


def test_run_help_is_ours_not_pytests(user):
    text = user.run("--help").out
    assert "--min_count" in text
    assert "--junitxml" not in text


def test_run_help_leads_with_examples_and_the_most_used_flags_and_fits_80_columns(user, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    text = user.run("--help").out
    _, _, examples, first, *_ = text.split("\n\n")
    listed = re.findall(r"^  --([\w-]+)", text, re.MULTILINE)

    assert re.findall(r"^  --([\w-]+)", first, re.MULTILINE) == listed[:12]
    assert set() < set(re.findall(r" --([\w-]+)", examples)) <= set(listed)
    assert sorted(listed) == sorted(["verbose", *(flag.name for flag in flags_under(*SUITE_TOPICS))])
    assert all(len(line) <= 80 and not line.endswith("-") for line in text.splitlines())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--size", "8", "--mincount=2"], "unknown flag --mincount (did you mean --min_count?)"),
        (["--benchmark-comprae"], "unknown flag --benchmark-comprae (did you mean --benchmark-compare?)"),
        (["--rounds"], "argument --rounds: expected one argument"),
    ],
)
def test_a_wrong_flag_of_run_is_named(user, words, message):
    outcome = user.run(*words)
    assert outcome.status == pytest.ExitCode.USAGE_ERROR
    assert outcome.err.strip() == f"ERROR: {message}; see `w2vbench run --help`"
