"""Train with PaddlePaddle, which has no word2vec of its own: the C tool's algorithm, in mini-batches."""

from argparse import Namespace
from collections.abc import Iterable
from typing import Any

import paddle
from numpy.typing import NDArray
from paddle.nn.functional import embedding, sigmoid

from . import minibatch
from .eager import EagerModel, Step
from .vocabulary import Floats, Vocabulary


class Model(EagerModel[paddle.Tensor]):
    def __init__(self, job: Namespace, vocabulary: Vocabulary) -> None:
        super().__init__(job, vocabulary)
        self._vectors = paddle.to_tensor(vocabulary.initial_vectors(job.size, job.seed))
        self._outputs = paddle.zeros_like(self._vectors)

    def limit_threads(self, count: int) -> None:
        paddle.base.core.set_num_threads(count)

    def by_step(self, array: NDArray[Any]) -> Iterable[paddle.Tensor]:
        return list(paddle.to_tensor(array).unbind())

    def predict_from_mean(self, step: Step[paddle.Tensor]) -> None:
        hidden = embedding(step.inputs, self._vectors)
        if not self.takes_pairs:
            hidden = paddle.bmm(step.shares.unsqueeze(1), hidden)
        outputs = embedding(step.targets, self._outputs)
        logits = paddle.matmul(hidden, outputs, transpose_y=True).squeeze(1)
        errors = sigmoid(logits * step.flipped_signs) * step.signed_rates
        corrections = paddle.bmm(errors.unsqueeze(1), outputs)
        if not self.takes_pairs:
            corrections = _outer(step.input_weights, corrections.squeeze(1))
        _add_rows(self._outputs, step.targets, _outer(errors, hidden.squeeze(1)))
        _add_rows(self._vectors, step.inputs, corrections)

    def predict_from_each(self, step: Step[paddle.Tensor]) -> None:
        hidden, outputs = embedding(step.inputs, self._vectors), embedding(step.targets, self._outputs)
        misses = sigmoid(
            paddle.matmul(hidden, outputs, transpose_y=True) * _outer(step.shares, step.flipped_signs)
        )
        of_inputs = misses * _outer(step.input_weights, step.signed_rates)
        of_targets = misses * _outer(step.shares, step.signed_rates * step.target_weights)
        _add_rows(self._outputs, step.targets, paddle.matmul(of_targets, hidden, transpose_x=True))
        _add_rows(self._vectors, step.inputs, paddle.bmm(of_inputs, outputs))

    def fetch(self) -> tuple[Floats, bool]:
        return self._vectors.numpy(), self._vectors.place.is_gpu_place()


def _outer(columns: paddle.Tensor, rows: paddle.Tensor) -> paddle.Tensor:
    # A product that broadcasts takes over ten times as long.
    return paddle.bmm(columns.unsqueeze(2), rows.unsqueeze(1))


def _add_rows(matrix: paddle.Tensor, rows: paddle.Tensor, updates: paddle.Tensor) -> None:
    # Through a view, because an operation in place rewrites its tensor's shape, which the other thread is reading.
    matrix.view(matrix.shape).index_add_(rows.flatten(), 0, updates.flatten(0, 1))


def set_up(job: Namespace) -> None:
    if job.device == "gpu" and not paddle.device.cuda.device_count():
        raise SystemExit("Paddle finds no GPU that it can use; install paddlepaddle-gpu for this CUDA driver")
    paddle.set_device(job.device)


if __name__ == "__main__":
    minibatch.run(set_up, Model)
