"""Train with PaddlePaddle, which has no word2vec of its own: the C tool's algorithm, in mini-batches."""

from argparse import Namespace
from functools import partial
from typing import Any

import paddle
from numpy.typing import NDArray
from paddle.nn.functional import embedding, sigmoid

from . import minibatch
from .eager import EagerModel, Step
from .vocabulary import Floats


class Model(EagerModel[paddle.Tensor]):
    def on_device(self, array: NDArray[Any]) -> paddle.Tensor:
        if paddle.get_device() != "cpu":
            return paddle.to_tensor(array)
        return paddle.base.core.eager.Tensor(value=array, place=paddle.CPUPlace(), zero_copy=True)

    def predict_from_mean(self, step: Step[paddle.Tensor]) -> None:
        hidden = embedding(step.inputs, self._vectors)
        if not self._has_one_input:
            hidden = paddle.bmm(step.shares.unsqueeze(1), hidden)
        outputs = embedding(step.targets, self._outputs)
        logits = paddle.matmul(hidden, outputs, transpose_y=True).squeeze(1)
        errors = sigmoid(logits * step.flipped_signs) * step.signed_rates
        corrections = paddle.bmm(errors.unsqueeze(1), outputs)
        if not self._has_one_input:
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

    def matrices(self) -> tuple[Floats, Floats]:
        return self._vectors.numpy(), self._outputs.numpy()


def _outer(columns: paddle.Tensor, rows: paddle.Tensor) -> paddle.Tensor:
    # A product that broadcasts takes over ten times as long.
    return paddle.bmm(columns.unsqueeze(2), rows.unsqueeze(1))


def _add_rows(matrix: paddle.Tensor, rows: paddle.Tensor, updates: paddle.Tensor) -> None:
    matrix.index_add_(rows.flatten(), 0, updates.flatten(0, 1))


def set_up(job: Namespace) -> None:
    if job.device == "gpu" and not paddle.device.cuda.device_count():
        raise SystemExit("Paddle finds no GPU that it can use; install paddlepaddle-gpu for this CUDA driver")
    paddle.set_device(job.device)
    paddle.base.core.set_num_threads(1)


if __name__ == "__main__":
    minibatch.run(set_up, partial(minibatch.in_batches, Model))
