"""Each alternative scores what a short script, written without its code, scores."""

from collections import Counter, defaultdict
from itertools import combinations, pairwise, permutations

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import w2vbench
from tests.made_up_logs import communities, sessions
from tests.made_up_tasks import shelves, write_lines
from w2vbench.quality.vector_files import read_vectors

pytestmark = pytest.mark.slow


def bench_of(folder, lines, **flags):
    path = write_lines(folder / "log.txt", lines)
    return w2vbench.Bench(fname=path, output_dir=folder / "out", rounds=1, size=16, progress=False, **flags)


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return bench_of(tmp_path_factory.mktemp("log"), sessions(2_000, 200), next_item=True)


@pytest.fixture(scope="module")
def baskets(tmp_path_factory):
    return bench_of(tmp_path_factory.mktemp("baskets"), shelves(2_000, 8), next_item=True, baskets=True)


def hit_rate(bench, scores):
    """`scores[query][item]` ranks the items, and of equals the commoner comes first."""
    corpus = bench.prepare_corpus()
    place = {item: at for at, item in enumerate(corpus.summary.counts)}

    def top(query):
        others = {item: round(score, 5) for item, score in scores[query].items() if item != query}
        return sorted(others, key=lambda item: (-others[item], place[item]))[:10]

    return np.mean([answer in top(query) for query, answer in corpus.summary.last_items])


def of_matrix(bench, rows):
    items = list(bench.prepare_corpus().summary.counts)
    return {item: dict(zip(items, row, strict=True)) for item, row in zip(items, rows.tolist(), strict=True)}


def as_matrix(bench):
    corpus = bench.prepare_corpus()
    return np.array(
        [[item in line for item in corpus.summary.counts] for line in map(set, corpus.lines())], float
    )


def assert_scores(bench, name, scores, within=0.002):
    """Ties between equally common items may go either way."""
    assert bench.train(name, "sg-ns").scores["hit_rate"] == pytest.approx(hit_rate(bench, scores), abs=within)


def test_cooccurrence_in_baskets(baskets):
    scores = defaultdict(Counter)
    for basket in baskets.prepare_corpus().lines():
        for item, other in permutations(basket, 2):
            scores[item][other] += 1 / len(basket)
    assert_scores(baskets, "cooccurrence", scores)


def test_cooccurrence_in_sessions(log):
    scores = defaultdict(Counter)
    for session in log.prepare_corpus().lines():
        for (i, item), (j, other) in permutations(enumerate(session), 2):
            if abs(i - j) <= 5:
                scores[item][other] += 1 / abs(i - j)
    assert_scores(log, "cooccurrence", scores)


def test_successors_and_popularity(log):
    corpus = log.prepare_corpus()
    scores = defaultdict(Counter)
    for item, other in (pair for session in corpus.lines() for pair in pairwise(session)):
        scores[item][other] += 1
    assert_scores(log, "successors", scores)
    assert_scores(log, "popularity", defaultdict(lambda: corpus.summary.counts), within=0.004)


def test_ease(baskets):
    result = baskets.train("ease", "sg-ns")
    bought = as_matrix(baskets)
    inverse = np.linalg.inv(
        bought.T @ bought + result.record.rounds[0].chosen["penalty"] * np.eye(bought.shape[1])
    )
    expected = hit_rate(baskets, of_matrix(baskets, -inverse / np.diag(inverse)))
    assert result.scores["hit_rate"] == pytest.approx(expected, abs=0.002)
    assert expected > 0.7


@pytest.mark.filterwarnings("ignore")
def test_als(baskets):
    als = pytest.importorskip("implicit.cpu.als")
    result = baskets.train("als", "sg-ns")
    bought = csr_matrix(as_matrix(baskets))
    model = als.AlternatingLeastSquares(16, result.record.rounds[0].chosen["penalty"], 10, random_state=1)
    model.fit(bought, show_progress=False)
    items = bought.shape[1]
    alone = model.recalculate_user(np.arange(items), csr_matrix(np.eye(items)))
    expected = hit_rate(baskets, of_matrix(baskets, alone @ model.item_factors.T))
    assert result.scores["hit_rate"] == pytest.approx(expected, abs=0.02)  # its random start differs


