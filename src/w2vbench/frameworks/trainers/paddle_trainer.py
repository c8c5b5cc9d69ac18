"""Train with PaddlePaddle, which has no word2vec of its own: the C tool's algorithm, in mini-batches."""

from argparse import Namespace

import paddle
from paddle.nn.functional import embedding, sigmoid

from . import minibatch
from .batches import ABSENT, Block
from .vocabulary import Floats, Vocabulary


class Model:
    def __init__(self, job: Namespace, vocabulary: Vocabulary) -> None:
        self._vectors = paddle.to_tensor(vocabulary.initial_vectors(job.size, job.seed))
        self._outputs = paddle.zeros_like(self._vectors)
        self._negative = job.negative
        if not job.negative:
            paths = vocabulary.huffman_paths()
            self._nodes, self._turns = paddle.to_tensor(paths.nodes), paddle.to_tensor(paths.turns, "float32")

    def train(self, block: Block) -> None:
        # What does not depend on the weights is done for the whole block, since each call has a fixed cost.
        inputs, word, rate, negatives = map(paddle.to_tensor, block)
        present = (inputs != ABSENT).cast("float32")
        targets, signs = self._targets(word, negatives)
        shares = present / present.sum(axis=2, keepdim=True)
        steps = inputs.clip(min=0), present, shares, targets, -signs, rate.unsqueeze(2) * signs
        for step in zip(*map(paddle.unbind, steps), strict=True):
            self._step(*step)

    def _step(
        self,
        inputs: paddle.Tensor,
        present: paddle.Tensor,
        shares: paddle.Tensor,
        targets: paddle.Tensor,
        flipped_signs: paddle.Tensor,
        signed_rates: paddle.Tensor,
    ) -> None:
        hidden = paddle.bmm(shares.unsqueeze(1), embedding(inputs, self._vectors))
        outputs = embedding(targets, self._outputs)
        errors = (
            sigmoid(paddle.matmul(hidden, outputs, transpose_y=True).squeeze(1) * flipped_signs)
            * signed_rates
        )
        correction = paddle.bmm(errors.unsqueeze(1), outputs)
        _add_rows(self._outputs, targets, errors, hidden)
        _add_rows(self._vectors, inputs, present, correction)

    def _targets(self, word: paddle.Tensor, negatives: paddle.Tensor) -> tuple[paddle.Tensor, paddle.Tensor]:
        """The output rows of each example, with +1 to pull towards one, −1 to push away and 0 to leave it."""
        if not self._negative:
            rows, shape = word.flatten(), [*word.shape, -1]
            return self._nodes.gather(rows).reshape(shape), self._turns.gather(rows).reshape(shape)
        word = word.unsqueeze(2)
        signs = [paddle.ones_like(word, "float32"), -(negatives != word).cast("float32")]
        return paddle.concat([word, negatives], axis=2), paddle.concat(signs, axis=2)

    def result(self) -> tuple[Floats, bool]:
        return self._vectors.numpy(), self._vectors.place.is_gpu_place()


def _add_rows(
    matrix: paddle.Tensor, rows: paddle.Tensor, weights: paddle.Tensor, updates: paddle.Tensor
) -> None:
    matrix.index_add_(rows.flatten(), 0, (weights.unsqueeze(2) * updates).flatten(0, 1))


def set_up(job: Namespace) -> None:
    if job.device == "gpu" and not paddle.device.cuda.device_count():
        raise SystemExit("Paddle finds no GPU that it can use; install paddlepaddle-gpu for this CUDA driver")
    paddle.set_device(job.device)
    paddle.set_grad_enabled(False)
    paddle.base.core.set_num_threads(job.threads)


if __name__ == "__main__":
    minibatch.run(set_up, Model)
