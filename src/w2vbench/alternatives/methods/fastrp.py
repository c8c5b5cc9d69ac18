"""FastRP (Chen et al., 2019): average random vectors over each node's neighbourhood, again and again."""

import numpy as np
from scipy.sparse import diags_array

from .protocol import argument_parser, write_vectors
from .text import Text

_STEPS_THAT_COUNT = range(5, 11)  # with fewer, the noise of the projection hides the communities


def main() -> None:
    job = argument_parser().parse_args()
    text = Text.read(job.corpus, job.min_count)
    steps = text.near([1])  # the walks take each edge in proportion to its weight
    transitions = diags_array(1 / np.maximum(steps.sum(axis=1), 1)) @ steps
    spread = np.random.default_rng(job.seed).standard_normal((len(text.words), job.size), np.float32)
    vectors = np.zeros_like(spread)
    for step in range(1, max(_STEPS_THAT_COUNT) + 1):
        spread = transitions @ spread
        if step in _STEPS_THAT_COUNT:
            vectors += spread / np.linalg.norm(spread, axis=1, keepdims=True).clip(1e-12)
    write_vectors(text.words, vectors)


if __name__ == "__main__":
    main()
