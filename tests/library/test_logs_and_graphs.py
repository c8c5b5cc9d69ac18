import io
import json
import random
from collections import Counter

import numpy as np
import pytest
from gensim.models import KeyedVectors
from rich.console import Console
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import w2vbench
from tests.made_up_logs import communities, sessions
from w2vbench.quality.next_item import NextItems
from w2vbench.quality.vectors import Vectors
from w2vbench.report.overview import Overview
from w2vbench.report.page import as_html
from w2vbench.report.reproducing import work_flags

SESSIONS = [*sessions(), ["i1", "rare"], ["once", "i1"], ["i5", "i6", "i6"]]
QUESTIONS = [tuple(one[-2:]) for one in SESSIONS if len(set(one[-2:])) == 2]
TRAINING = [one[:-1] if len(set(one[-2:])) == 2 else one for one in SESSIONS]
# With several workers the vectors differ each time, and a near tie may then be ranked either way.
QUICK = {"size": 16, "sample": 0, "rounds": 1, "workers": 1, "progress": False}


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    folder = tmp_path_factory.mktemp("log")
    (folder / "log.txt").write_text("".join(" ".join(one) + "\n" for one in SESSIONS))
    bench = w2vbench.Bench(
        fname=folder / "log.txt", next_item=True, holdout=0, output_dir=folder / "out", **QUICK
    )
    return bench, bench.train("simd", "sg-ns")


def by_hand(top_ten):
    ranks = [top.index(item) for query, item in QUESTIONS if item in (top := top_ten(query))]
    return {
        "hit_rate": len(ranks) / len(QUESTIONS),
        "ndcg": sum(1 / np.log2(np.add(ranks, 2))) / len(QUESTIONS),
    }


def test_nothing_held_out_reaches_training(log):
    corpus = log[0].prepare_corpus()
    assert (list(corpus.lines()), corpus.summary.last_items) == (TRAINING, QUESTIONS)
    assert corpus.summary.counts == Counter(item for one in TRAINING for item in one)


def test_hit_rate_and_ndcg_equal_those_by_gensims_most_similar(log):
    vectors = KeyedVectors.load_word2vec_format(log[1].vectors)
    expected = by_hand(
        lambda query: [item for item, _ in vectors.most_similar(query)] if query in vectors else []
    )
    assert expected["hit_rate"] > 0.4
    assert {name: log[1].scores[name] for name in expected} == pytest.approx(expected)
    assert log[1].record.coverage["hit_rate"] == 1 - 2 / len(QUESTIONS)


def test_chance_is_what_the_most_popular_items_score(log):
    popular = list(log[0].prepare_corpus().summary.counts)
    expected = by_hand(lambda query: [item for item in popular if item != query][:10])
    assert log[1].record.chance == pytest.approx(expected)


@pytest.mark.parametrize(("spread", "expected"), [(1, 10 / 2_999), (0, 0)])
def test_random_vectors_get_chance_and_equal_ones_nothing(spread, expected):
    draw = np.random.default_rng(0)
    items = list(map(str, range(3_000)))
    questions = [(items[a], items[b]) for a, b in draw.integers(3_000, size=(20_000, 2)) if a != b]
    vectors = Vectors(items, np.float32(draw.normal(1 - spread, spread, (3_000, 8))))
    score = NextItems(questions, items).score(vectors)["hit_rate"]
    assert score.value == pytest.approx(expected, abs=0.001)
    assert score.low <= expected <= score.high


def test_hit_rate_decides_a_run_and_its_gate(user, log):
    flags = [
        "--fname",
        log[0].plan.options.fname,
        "--next-item",
        "--frameworks",
        "simd",
        "--settings",
        "sg-hs",
    ]
    flags += ["--size", 16, "--rounds", 1, "--min-quality", "heldout=0"]
    first = user.run(*flags, *user.actor("random"), "--verbose", "--alternatives", "none")
    assert first.status == 0, first.text
    assert "Best hit_rate: simd" in first.out
    assert user.call("report", "--output", "verdicts.json").status == 0
    verdict = json.loads((user.folder / "verdicts.json").read_text())[-1]
    assert [verdict[key] for key in ("metric", "other", "verdict")] == ["hit_rate", "random", "ahead"]

    lone = user.run(
        *flags[:3],
        *flags[5:],
        "-k",
        "random",
        *user.actor("random"),
        "--benchmark-compare",
        "--min-quality",
        "ndcg=0.2",
    )
    assert lone.status == 1
    assert "under its threshold of 0.2" in lone.out


def test_a_search_reaches_a_hit_rate_and_the_user_hears_when_counting_wins(log):
    bench, _ = log
    assert bench.search("simd", "sg-ns", epochs=8, target={"hit_rate": 0.1}).record.reaches_target
    race = bench.race("simd", "sg-ns", epochs=1, alternatives="successors")
    assert "Use successors: counting successors beats every word2vec here on hit_rate" in repr(race)


