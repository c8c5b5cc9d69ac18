"""Factorise the matrix of sessions and items by alternating least squares, with the implicit library."""

from argparse import Namespace
from functools import partial
from typing import Any

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from .protocol import argument_parser, write_chosen, write_lists, write_vectors
from .ranking import Scorer, best_items, best_parameter
from .text import Text

_PENALTIES = (0.1, 1, 10, 100, 1_000)
_CONFIDENCE = 10  # in an item that a session has, against one that it lacks


def item_vectors(job: Namespace, text: Text, penalty: float) -> NDArray[Any]:
    with threadpool_limits(1, "blas"):  # the library has threads of its own
        model = AlternatingLeastSquares(
            job.size, penalty, _CONFIDENCE, num_threads=job.workers, random_state=job.seed
        )
        model.fit(csr_matrix(text.sessions()), show_progress=False)
    return np.asarray(model.item_factors)


def prediction(items: NDArray[Any], penalty: float) -> Scorer:
    """Rank as the model would for a new session that holds only the query."""
    sessions = np.linalg.solve(
        items.T @ items + penalty * np.eye(items.shape[1], dtype=np.float32), items.T
    ).T
    return lambda queries: sessions[queries] @ items.T


def fit(job: Namespace, text: Text, penalty: float) -> Scorer:
    return prediction(item_vectors(job, text, penalty), penalty)


def main() -> None:
    job = argument_parser().parse_args()
    text = Text.read(job.corpus, job.min_count)
    write_chosen(
        penalty=(penalty := best_parameter(partial(fit, job), _PENALTIES, text, job.top_k, job.seed))
    )
    items = item_vectors(job, text, penalty)
    write_lists(text.words, best_items(prediction(items, penalty), text.queries(), len(items), job.top_k))
    write_vectors(text.words, items)


if __name__ == "__main__":
    main()
