"""What lets skip-gram with hierarchical softmax train on many whole windows at once.

Every pair updates the tree's root, and many update the commonest words. Summed without seeing each other, so
many updates overshoot. So the few rows that expect more than a limit get only that limit's worth.
"""

from argparse import Namespace
from typing import NamedTuple

import numpy as np

from .vocabulary import Floats, HuffmanPaths, Vocabulary

# Measured: see docs/frameworks.md.
_MOST_NODE_UPDATES, _MOST_WORD_UPDATES = 8, 32


class Damping(NamedTuple):
    """Factors of 1 or less, by row."""

    words: Floats
    nodes: Floats


def damping(job: Namespace, vocabulary: Vocabulary, paths: HuffmanPaths) -> Damping:
    kept = vocabulary.kept_counts(job.sample)
    pairs = kept / kept.sum() * job.batch_size * (job.window + 1)  # of each word, in a batch
    passing = np.bincount(paths.nodes.ravel(), (np.abs(paths.turns) * pairs[:, None]).ravel())
    return Damping(
        np.minimum(_MOST_WORD_UPDATES / pairs, 1, dtype=np.float32),
        np.minimum(_MOST_NODE_UPDATES / passing, 1, dtype=np.float32),
    )
