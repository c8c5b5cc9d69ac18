import csv
import hashlib
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vbench.messages import InputError
from w2vbench.options import Options
from w2vbench.quality import similarity_sets
from w2vbench.quality.analogies import read_analogies
from w2vbench.quality.evaluation import Evaluation
from w2vbench.quality.word_pairs import WordPairs, pooled, read_word_pairs
from w2vbench.stats.metric import Limits, main_score

PAIRS = [("OLD", "NEW", 1.5), ("CAFÉ", "BAR", 7.25), ("SUN", "MOON", 6)]
QUESTIONS = {"royal": [["MAN", "WOMAN", "KING", "QUEEN"], ["BOY", "GIRL", "PRINCE", "PRINCESS"]]}


@pytest.fixture
def saved(tmp_path):
    def path_of(content):
        (tmp_path / "set.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "set.txt"

    return path_of


@pytest.mark.parametrize(
    "text",
    [
        "old\tnew\t1.5\nCafé bar  7.25\r\n\nsun\t\tMOON\t6",
        "word1,word2,score\nold, new, 1.5\ncafé,bar,7.25\n,,\nsun,moon,6\n",
        "sep=;\nRatings of 2024\n\nA;B;C\nold;new;1,5\ncafé;bar;7,25\nsun;moon;6\n",
        '# by us\n"old","new","1,5"\n"café","bar","7,25"\n"sun","moon","6"\n',
        "old new 1,5\ncafé bar 7,25\nsun moon 6\n",
        "word1\tword2\tPOS\tSimLex999\tconc(w1)\nold\tnew\tA\t1.5\t2.7\ncafé\tbar\tN\t7.25\t4\nsun\tmoon\tN\t6\t5\n",
        "Word 1,Word 2,Human (mean),1,2\nold,new,1.5,1,2\ncafé,bar,7.25,7,7.5\nsun,moon,6,6,6\n",
        ",first,second,raters,score\n0,old,new,9,1.5\n1,café,bar,9,7.25\n2,sun,moon,8,6\n",
        "old\tnew\t\uff11\uff0e\uff15\ncafé\tbar\t7.25\nsun\tmoon\t6\n",
        "1.5\told\tnew\n7.25\tcafé\tbar\n6\tsun\tmoon\n",
    ],
)
def test_word_pairs_as_people_save_them(saved, text):
    assert read_word_pairs(saved(text), "set").items == PAIRS


@given(
    st.lists(
        st.tuples(
            *[st.text("aé語'-", min_size=1, max_size=5)] * 2, st.integers(-999, 999).map(lambda n: n / 8)
        ),
        min_size=1,
        max_size=6,
    ),
    st.sampled_from("\t ,;"),
    st.sampled_from(".,"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from([[], [("word1", "word2", "score")]]),
)
def test_any_pairs_come_back_from_any_dialect(tmp_path_factory, pairs, delimiter, point, quoting, header):
    rows = [(a, b, str(rating).replace(".", point)) for a, b, rating in pairs]
    csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting).writerows(header + rows)
    (path := tmp_path_factory.getbasetemp() / "pairs").write_bytes(text.getvalue().encode("utf-8-sig"))
    assert read_word_pairs(path, "set").items == [(a.upper(), b.upper(), rating) for a, b, rating in pairs]


def test_ids_and_phrases_are_words(saved):
    assert read_word_pairs(saved("17,4,0.5\n4,9,1\n"), "set").items == [("17", "4", 0.5), ("4", "9", 1)]
    assert read_word_pairs(saved("new york\tcity\t8\n"), "set").items == [("NEW YORK", "CITY", 8)]


def test_skipped_rows_are_counted(saved):
    text = "# note\nw1,w2,sim\n" + "a,b,1.5\n" * 9 + "a,c,n/a\n"
    assert read_word_pairs(saved(text), "set").summary == (
        "9 pairs; skipped comments: 1; skipped title or header rows: 1; "
        "skipped rows without two words and a number (line 12): 1"
    )


@pytest.mark.parametrize(
    "text",
    [
        "// by us\n: royal\nman woman king queen\nBoy\tGirl\tPrince\tPrincess",
        "Our own analogy set\n: royal,,,\nman,woman,king,queen\n,,,\nboy,girl,prince,princess\n",
        'word1;word2;word3;word4\n": royal"\n"man";"woman";"king";"queen"\nboy;girl;prince;princess\n',
        "word4,word3,word2,word1\n: royal\nqueen,king,woman,man\nprincess,prince,girl,boy\n",
        "kind,word1,word2,word3,word4\n: royal\nx,man,woman,king,queen\nx,boy,girl,prince,princess\n",
        ": royal\nman\twoman\tking\tqueen\t0.9\nboy\tgirl\tprince\tprincess\t0.8\n",
    ],
)
def test_analogies_as_people_save_them(saved, text):
    assert read_analogies(saved(text), "set", 9).items == QUESTIONS


@pytest.mark.parametrize(
    ("flag", "text", "message"),
    [
        ("word_pairs", "a b 1\nc d high\n", "line 2: expected two words and a number"),
        ("word_pairs", "a b nan\nc d nan\n", "line 2"),
        ("word_pairs", "a,b,7,35\nc,d,2\n", "line 1: cannot tell a decimal comma from a separator"),
        ("word_pairs", "# nothing\n", "holds no word pairs"),
        ("word_pairs", b"caf\xe9 bar 1\n", "line 1: byte 0xe9 is not UTF-8.*--encoding"),
        ("analogies", ": s\na b c d\na b c\n", "line 3: expected four words"),
        ("analogies", "x,a,b,c,d\nx,e,f,g,h\n", "line 1: .*--columns set=WORD1,WORD2,WORD3,WORD4"),
        ("analogies", "", "holds no analogies"),
    ],
)
def test_bad_sets_name_the_line(saved, flag, text, message):
    with pytest.raises(InputError, match=message):
        Evaluation(9).with_files(Options(**{flag: [saved(text)]}))


def test_two_words_a_line_may_have_commas_between_them(saved):
    questions = read_analogies(saved("a,as\nb,bs\n"), "set", 9).items
    assert questions == {"all": [["A", "AS", "B", "BS"], ["B", "BS", "A", "AS"]]}


def test_a_folder_gives_a_set_for_each_file(tmp_path):
    (tmp_path / "new.csv").write_bytes("café,bar,1\n".encode("cp1252"))
    (tmp_path / "old.txt").write_bytes("café bar 1\n".encode("cp1252"))
    (tmp_path / "README.md").write_text("Our sets")
    sets = Evaluation(9).with_files(Options(word_pairs=[tmp_path], encoding="cp1252")).added_sets
    assert {name: one.items for name, one in sets.items()} == {
        name: [("café", "bar", 1)] for name in ("new", "old")
    }


def test_the_downloaded_sets_are_checked_and_credited(server, tmp_path, monkeypatch):
    (tmp_path / "EN-X.txt").write_bytes(content := b"a b 1\n")
    monkeypatch.setattr(similarity_sets, "FOLDER_URL", server)
    monkeypatch.setitem(similarity_sets.SETS, "EN-X", ("its authors", "0" * 64))
    for name in set(similarity_sets.SETS) - {"EN-X"}:
        monkeypatch.delitem(similarity_sets.SETS, name)
    monkeypatch.setitem(similarity_sets.POOLS, "relatedness", ["EN-X"])
    monkeypatch.delitem(similarity_sets.POOLS, "similarity")
    with pytest.raises(InputError, match=r"wrong checksum.*--word-pairs"):
        Evaluation(9).with_files(Options(download_word_pairs=True))
    similarity_sets.SETS["EN-X"] = ("its authors", hashlib.sha256(content).hexdigest())
    assert Evaluation(9).with_files(Options(download_word_pairs=True)).summaries == [
        "EN-X (by its authors): 1 pair",
        "relatedness: 1 pairs, pooled from 1 sets",
    ]
    (own := tmp_path / "relatedness.csv").write_text("c,d,2\n")
    with pytest.raises(
        InputError, match=r"relatedness\.csv has the name of a score that --download-word-pairs"
    ):
        Evaluation(9).with_files(Options(download_word_pairs=True, word_pairs=[own]))


def test_pooled_sets_go_by_percentiles_and_decide_with_the_analogies():
    out_of_50 = WordPairs("", [("a", "b", 50), ("a", "c", 10)], "")
    out_of_5 = WordPairs("", [("d", "e", 4), ("d", "f", 1), ("c", "a", 2), ("e", "f", 3)], "")
    ratings = [rating for *_, rating in pooled("", [out_of_50, out_of_5]).items]
    assert ratings == [0.75, 0.375, 0.875, 0.125, 0.625]
    added = [*similarity_sets.SETS, *similarity_sets.POOLS]
    score = main_score(["wordsim353", "simlex999", "analogy", *added], added, [], Limits())
    assert (score.mean_of, score.limit) == (("relatedness", "similarity", "analogy"), 0.03)
    assert main_score(["analogy", *added, "mine"], [*added, "mine"], [], Limits()).name == "mine"