def test_a_split_in_time_and_a_longer_list_score_as_gensim_does(tmp_path):
    rows = (
        f"{at},{item},{100 * at + step}\n" for at, one in enumerate(SESSIONS) for step, item in enumerate(one)
    )
    (tmp_path / "log.csv").write_text("".join(rows))
    reading = {
        "text_column": 2,
        "group_by": 1,
        "order_by": 3,
        "split_time": 100 * (past := len(SESSIONS) - 500),
    }
    bench = w2vbench.Bench(
        fname=tmp_path / "log.csv",
        next_item=True,
        top_k=20,
        holdout=0,
        output_dir=tmp_path / "out",
        **reading,
        **QUICK,
    )
    result = bench.train("simd", "sg-ns")
    assert list(bench.prepare_corpus().lines()) == SESSIONS[:past]
    asked = [one[-2:] for one in SESSIONS[past:] if len(set(one[-2:])) == 2]
    vectors = KeyedVectors.load_word2vec_format(result.vectors)
    hits = [query in vectors and item in dict(vectors.most_similar(query, topn=20)) for query, item in asked]
    assert result.scores["hit_rate"] == pytest.approx(np.mean(hits))
    popular = [item for item, _ in Counter(item for one in SESSIONS[:past] for item in one).most_common()]
    by_popularity = np.mean([item in [one for one in popular if one != query][:20] for query, item in asked])
    assert result.record.chance["hit_rate"] == pytest.approx(by_popularity)
    assert (
        f"--top-k 20 --text-column=2 --group-by=1 --order-by=3 --next-item --split-time={100 * past}"
        in " ".join(work_flags(result.record))
    )


def test_a_small_catalogue_is_learned_with_no_flag(tmp_path):
    draw, rows = random.Random(0), ["session,item"]
    for session in range(800):
        shelf = draw.randrange(15)
        rows += (f"{session},i{10 * shelf + draw.randrange(10)}" for _ in range(draw.randrange(3, 9)))
    (tmp_path / "log.csv").write_text("\n".join(rows))
    reading, said = (
        {"text_column": "item", "group_by": "session", "keep_order": True, "next_item": True},
        io.StringIO(),
    )
    bench = w2vbench.Bench(
        fname=tmp_path / "log.csv", output_dir=tmp_path / "out", progress=Console(file=said), **reading
    )
    result = bench.train("simd", "sg-ns", rounds=1)
    assert result.scores["hit_rate"] > 0.8
    assert (result.record.setting, result.record.settings.sample) == ("sg-ns", 0.002)
    assert "sg-ns gets --sample 0.002" in said.getvalue()
    assert "--sample 0.002" in " ".join(work_flags(result.record))


def test_link_auc_and_its_floor_equal_scikit_learns(tmp_path):
    (tmp_path / "edges.csv").write_text("".join(f"{a},{b}\n" for a, b in communities()))
    (tmp_path / "group.txt").write_text("".join(f"{node} {node // 40}\n" for node in range(400)))
    files = {
        "edges": tmp_path / "edges.csv",
        "classify": tmp_path / "group.txt",
        "output_dir": tmp_path / "out",
    }
    bench = w2vbench.Bench(**files, walk_length=20, columns={"edges": [1, 2]}, **QUICK)
    result = bench.train("simd", "sg-ns", epochs=2)

    vectors, links = (
        KeyedVectors.load_word2vec_format(result.vectors),
        bench.plan.data.evaluation.added_sets["link_auc"],
    )
    training, test = ([pair for both in part for pair in both] for part in links.content)

    def features(pairs):
        return [vectors.get_vector(a, norm=True) * vectors.get_vector(b, norm=True) for a, b in pairs]

    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(
        features(training), [1, 0] * len(links.training)
    )
    is_edge, held = [1, 0] * len(links.test), {frozenset(edge) for edge, _ in links.test}
    degrees = Counter(
        str(node) for edge in communities() if frozenset(map(str, edge)) not in held for node in edge
    )
    floor = roc_auc_score(is_edge, [degrees[a] * degrees[b] for a, b in test])
    assert result.scores["link_auc"] == pytest.approx(
        roc_auc_score(is_edge, model.decision_function(features(test))), abs=1e-4
    )
    assert result.record.chance["link_auc"] == pytest.approx(floor)
    assert result.scores["link_auc"] > floor + 0.2
    assert result.scores["group"] > 0.9
    assert "--edges edges.csv" in as_html(Overview.of_records([result.record]))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"edges": __file__, "fname": __file__}, "--fname and --edges each choose the corpus"),
        ({"edges": __file__, "next_item": True}, "--next-item says how to read your corpus"),
        ({"walks": 3}, "--walks is for a graph"),
        ({"fname": __file__, "order_by": "time"}, "name the sessions' column with --group-by"),
    ],
)
def test_flags_that_do_not_go_together_are_named(keywords, message):
    with pytest.raises(w2vbench.InputError, match=message):
        w2vbench.Bench(**keywords)
