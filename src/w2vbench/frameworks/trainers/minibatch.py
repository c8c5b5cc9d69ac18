"""The whole of a mini-batch trainer but its model, so that such trainers differ in the framework alone."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np

from .batches import Batches, Block
from .numbering import ABSENT, Text, ahead, read_text
from .protocol import argument_parser, start_phase
from .saving import save_matrix
from .vocabulary import Floats, Vocabulary
from .workers import SharedMatrix, in_processes

# Over the square of the workers, the predictions that each makes between exchanges. Measured: see docs/frameworks.md.
_PREDICTIONS_APART = 1 << 18


class Model(Protocol):
    """A model that trains by plain SGD. Gradients are summed: a mean would divide the rate by the batch size.

    As in the C tool, each word of a CBOW window gets the whole correction, not its share of it.
    """

    def __init__(self, job: Namespace) -> None: ...

    @staticmethod
    def takes_pairs(job: Namespace) -> bool:
        """Tell whether its examples are pairs, or else whole windows."""

    def load(self, vectors: Floats, outputs: Floats) -> None:
        """Take copies of these as the matrices to train."""

    def train(self, block: Block) -> None: ...

    def matrices(self) -> tuple[Floats, Floats]:
        """Return them, once the device has finished."""


AnyModel = TypeVar("AnyModel", bound=Model)


def run(set_up: Callable[[Namespace], None], train: Callable[[Namespace, Text], Floats]) -> None:
    """Go through a trainer's phases."""
    parser = argument_parser()
    parser.add_argument("--device", choices=["cpu", "gpu"])
    job = parser.parse_args()
    set_up(job)
    start_phase("vocabulary")
    text = read_text(Path(job.corpus), job.min_count, Path(job.output).parent)
    start_phase("training")
    vectors = train(job, text)
    start_phase("saving")
    save_matrix(text.vocabulary.words, vectors, Path(job.output))


def in_batches(new_model: type[Model], job: Namespace, text: Text) -> Floats:
    """Train a model. On a CPU, each worker makes the batches of its own part of the text, and takes their steps."""
    batches = Batches(job, text, new_model.takes_pairs(job))
    if job.workers == 1 or job.device == "gpu":
        model = untrained(new_model, job, text.vocabulary)
        for block in ahead(batches.blocks()) if job.device == "gpu" else batches.blocks():
            model.train(block)
        return model.matrices()[0]
    vectors, outputs = (SharedMatrix((len(text.vocabulary.words), job.size), job.workers) for _ in range(2))
    vectors.rows[:] = text.vocabulary.initial_vectors(job.size, job.seed)
    in_a_step = job.batch_size * (job.window + 1 if job.sg and not new_model.takes_pairs(job) else 1)
    steps = max(1, _PREDICTIONS_APART // (job.workers**2 * in_a_step))

    def work(part: int) -> None:
        model = new_model(job)
        for block in (some for whole in batches.blocks(part, job.workers) for some in whole.split(steps)):
            of_inputs, inputs = vectors.take(block.inputs, block.inputs != ABSENT)
            of_targets, targets = outputs.take(block.targets, block.signs != 0)
            model.load(of_inputs, of_targets)
            model.train(block._replace(inputs=inputs, targets=targets))
            for shared, trained in zip((vectors, outputs), model.matrices(), strict=True):
                shared.add_changes(trained, float(block.rate.max()) or job.alpha)  # a rate of 0 is padding

    in_processes(work, job.workers)
    return vectors.rows


def untrained(new_model: type[AnyModel], job: Namespace, vocabulary: Vocabulary) -> AnyModel:
    model, vectors = new_model(job), vocabulary.initial_vectors(job.size, job.seed)
    model.load(vectors, np.zeros(vectors.shape, np.float32))
    return model
