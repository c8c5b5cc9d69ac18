"""EASE (Steck, 2019): a ridge regression that predicts each item of a session from its other items."""

import numpy as np
from scipy.linalg import lapack

from .protocol import argument_parser, write_chosen, write_lists
from .ranking import Scorer, best_items, best_parameter
from .text import Text

_PENALTIES = (1, 5, 25, 125, 625, 3_125, 15_625, 78_125)


def fit(text: Text, penalty: float) -> Scorer:
    sessions = text.sessions(float)
    gram = (sessions.T @ sessions).toarray(order="F")
    gram[np.diag_indices_from(gram)] += penalty
    factor, _ = lapack.dpotrf(gram, overwrite_a=True)
    upper, _ = lapack.dpotri(factor, overwrite_c=True)  # of the inverse, which is symmetric
    return lambda queries: -(upper[queries] + upper[:, queries].T) / upper.diagonal()


def main() -> None:
    job = argument_parser().parse_args()
    text = Text.read(job.corpus, job.min_count)
    write_chosen(penalty=(penalty := best_parameter(fit, _PENALTIES, text, job.top_k, job.seed)))
    write_lists(text.words, best_items(fit(text, penalty), text.queries(), len(text.words), job.top_k))


if __name__ == "__main__":
    main()
