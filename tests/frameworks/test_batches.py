"""The framework-free half of the mini-batch trainers, against word2vec's definitions."""

from argparse import Namespace
from collections import Counter

import numpy as np
import pytest
from gensim.models import Word2Vec
from hypothesis import given
from hypothesis import strategies as st

from w2vbench.frameworks.trainers import numbering
from w2vbench.frameworks.trainers.batches import Batches
from w2vbench.frameworks.trainers.numbering import ABSENT, read_text
from w2vbench.frameworks.trainers.vocabulary import Vocabulary


@pytest.fixture
def examples(tmp_path):
    def from_text(text, min_count=1, parts=1, **settings):
        path = tmp_path / "corpus.txt"
        path.write_text(text)
        defaults = {"epochs": 1, "window": 1, "negative": 2, "sample": 0, "sg": 1, "alpha": 0.1, "workers": 2}
        fixed = {"corpus": path, "output": tmp_path / "vectors.txt", "seed": 1, "batch_size": 100}
        job = Namespace(**fixed, **defaults | {"ns_exponent": 0.75} | settings)
        numbered = read_text(path, min_count, tmp_path, workers=2)
        names = np.array([word.decode() for word in numbered.vocabulary.words] + [""])
        assert names[ABSENT] == ""
        batches = Batches(job, numbered, in_pairs=bool(job.sg))
        made = [block for part in range(parts) for block in batches.blocks(part, parts)]
        assert len({(block.inputs.shape, block.targets.shape) for block in made}) == 1
        inputs, targets, _, rate = map(np.concatenate, zip(*(block[:4] for block in made), strict=True))
        real, word, negatives = rate > 0, targets[..., 0], targets[..., 1:]
        contexts = [" ".join(filter(None, row)) for row in names[inputs[real]]]
        pairs = Counter(zip(contexts, names[word[real]].tolist(), strict=True))
        return Namespace(pairs=pairs, rates=rate[real], negatives=names[negatives[real]])

    return from_text


def test_windows_close_over_rare_words_and_stop_at_line_ends(examples):
    made = examples("a rare b\nc d\n" + "a b\nc d\n" * 40_000, min_count=2, epochs=2)
    assert made.pairs == dict.fromkeys([("a", "b"), ("b", "a"), ("c", "d"), ("d", "c")], 80_002)


def test_workers_share_the_text_and_each_rate_falls_all_the_way(examples):
    made = examples("a b\n" * 3_000 + "c d\n" * 6_000, parts=3, epochs=2)
    assert made.pairs == {("a", "b"): 6_000, ("b", "a"): 6_000, ("c", "d"): 12_000, ("d", "c"): 12_000}
    np.testing.assert_allclose(np.sort(made.rates), np.linspace(0, 0.1, 36_000), atol=2e-5)


# Words that differ only past their 8th or 16th byte, in a table so small that they keep meeting.
WORDS = st.tuples(st.sampled_from([0, 6, 7, 14, 15, 16]), st.text("aé!", min_size=1, max_size=2)).map(
    lambda parts: "a" * parts[0] + parts[1]
)


