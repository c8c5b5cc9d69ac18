import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import get_entities, precision_recall_fscore_support
from sklearn.metrics import accuracy_score, f1_score

from w2vbench.messages import InputError
from w2vbench.quality import classifying
from w2vbench.quality.classifying import read_classification
from w2vbench.quality.tagging import Tagging, count_chunks, read_tagging
from w2vbench.quality.vectors import Vectors

KINDS = ("good", "bad", "plain")
WORDS = [f"{kind}{number}" for kind in KINDS for number in range(400)]
VECTORS = Vectors(
    WORDS, np.float32(np.eye(3, 8).repeat(400, 0) + np.random.default_rng(0).normal(0, 0.1, (1200, 8)))
)
SENTENCES = [(f'A {kind}{n}, "truly"\x85 plain{n}!', kind) for n in range(100) for kind in KINDS[:2]]


@pytest.fixture
def saved(tmp_path):
    def paths_of(*contents):
        for number, content in enumerate(contents):
            (tmp_path / str(number)).write_bytes(content.encode())
        return [tmp_path / str(number) for number in range(len(contents))]

    return paths_of


def lines(form, header="", sentences=SENTENCES):
    return header + "".join(
        form.format(text=t, label=label, quoted=t.replace('"', '""')) for t, label in sentences
    )


def test_an_unknown_id_counts_once_in_the_coverage(saved):
    probe = read_classification(saved("".join(f"SKU-{n}\t{n % 2}\n" for n in range(400))), "aisle", None)
    words = [f"SKU-{n}" for n in range(200)]
    assert probe.score(Vectors(words, np.eye(200, 4, dtype=np.float32)))["aisle"].total == len(probe.test)


def test_vectors_that_know_the_task_beat_the_floor(saved):
    probe = read_classification(saved(lines("{text}\t{label}\n")), "mood", None)
    scores = probe.score(VECTORS)
    assert (len(probe.training), len(probe.test)) == (150, 50)
    assert scores["mood"].value == scores["mood_macro_f1"].value == 1
    assert scores["mood"].floor < 0.7
    assert scores["mood"].coverage == 0.5
    assert probe.score(Vectors(["other"], VECTORS.matrix[:1]))["mood"].value is None


@pytest.mark.parametrize(
    "text",
    [
        lines("{label}\t{text}\r\n").replace("good\t", "Good\t", 9),
        lines('"{quoted}",{label}\n'),
        lines('7;{label};"{quoted}"\n', "Reviews\nid;Label;Text\n"),
        lines("__label__{label} {text}\n"),
    ],
    ids=["label first", "csv", "header", "fasttext"],
)
def test_labelled_sentences_as_people_save_them(saved, text):
    clean = read_classification(saved(lines("{text}\t{label}\n")), "mood", None)
    assert read_classification(saved(text), "mood", None).content == clean.content


def test_copies_of_a_sentence_stay_on_one_side_and_a_users_split_is_kept(saved):
    text = lines("{text}\t{label}\n")
    probe = read_classification(saved(text * 2), "mood", None)
    assert not set(probe.training) & set(probe.test)
    own = read_classification(saved(text, "good7 indeed\tgood\nbad9 indeed\tbad\n"), "mood", None)
    assert (len(own.training), len(own.test)) == (200, 2)


def test_accuracy_and_macro_f1_equal_scikit_learns(saved, monkeypatch):
    labels = random.Random(1).choices(KINDS, [6, 3, 1], k=400)
    sentences = [(f"{label}{n} plain1", label) for n, label in enumerate(labels)]
    probe = read_classification(saved(lines("{text}\t{label}\n", sentences=sentences)), "mood", None)
    true, guesses = [one.label for one in probe.test], labels[: len(probe.test)]
    monkeypatch.setattr(classifying, "fit_and_predict", lambda *_: guesses)
    scores = probe.score(VECTORS)
    assert scores["mood"].value == pytest.approx(accuracy_score(true, guesses))
    assert scores["mood_macro_f1"].value == pytest.approx(f1_score(true, guesses, average="macro"))


TAGS = st.sampled_from(
    ["O", "O", *(f"{place}-{kind}" for place in "BIIES" for kind in ("per", "creative-work"))]
)


@given(st.lists(st.lists(st.tuples(TAGS, TAGS), min_size=1, max_size=8), min_size=1, max_size=4))
def test_chunk_scores_equal_seqevals(sentences):
    true, predicted = ([[pair[side] for pair in sentence] for sentence in sentences] for side in (0, 1))
    totals = np.sum(list(map(count_chunks, predicted, true)), axis=0)
    ours = Tagging("", [], [], "").metrics(totals)
    assert totals[2] == len(get_entities(true))
    theirs = precision_recall_fscore_support(true, predicted, average="micro", zero_division=0)[:3]
    assert [ours["_precision"], ours["_recall"], ours[""]] == pytest.approx(theirs)


def test_a_tagger_finds_chunks_that_random_vectors_cannot(saved):
    sentences = (
        f"#\tO\nplain{n} DT O\ngood{n}\tB-x\ngood{n + 200}\tI-x\nbad{n}\tB-y\n\t\n" for n in range(200)
    )
    probe = read_tagging(saved("-DOCSTART- -X- O\n\n# a comment\n" + "".join(sentences)), "ner", None)
    scores = probe.score(VECTORS)
    assert probe.summary == "150 sentences to learn from, 50 with 100 chunks to test on"
    assert [scores[name].value for name in ("ner", "ner_precision", "ner_recall")] == [1, 1, 1]
    assert scores["ner"].floor < 0.6


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_classification, lines("{text}\t{label}\n") + "no label\n", "line 201: the label is missing"),
        (read_classification, lines("{text}\t{label}\n") + "a slip\tgod\n", "line 201: the label 'god'"),
        (
            read_classification,
            lines("{text}\t{label}\n") + "a\ttab\tgood\n",
            "line 201: 3 fields in place of 2",
        ),
        (
            read_classification,
            lines("1\t{text}\t{label}\n"),
            "line 1: it is not clear which of these 3 columns.*--columns mine=TEXT,LABEL",
        ),
        (read_classification, lines("{text}\tsame\n"), "at least two different labels"),
        (read_classification, "a b\tx\nc d\tx\ne f\ty\ng h\ty\n", "too few different sentences"),
        (read_tagging, "a O\nb PERSON\n", "line 2: 'PERSON' is not O, B-TYPE or I-TYPE"),
        (read_tagging, "a O\nb\n", "line 2: the tag is missing"),
        (read_tagging, "".join(f"a{n} O\n\n" for n in range(20)), "only one tag"),
        (read_tagging, "\n", "holds no sentences"),
    ],
    ids=lambda value: "",
)
def test_a_bad_row_or_label_is_named_by_its_line(saved, read, text, message):
    with pytest.raises(InputError, match=message):
        read(saved(text), "mine", None)
