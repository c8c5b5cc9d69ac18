"""Score a pair of nodes by the product of their degrees, which is called preferential attachment."""

import numpy as np

from .protocol import argument_parser, asked, write_pair_scores
from .text import Text


def main() -> None:
    text = Text.read(argument_parser().parse_args().corpus)
    degrees = np.append(np.diff(text.near([1]).indptr), 0)  # an unknown node's id is −1
    ends = text.ids_of(node for pair in asked("pairs") or [] for node in pair).reshape(-1, 2)
    write_pair_scores(degrees[ends].prod(axis=1, dtype=float))


if __name__ == "__main__":
    main()