@given(st.lists(st.lists(WORDS, min_size=1, max_size=9), min_size=1, max_size=30), st.integers(1, 3))
def test_numbering_keeps_every_word_apart(tmp_path_factory, lines, min_count):
    path = tmp_path_factory.getbasetemp() / "numbered.txt"
    path.write_text("".join(" ".join(line) + "\n" for line in lines), "utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(numbering, "_CHUNK_BYTES", 20)
        text = read_text(path, min_count, path.parent)
    counts = Counter(word for line in lines for word in line)
    kept = {word: count for word, count in counts.most_common() if count >= min_count}
    names = [word.decode() for word in text.vocabulary.words]
    assert list(zip(names, text.vocabulary.counts, strict=True)) == list(kept.items())
    with text.file:
        ((codes, *_),) = text.pieces(1_000, epochs=1)
    assert [([*names, None][text.ranks[code >> 1]], code & 1) for code in codes] == [
        (word if word in kept else None, at == len(line)) for line in lines for at, word in enumerate(line, 1)
    ]


def test_cbow_has_one_example_for_each_word_with_neighbours(examples):
    assert examples("a b c\nalone\n", sg=0).pairs == {("b", "a"): 1, ("a c", "b"): 1, ("b", "c"): 1}


def test_the_window_shrinks_uniformly(examples):
    pairs = examples("a b c d e f\n" * 10_000, window=4).pairs
    assert [pairs[context, "a"] / 10_000 for context in "bcdef"] == pytest.approx(
        [1, 0.75, 0.5, 0.25, 0], abs=0.02
    )


def test_subsampling_keeps_a_word_with_the_c_tools_chance(examples):
    pairs = examples("a a\n" * 20_000 + "b b\n" * 5_000, sample=0.05).pairs
    chances = [np.sqrt(0.05 / share) + 0.05 / share for share in (0.8, 0.2)]
    both_kept = [pairs["a", "a"] / 40_000, pairs["b", "b"] / 10_000]
    assert both_kept == pytest.approx(np.square(chances), rel=0.06)


def test_negatives_are_drawn_for_each_pair_by_count_to_the_three_quarters(examples):
    negatives = examples("a a\n" * 16_000 + "b b\n" * 1_000).negatives
    assert np.mean(negatives == "b") == pytest.approx(1 / 9, rel=0.04)
    assert np.mean((negatives == "b").all(axis=1)) == pytest.approx(1 / 81, rel=0.15)


@pytest.mark.parametrize(("exponent", "share"), [(1, 1 / 17), (0, 1 / 2), (-0.5, 4 / 5), (-1, 16 / 17)])
def test_another_exponent_shifts_the_negatives(examples, exponent, share):
    negatives = examples("a a\n" * 16_000 + "b b\n" * 1_000, ns_exponent=exponent).negatives
    assert np.mean(negatives == "b") == pytest.approx(share, rel=0.04)


def test_the_rate_falls_linearly_over_all_epochs(examples):
    rates = np.sort(examples("a b\n" * 5_000, epochs=3).rates)
    np.testing.assert_allclose(rates, np.linspace(0, 0.1, 30_000), atol=2e-5)


@given(st.lists(st.integers(1, 10_000), min_size=2, max_size=60))
def test_huffman_paths_are_a_prefix_code_as_short_as_gensims(counts):
    paths = Vocabulary([b"%d" % rank for rank in range(len(counts))], np.array(counts)).huffman_paths()
    oracle = Word2Vec(vector_size=1, min_count=1, hs=1, negative=0)
    oracle.build_vocab_from_freq({str(rank): count for rank, count in enumerate(counts)})
    shortest = sum(count * len(oracle.wv.get_vecattr(str(rank), "code")) for rank, count in enumerate(counts))
    assert np.count_nonzero(paths.turns, axis=1) @ counts == shortest
    # Whatever each node decides, the words' probabilities add up to 1.
    logits = np.random.default_rng(0).standard_normal(len(counts) - 1)
    steps = np.where(paths.turns == 0, 1, 1 / (1 + np.exp(-paths.turns * logits[paths.nodes])))
    assert steps.prod(axis=1).sum() == pytest.approx(1)


def test_damping_spares_all_but_the_rows_that_a_batch_would_overshoot():
    vocabulary = Vocabulary([b"a", b"b", b"c", b"d"], np.array([900, 80, 19, 1]))
    job = Namespace(batch_size=100, window=1, sample=0)  # 200 pairs in a batch
    words, nodes = vocabulary.damping(job, vocabulary.huffman_paths())
    assert words == pytest.approx([32 / 180, 1, 1, 1])
    assert nodes == pytest.approx([1, 8 / 20, 8 / 200])  # above c and d; above those and b; the root
