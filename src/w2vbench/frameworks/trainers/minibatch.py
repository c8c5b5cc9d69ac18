"""The whole of a mini-batch trainer but its model, so that such trainers differ in the framework alone."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from .batches import Block, blocks
from .protocol import argument_parser, save_vectors, start_phase
from .vocabulary import Floats, Vocabulary


class Model(Protocol):
    """A model that trains by plain SGD. Gradients are summed: a mean would divide the rate by the batch size.

    As in the C tool, each word of a CBOW window gets the whole correction, not its share of it.
    """

    takes_pairs: bool  # or else whole windows

    def train(self, block: Block) -> None: ...

    def result(self) -> tuple[Floats, bool]:
        """Return the vectors, once the device has finished, and whether they were on a GPU."""


def run(set_up: Callable[[Namespace], None], new_model: Callable[[Namespace, Vocabulary], Model]) -> None:
    parser = argument_parser()
    parser.add_argument("--device", choices=["cpu", "gpu"])
    job = parser.parse_args()
    set_up(job)
    start_phase("vocabulary")
    vocabulary = Vocabulary.count(Path(job.corpus), job.min_count)
    start_phase("training")
    model = new_model(job, vocabulary)
    for block in blocks(job, vocabulary, model.takes_pairs):
        model.train(block)
    vectors, on_gpu = model.result()
    if on_gpu != (job.device == "gpu"):
        raise SystemExit(f"the training did not run on the {job.device.upper()}")
    start_phase("saving")
    save_vectors(vocabulary.words, (row.tolist() for row in vectors), job.size, Path(job.output))
