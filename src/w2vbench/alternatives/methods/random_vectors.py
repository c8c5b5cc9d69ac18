"""Give each word a random vector. These still tell words apart, so a probe scores well above chance with them."""

import numpy as np

from .protocol import argument_parser, write_vectors
from .text import Text


def main() -> None:
    job = argument_parser().parse_args()
    words = Text.read(job.corpus, job.min_count).words
    write_vectors(words, np.random.default_rng(job.seed).standard_normal((len(words), job.size), np.float32))


if __name__ == "__main__":
    main()
