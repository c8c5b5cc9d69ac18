"""Train with our own kernel: the C tool's algorithm, with threads that share the matrices."""

import signal
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, zip_longest
from pathlib import Path
from threading import Lock

from .numbering import Text, read_text
from .protocol import FINAL_ALPHA_SHARE, argument_parser, show_progress, start_phase
from .saving import save_matrix, save_output_matrix
from .simd_model import Model, Worker
from .vocabulary import Ids

_PIECE_TOKENS = 1 << 14  # long enough that threads rarely wait for Python
_SHORTEST_PART = 1_000  # a part may begin in mid-line, which loses the pairs across the cut


def pieces(job: Namespace, text: Text) -> Iterator[tuple[Ids, float, float]]:
    """Yield pieces with their first and last rate. As in the C tool, the text is read at one place for each worker."""
    places = max(1, min(job.workers, text.length // _SHORTEST_PART))
    parts = (text.pieces(_PIECE_TOKENS, job.epochs, part, places) for part in range(places))
    shown_percent = 0
    for codes, before, after in filter(None, chain.from_iterable(zip_longest(*parts))):
        if int(100 * before) > shown_percent:
            shown_percent = int(100 * before)
            show_progress(before)
        first_rate, last_rate = (job.alpha * max(1 - done, FINAL_ALPHA_SHARE) for done in (before, after))
        yield codes, first_rate, last_rate


def train(job: Namespace, text: Text) -> Model:
    """Let each worker take the next piece when it is free, so that a slow core holds nobody up."""
    model = Model(job, text.vocabulary, text.ranks)
    remaining = pieces(job, text)
    lock = Lock()

    def next_piece() -> tuple[Ids, float, float] | None:
        with lock:
            return next(remaining, None)

    def work(number: int) -> int:
        worker = Worker(model, job.seed, number)
        rate = 0.0
        for codes, rate, last_rate in iter(next_piece, None):
            worker.train(codes, rate, last_rate)
        worker.merge(rate)
        return int(worker.layout.examples)

    with ThreadPoolExecutor(job.workers) as threads:
        print(f"{sum(threads.map(work, range(job.workers)))} examples", flush=True)
    return model


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's own handler would wait for the threads
    parser = argument_parser()
    parser.add_argument("--kernel", required=True, help="simd_kernel.c, compiled for these settings")
    job = parser.parse_args()
    start_phase("vocabulary")
    text = read_text(Path(job.corpus), job.min_count, Path(job.output).parent, job.workers)
    start_phase("training")
    model = train(job, text)
    start_phase("saving")
    save_matrix(text.vocabulary.words, model.vectors, Path(job.output))
    save_output_matrix(model.outputs[:, : job.size])


if __name__ == "__main__":
    main()