def test_ppmi_with_svd(tmp_path):
    pairs = [
        (f"i{a}", f"i{b}", -min(b - a, 200 - b + a))
        for a, b in combinations(range(0, 200, 3), 2)
        if b - a < 13
    ]
    (tmp_path / "near.csv").write_text("".join(f"{a},{b},{rating}\n" for a, b, rating in pairs))
    bench = bench_of(tmp_path, sessions(2_000, 200), word_pairs=tmp_path / "near.csv", sample=0)
    corpus = bench.prepare_corpus()
    row = {word: at for at, word in enumerate(corpus.summary.counts)}
    counts = np.zeros((len(row), len(row)))
    for line in corpus.lines():
        for (i, word), (j, context) in permutations(enumerate(line), 2):
            counts[row[word], row[context]] += max(0, 6 - abs(i - j))
    smoothed = counts.sum(axis=0) ** 0.75
    ppmi = np.log(np.maximum(1, counts / counts.sum(axis=1, keepdims=True) / (smoothed / smoothed.sum())))
    left, values, _ = np.linalg.svd(ppmi)
    vectors = left[:, :16] * np.sqrt(values[:16])
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    expected = spearmanr(
        [units[row[a]] @ units[row[b]] for a, b, _ in pairs], [one[2] for one in pairs]
    ).statistic
    assert bench.train("ppmi-svd", "sg-ns").scores["near"] == pytest.approx(
        expected, abs=0.02
    )  # its SVD is randomised
    assert expected > 0.6


def test_fastrp_and_degrees(tmp_path):
    (tmp_path / "edges.csv").write_text("".join(f"{a},{b}\n" for a, b in communities()))
    graph = {"edges": tmp_path / "edges.csv", "columns": {"edges": [1, 2]}, "walk_length": 20}
    bench = w2vbench.Bench(**graph, output_dir=tmp_path / "out", rounds=1, size=16, progress=False)
    result = bench.train("fastrp", "sg-ns")
    written = read_vectors(result.vectors)
    row = {node: at for at, node in enumerate(written.words)}
    steps = np.zeros((400, 400))
    for a, b in (step for walk in bench.prepare_corpus().lines() for step in pairwise(walk)):
        steps[[row[a], row[b]], [row[b], row[a]]] += 1
    noise = np.random.default_rng(1).standard_normal((400, 16), np.float32)
    powers = [
        np.linalg.matrix_power(steps / steps.sum(axis=1, keepdims=True), k) @ noise for k in range(5, 11)
    ]
    assert written.matrix == pytest.approx(
        sum(one / np.linalg.norm(one, axis=1, keepdims=True) for one in powers), abs=1e-3
    )

    pairs = bench.plan.data.evaluation.added_sets["link_auc"].pairs
    degrees = (steps > 0).sum(axis=1)
    by_degrees = roc_auc_score(
        [1, 0] * (len(pairs) // 2), [degrees[row[a]] * degrees[row[b]] for a, b in pairs]
    )
    assert bench.train("degrees", "sg-ns").scores["link_auc"] == pytest.approx(by_degrees)
    assert result.scores["link_auc"] > by_degrees + 0.2


def test_tfidf_for_sentences_and_for_tags(tmp_path):
    draw = np.random.default_rng(0)
    labels = draw.integers(2, size=1_200)
    texts = [
        " ".join(f"w{word}" for word in draw.integers(25 * label, 100 + 25 * label, 6)) for label in labels
    ]
    for name, part in ("train", slice(600)), ("topic", slice(600, None)):
        (tmp_path / f"{name}.tsv").write_text("".join(map("{}\t{}\n".format, texts[part], labels[part])))
    tagged = ([f"w{draw.integers(9)} O", "mr O", f"name{number} B-person", "w0 O"] for number in range(120))
    (tmp_path / "names.conll").write_text("".join("\n".join(lines) + "\n\n" for lines in tagged))
    sets = {
        "classify_split": [tmp_path / "train.tsv", tmp_path / "topic.tsv"],
        "tag": tmp_path / "names.conll",
    }

    scores = bench_of(tmp_path, sessions(300), **sets).train("tfidf", "sg-ns").scores

    vectoriser = TfidfVectorizer(sublinear_tf=True).fit(texts[:600])
    training, test = vectoriser.transform(texts[:600]), vectoriser.transform(texts[600:])
    by_strength = [
        LogisticRegression(C=c).fit(training, labels[:600]).score(test, labels[600:]) for c in (1, 10, 100)
    ]
    assert min(abs(scores["topic"] - one) for one in by_strength) < 1e-9
    assert scores["names"] == 1  # no name is known, but each follows `mr`
