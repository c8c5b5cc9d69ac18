"""The exponent of the noise distribution: who takes it, who says that they cannot, and where it goes unsaid."""

import csv
import json

import numpy as np
import pytest
from gensim.models import KeyedVectors, Word2Vec

from tests.made_up import SETTINGS, record, run
from w2vbench import Bench
from w2vbench.frameworks.contract import AdapterOptions, Job
from w2vbench.frameworks.custom import CustomFramework
from w2vbench.frameworks.registry import BUILT_IN
from w2vbench.report.exports import as_csv, as_markdown
from w2vbench.report.overview import Overview
from w2vbench.settings import Settings
from w2vbench.store.format_2017 import as_2017_report


def settings(**changes):
    return Settings(**SETTINGS.model_dump() | changes)


def overview(*records):
    return Overview.of_run(run(*records))


def markdown(*records):
    return as_markdown(overview(*records)).replace("\\", "")


def described(folder, word, more=""):
    path = folder / "mine.toml"
    path.write_text(f'name = "mine"\ncommand = ["train", "{word}"]\nobjectives = ["sg-ns", "sg-hs"]\n{more}')
    return CustomFramework(path, AdapterOptions())


def test_gensim_trains_with_a_negative_exponent_as_it_does_by_itself(tmp_path):
    bench = Bench("planted:4k", output_dir=tmp_path, progress=False, holdout=0, rounds=1)
    result = bench.train("gensim", "classic", ns_exponent=-1e-5, workers=1)
    ours = KeyedVectors.load_word2vec_format(result.vectors)
    corpus = str(bench.prepare_corpus().path)
    plain = Word2Vec(corpus_file=corpus, sg=1, epochs=4, min_alpha=2.5e-6, workers=1, ns_exponent=-1e-5)
    np.testing.assert_allclose(ours[plain.wv.index_to_key], plain.wv.vectors, atol=1e-6)


@pytest.mark.parametrize(
    ("changes", "ignoring"),
    [
        ({}, {"fasttext"}),
        ({"ns_exponent": 0.5}, {"originalc", "dl4j"}),
        ({"ns_exponent": 0}, {"originalc", "dl4j", "fasttext"}),
        ({"ns_exponent": 0, "negative": 0}, set()),
    ],
)
def test_it_is_ignored_only_by_those_that_would_use_another(changes, ignoring):
    asked = settings(**changes)
    able = (adapter(AdapterOptions()) for adapter in BUILT_IN if asked.objective in adapter.objectives)
    assert {one.name for one in able if "ns_exponent" in one.ignored(asked)} == ignoring


@pytest.mark.parametrize(
    ("word", "more", "ignored"),
    [("{ns_exponent}", "", []), ("{size}", "", [0]), ("{size}", "fixed_ns_exponent = 0", [0.75])],
)
def test_a_file_takes_it_or_fixes_it(tmp_path, word, more, ignored):
    mine = described(tmp_path, word, more)
    assert [one for one in (0, 0.75) if "ns_exponent" in mine.ignored(settings(ns_exponent=one))] == ignored


@pytest.mark.parametrize(("exponent", "word"), [(0.75, "0.75"), (-1e-5, "-0.00001")])
def test_its_placeholder_is_a_plain_decimal(tmp_path, exponent, word):
    job = Job(settings(ns_exponent=exponent), 1, tmp_path, "", distinct_words=2, vocabulary_size=2)
    assert described(tmp_path, "{ns_exponent}").command(job).argv == ["train", word]


def test_the_usual_one_goes_unsaid():
    assert "ns_exponent" not in markdown(record())
    assert "ns_exponent" not in json.loads(as_2017_report(run(record())))["trainingparams"]


def test_a_sweep_names_each_value_and_the_csv_ends_with_it():
    lower = record(setting="sg-ns+ns_exponent-0.5", settings=settings(ns_exponent=-0.5))
    shown = overview(lower, record(), record(setting="sg-hs", settings=settings(negative=0)))
    assert {label for board in shown.boards for label in map(board.label, board.records)} == {
        "gensim, ns_exponent -0.5",
        "gensim, ns_exponent 0.75",
        "gensim",
    }
    assert [line[-1] for line in csv.reader(as_csv(shown).splitlines())] == [
        "ns_exponent",
        "-0.5",
        "0.75",
        "",
    ]


def test_a_framework_with_another_exponent_says_which():
    own = record(framework="fasttext", ignored=["ns_exponent"], fixed_ns_exponent=0.5)
    assert "fasttext: ns_exponent is always 0.5" in markdown(own)
