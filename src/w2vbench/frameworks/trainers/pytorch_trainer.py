"""Train with PyTorch, which has no word2vec of its own: the C tool's algorithm, in mini-batches."""

from argparse import Namespace
from functools import cache
from typing import Any

import torch
from numpy.typing import NDArray
from torch.nn.functional import embedding, embedding_bag

from . import minibatch
from .eager import EagerModel, Step
from .numbering import Text
from .on_device import passages, require_device
from .pytorch_batches import DeviceBatches
from .vocabulary import Floats

_PASSAGE_TOKENS, _LARGEST_BATCH = 1 << 19, 16_384


class Model(EagerModel[torch.Tensor]):
    def __init__(self, job: Namespace) -> None:
        self.device = "cuda" if job.device == "gpu" else "cpu"
        super().__init__(job)
        # On a CPU the sparse product takes under half the time. On CUDA it copies the whole matrix.
        self._add_rows = _add_by_index if job.device == "gpu" else _add_by_product
        self._dot_rows = _dot_copies if job.device == "gpu" else _dot_in_place

    def on_device(self, array: NDArray[Any]) -> torch.Tensor:
        return torch.as_tensor(array, device=self.device)

    def predict_from_mean(self, step: Step[torch.Tensor]) -> None:
        hidden = embedding_bag(step.inputs, self._vectors, mode="sum", per_sample_weights=step.shares)
        logits = self._dot_rows(self._outputs, step.targets, hidden)
        errors = logits.mul_(step.flipped_signs).sigmoid_().mul_(step.signed_rates)
        correction = embedding_bag(step.targets, self._outputs, mode="sum", per_sample_weights=errors)
        self._add_rows(self._outputs, step.targets, errors, hidden)
        self._add_rows(self._vectors, step.inputs, step.input_weights, correction)

    def predict_from_each(self, step: Step[torch.Tensor]) -> None:
        hidden, outputs = embedding(step.inputs, self._vectors), embedding(step.targets, self._outputs)
        logits = torch.bmm(hidden, outputs.mT)
        errors = logits.mul_(step.flipped_signs[:, None]).sigmoid_().mul_(step.signed_rates[:, None])
        corrections = torch.bmm(errors * step.input_weights[:, :, None], outputs)
        errors.mul_(step.shares[:, :, None]).mul_(step.target_weights[:, None])
        self._outputs.index_add_(0, step.targets.flatten(), torch.bmm(errors.mT, hidden).flatten(0, 1))
        self._vectors.index_add_(0, step.inputs.flatten(), corrections.flatten(0, 1))

    def matrices(self) -> tuple[Floats, Floats]:
        return self._vectors.cpu().numpy(), self._outputs.cpu().numpy()


def _dot_copies(matrix: torch.Tensor, rows: torch.Tensor, vectors: torch.Tensor) -> torch.Tensor:
    return torch.bmm(vectors[:, None], embedding(rows, matrix).mT)[:, 0]


def _dot_in_place(matrix: torch.Tensor, rows: torch.Tensor, vectors: torch.Tensor) -> torch.Tensor:
    """Multiply through the kernel for the gradient of a bag's weights: the same products, with no row copied."""
    examples = _examples_of(rows.shape, rows.device)
    starts = torch.arange(0, rows.numel(), rows.shape[1], device=rows.device)
    products: torch.Tensor = torch.ops.aten._embedding_bag_per_sample_weights_backward(
        vectors, matrix, rows.flatten(), starts, examples, mode=0
    )
    return products.view_as(rows)


def _add_by_index(
    matrix: torch.Tensor, rows: torch.Tensor, weights: torch.Tensor, updates: torch.Tensor
) -> None:
    matrix.index_add_(0, rows.flatten(), (weights[:, :, None] * updates[:, None]).flatten(0, 1))


def _add_by_product(
    matrix: torch.Tensor, rows: torch.Tensor, weights: torch.Tensor, updates: torch.Tensor
) -> None:
    places = torch.stack([rows.flatten(), _examples_of(rows.shape, rows.device)])
    spread = torch.sparse_coo_tensor(
        places, weights.flatten(), (len(matrix), len(rows)), check_invariants=False
    )
    matrix.addmm_(spread, updates)


@cache
def _examples_of(shape: torch.Size, device: torch.device) -> torch.Tensor:
    return torch.arange(shape[0], device=device).repeat_interleave(shape[1])


def train(job: Namespace, text: Text) -> Floats:
    return train_on_device(job, text) if job.device == "gpu" else minibatch.in_batches(Model, job, text)


def train_on_device(job: Namespace, text: Text) -> Floats:
    """Train with batches that the device makes. No step waits for it, so Python runs ahead."""
    job.batch_size = job.batch_size or min(text.vocabulary.safe_concurrency(job), _LARGEST_BATCH)
    print(f"batches of {job.batch_size}", flush=True)
    model = minibatch.untrained(Model, job, text.vocabulary)
    batches = DeviceBatches(job, text.vocabulary, model.device)
    for passage in passages(job, text, _PASSAGE_TOKENS, model.device):
        model.take_steps(batches.steps(passage))
    return model.matrices()[0]


def set_up(job: Namespace) -> None:
    require_device(job)
    torch.set_num_threads(1)


if __name__ == "__main__":
    minibatch.run(set_up, train)
