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
        paddle.base.core.set_num_threads(self.threads_per_step)
        self._vectors = paddle.to_tensor(vocabulary.initial_vectors(job.size, job.seed))
        self._outputs = paddle.zeros_like(self._vectors)

    def by_step(self, array: NDArray[Any]) -> Iterable[paddle.Tensor]:
        return list(paddle.to_tensor(array).unbind())

    def take(self, step: Step[paddle.Tensor]) -> None:
        hidden = embedding(step.inputs, self._vectors)
        if is_window := step.inputs.shape[1] > 1:
            hidden = paddle.bmm(step.shares.unsqueeze(1), hidden)
        outputs = embedding(step.targets, self._outputs)
        logits = paddle.matmul(hidden, outputs, transpose_y=True).squeeze(1)
        errors = sigmoid(logits * step.flipped_signs) * step.signed_rates
        correction = paddle.bmm(errors.unsqueeze(1), outputs)
        # A product that broadcasts takes over ten times as long as `bmm`.
        _add_rows(self._outputs, step.targets, paddle.bmm(errors.unsqueeze(2), hidden))
        _add_rows(
            self._vectors,
            step.inputs,
            paddle.bmm(step.present.unsqueeze(2), correction) if is_window else correction,
        )

    def fetch(self) -> tuple[Floats, bool]:
        return self._vectors.numpy(), self._vectors.place.is_gpu_place()


def _add_rows(matrix: paddle.Tensor, rows: paddle.Tensor, updates: paddle.Tensor) -> None:
    # Through a view, because an operation in place rewrites its tensor's shape, which the other thread is reading.
    matrix.view(matrix.shape).index_add_(rows.flatten(), 0, updates.flatten(0, 1))


def set_up(job: Namespace) -> None:
    if job.device == "gpu" and not paddle.device.cuda.device_count():
        raise SystemExit("Paddle finds no GPU that it can use; install paddlepaddle-gpu for this CUDA driver")
    paddle.set_device(job.device)


if __name__ == "__main__":
    minibatch.run(set_up, Model)
