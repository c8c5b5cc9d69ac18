"""Factorise the matrix of positive pointwise mutual information, as Levy, Goldberg and Dagan (2015) advise."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils.extmath import randomized_svd

from .protocol import argument_parser, write_vectors
from .text import Text

_CONTEXT_EXPONENT = 0.75
_POWER_ITERATIONS = 4


def subsampled(text: Text, sample: float, seed: int) -> Text:
    """Drop frequent words as word2vec does."""
    if not sample:
        return text
    rarity = sample * text.counts.sum() / text.counts
    chances = (np.sqrt(rarity) + rarity).astype(np.float32)
    return text.only(np.random.default_rng(seed).random(len(text.tokens), np.float32) < chances[text.tokens])


def positive_pmi(counts: csr_array) -> csr_array:
    """Turn the counts into PPMI, in place."""
    totals = counts.sum(axis=1)
    contexts = totals**_CONTEXT_EXPONENT
    counts.data /= totals.repeat(np.diff(counts.indptr))
    counts.data /= (contexts / (contexts.sum() or 1))[counts.indices]
    counts.data = np.log(counts.data).clip(0)
    counts.eliminate_zeros()
    return counts


def main() -> None:
    job = argument_parser().parse_args()
    text = subsampled(Text.read(job.corpus, job.min_count), job.sample, job.seed)
    # word2vec draws each window's width, which weighs a neighbour by its nearness in this way.
    ppmi = positive_pmi(text.near([1 - distance / job.window for distance in range(job.window)]))
    size = min(job.size, len(text.words))
    left, values, _ = randomized_svd(ppmi, size, n_iter=_POWER_ITERATIONS, random_state=job.seed)
    write_vectors(text.words, np.pad(left * np.sqrt(values), [(0, 0), (0, job.size - size)]))


if __name__ == "__main__":
    main()
