"""Files with more columns than are needed: they give the right score, or name the flag that does."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from w2vbench.commands.evaluate import Scores
from w2vbench.messages import InputError
from w2vbench.options import Options
from w2vbench.quality import linear
from w2vbench.quality.evaluation import Evaluation
from w2vbench.quality.vectors import Vectors, unit_rows


@pytest.fixture
def read(tmp_path):
    def set_of(flag, text, columns=None):
        (path := tmp_path / "mine.txt").write_text(text)
        options = Options.read({flag: path, "columns": columns and {"mine": columns}})
        return Evaluation(9).with_files(options).added_sets["mine"]

    return set_of


def rows(form, header="", count=40):
    """`mean` is what must be read. The raters, on its scale, run against it."""
    return header + "".join(
        form.format(n=n, mean=n / 4 + 0.1, rater=10 - n // 4, sd=1 - n / 50, pos="nv"[n % 2]) + "\n"
        for n in range(count)
    )


PAIRS = [(f"w{n}", f"x{n}", n / 4 + 0.1) for n in range(40)]


@pytest.mark.parametrize(
    ("form", "header", "columns"),
    [
        ("{pos} w{n} x{n} {mean}", "POS word1 word2 score\n", "2 (word1), 3 (word2), 4 (score)"),
        ("w{n},x{n},{sd},{mean}", "word1,word2,average_sd,value\n", "1 (word1), 2 (word2), 4 (value)"),
        (
            "w{n},x{n},{mean},{sd}",
            "word1,word2,similarity,mean_freq\n",
            "1 (word1), 2 (word2), 3 (similarity)",
        ),
        ("w{n}|x{n}|{rater}|{mean}", "a|b|rating1|mean\n", "1 (a), 2 (b), 4 (mean)"),
        (
            "w{n}\tx{n}\t{mean}\t{rater}",
            "word1\tword2\tSimLex999\tSimAssoc333\n",
            "1 (word1), 2 (word2), 3 (SimLex999)",
        ),
        ("w{n}\tx{n}\t{pos}\t{mean}\tSYNONYMS", "", "1, 2, 4"),
    ],
)
def test_word_pairs_are_found_and_their_columns_named(read, form, header, columns):
    pairs = read("word_pairs", rows(form, header))
    assert pairs.items == PAIRS
    assert f"read from columns {columns}" in pairs.summary


@pytest.mark.parametrize(
    ("form", "header", "columns"),
    [
        ("{n} w{n} {pos} x{n} {pos} {mean}", "", [2, 4, 6]),
        ("{pos} w{n} x{n} {mean}", "", [2, 3, 4]),
        ("w{n}\tx{n}\t{mean}\t{rater}\t{rater}", "", "1,2,3"),
        ("{n} w{n} x{n} {mean} {sd}", "", "2,3,4"),
        ("w{n},x{n},{rater},{mean},{rater}", "word1,word2,rater1,rater2,rater3\n", "word1,word2,Rater2"),
        ("w{n},x{n},{rater}.5,{mean}", "word1,word2,score1,score2\n", "1,2,4"),
        ("w{n}\tx{n}\t{rater}.5\t{mean}", "", "1,2,4"),
        ("w{n}\tx{n}\t{sd}\t{mean}", "", "1,2,4"),
    ],
)
def test_unclear_word_pairs_are_refused_until_their_columns_are_given(read, form, header, columns):
    with pytest.raises(InputError, match=r"line \d: it is not clear.*--columns mine=WORD1,WORD2,RATING"):
        read("word_pairs", rows(form, header))
    assert read("word_pairs", rows(form, header), columns).items == PAIRS


def test_a_row_of_words_that_look_like_titles_is_kept(read):
    assert read("word_pairs", "w0 w1 1\nw1 w2 2\n").items == [("w0", "w1", 1), ("w1", "w2", 2)]
    answers = read("classify", "".join(f"id{n}\t{'ny'[n % 2]}\n" for n in range(40)))
    assert len(answers.training) + len(answers.test) == 40


def test_analogies_are_found_among_other_columns(read):
    questions = {"all": [[f"{word}{n}" for word in "abcd"] for n in range(40)]}
    form = "{n},{pos},a{n},b{n},c{n},d{n}"
    assert read("analogies", rows(form, ",type,word1,word2,word3,target\n")).items == questions
    assert read("analogies", rows(form), "3,4,5,6").items == questions


@pytest.mark.parametrize(
    ("form", "header", "columns"),
    [
        ("w{n} {pos}", "", None),
        ("w{n} {pos}", "node label\n", None),
        ("w{n} {pos}", "# node label\n", None),
        ("w{n},{pos}", "sku,aisle\n", "sku,aisle"),
        ("{n},{pos},w{n}", ",category,word\n", None),
        ("{n}\tw{n}\t{pos}", "", "2,3"),
        ("{n}|{pos}|w{n}|x", "no|aisle|sku|shop\n", "sku,aisle"),
        ("w{n}\t{pos}\nw{n}\t{pos}", "", None),
    ],
)
def test_labelled_ids_equal_their_clean_twin(read, form, header, columns):
    assert (
        read("classify", rows(form, header), columns).content == read("classify", rows("w{n}\t{pos}")).content
    )


@pytest.mark.parametrize(
    ("form", "header", "columns"),
    [
        ("0\tIn\tO\n1\tw{n}\tB-{pos}\n", "", None),
        ("In IN in O\nw{n} NN w{n} B-{pos}\n", "", None),
        ('"In"\t"O"\n"w{n}"\t"B-{pos}"\n', "", None),
        ("In,O\nw{n},B-{pos}\n", "word,tag\n", None),
        ("0\tIn\tO\tO\n1\tw{n}\tB-{pos}\tO\n", "", "2,3"),
        ("ADP In O\nNN w{n} B-{pos}\n", "", "2,3"),
    ],
)
def test_tagged_words_equal_their_clean_twin(read, form, header, columns):
    if columns:
        with pytest.raises(InputError, match="--columns mine=WORD,TAG"):
            read("tag", rows(form, header))
    assert (
        read("tag", rows(form, header), columns).content == read("tag", rows("In O\nw{n} B-{pos}\n")).content
    )


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("1,2", "mine needs 3 different columns"),
        ("1,1,3", "mine needs 3 different columns"),
        ("0,1,2", "there is no column '0'"),
        ("word1,word2,mean", "there is no column 'mean'"),
    ],
)
def test_a_wrong_choice_of_columns_is_named(read, columns, message):
    with pytest.raises(InputError, match=message):
        read("word_pairs", rows("w{n},x{n},{mean}", "word1,word2,score\n"), columns)


def test_columns_for_a_file_that_is_not_given_are_refused(tmp_path):
    (path := tmp_path / "pairs.txt").write_text("a b 1\n")
    options = Options.read({"word_pairs": path, "columns": "pair=1,2,3"})
    with pytest.raises(InputError, match="did you mean pairs"):
        Evaluation(9).with_files(options)


def test_ids_with_several_labels_get_scikit_learns_micro_and_macro_f1(read, monkeypatch):
    monkeypatch.setattr(linear, "_STRENGTHS", [1])
    random = np.random.default_rng(0)
    has_label = random.random((300, 4)) < 0.2
    has_label[np.arange(300), random.integers(4, size=300)] = True
    matrix = np.float32(has_label + random.normal(0, 0.6, has_label.shape))
    probe = read("classify", "".join(f"{node},{label}\n" for node, label in np.argwhere(has_label)))
    scores = probe.score(Vectors(list(map(str, range(300))), matrix))

    training, test = ([int(one.tokens[0]) for one in part] for part in probe.content)
    model = make_pipeline(StandardScaler(), OneVsRestClassifier(LogisticRegression()))
    odds = model.fit(unit_rows(matrix[training]), has_label[training]).predict_proba(unit_rows(matrix[test]))
    claimed = [row >= np.sort(row)[-count] for row, count in zip(odds, has_label[test].sum(1), strict=True)]
    assert scores["mine"].value == pytest.approx(f1_score(has_label[test], claimed, average="micro"))
    assert scores["mine_macro_f1"].value == pytest.approx(f1_score(has_label[test], claimed, average="macro"))
    assert scores["mine"].total == len(set(test))
    assert f"{(has_label.sum(1) > 1).sum()} ids have several labels" in probe.summary


def test_a_label_in_two_spellings_is_one_label(read):
    probe = read("classify", rows("a{n},0\nb{n},1\nc{n},1.0\nd{n},No\ne{n},no"))
    assert {one.label for one in probe.training} == {"0", "1", "no"}
    assert "another spelling of a label: 2" in probe.summary


def test_ids_that_are_numbers_are_found_by_the_title_of_their_rating(read):
    assert read("word_pairs", "left,right,raters,score\n17,4,9,0.5\n").items == [("17", "4", 0.5)]


def test_a_list_of_labels_in_one_cell_is_pointed_out(read):
    assert "'n|x' is read as one label" in read("classify", rows("a{n},n\nb{n},{pos}|x")).summary


def test_the_table_of_a_probes_scores_keeps_its_names_whole(read):
    probe = read("classify", rows("w{n} {pos}", count=8_000))
    evaluation = replace(Evaluation.standard(9), added_sets={"mine": probe})
    table = repr(
        Scores(evaluation.score(Vectors([f"w{n}" for n in range(8_000)], np.eye(8_000, 2, dtype=np.float32))))
    )
    assert "analogy_syntactic" in table
    assert max(map(len, table.splitlines())) <= 80


def test_a_row_of_two_ids_is_one_item(read):
    probe = read("classify", rows("w{n} x{n}\t{pos}", count=400))
    score = probe.score(Vectors([f"w{n}" for n in range(400)], np.eye(400, 4, dtype=np.float32)))["mine"]
    assert (score.covered, score.total, score.coverage) == (100, 100, 0.5)
