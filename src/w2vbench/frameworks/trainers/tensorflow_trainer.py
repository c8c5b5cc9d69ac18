"""Train with TensorFlow, which has no word2vec of its own: the C tool's algorithm, in mini-batches."""

from argparse import Namespace
from functools import partial

import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla

from . import minibatch
from .batches import Block
from .numbering import ABSENT
from .vocabulary import Floats


class Model:
    def __init__(self, job: Namespace) -> None:
        self._device = f"/{job.device}:0"
        self._matrices: list[tf.Variable] = []
        self._compiled = tf.function(self._train, jit_compile=True)

    @staticmethod
    def takes_pairs(job: Namespace) -> bool:
        return bool(job.sg)

    def load(self, vectors: Floats, outputs: Floats) -> None:
        with tf.device(self._device):
            if [one.shape for one in self._matrices] != [vectors.shape, outputs.shape]:
                self._matrices = [tf.Variable(vectors), tf.Variable(outputs)]
            else:
                for matrix, values in zip(self._matrices, (vectors, outputs), strict=True):
                    matrix.assign(values, read_value=False)

    def train(self, block: Block) -> None:
        with tf.device(self._device):
            self._compiled(*self._matrices, block.inputs, block.targets, block.signs, block.rate)

    def matrices(self) -> tuple[Floats, Floats]:
        return self._matrices[0].numpy(), self._matrices[1].numpy()

    def _train(self, vectors: tf.Variable, outputs: tf.Variable, *steps: tf.Tensor) -> None:
        for step in tf.range(steps[0].shape[0]):
            self._step(vectors, outputs, *(part[step] for part in steps))

    def _step(self, all_vectors: tf.Variable, all_outputs: tf.Variable, *step: tf.Tensor) -> None:
        inputs, targets, signs, rate = step
        present = tf.cast(inputs != ABSENT, tf.float32)
        inputs = tf.maximum(inputs, 0)
        shares = present / tf.reduce_sum(present, axis=1, keepdims=True)
        # Without barriers, XLA fuses these into the updates and computes them again for every element.
        (hidden,) = xla.optimization_barrier(_weighted_sum(tf.gather(all_vectors, inputs), shares))
        signs = tf.cast(signs, tf.float32)
        outputs = tf.gather(all_outputs, targets)
        logits = tf.linalg.matvec(outputs, hidden)
        (errors,) = xla.optimization_barrier(rate[:, None] * signs * tf.sigmoid(-signs * logits))
        (correction,) = xla.optimization_barrier(_weighted_sum(outputs, errors))
        all_outputs.scatter_add(tf.IndexedSlices(errors[:, :, None] * hidden[:, None], targets))
        all_vectors.scatter_add(tf.IndexedSlices(present[:, :, None] * correction[:, None], inputs))


def _weighted_sum(rows: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    # Written out term by term, XLA fuses this into one vectorised loop; as a reduction it is much slower.
    return sum(weights[:, column, None] * rows[:, column] for column in range(rows.shape[1]))


def set_up(job: Namespace) -> None:
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    tf.config.set_soft_device_placement(False)  # or work meant for the GPU would quietly run on the CPU
    gpus = tf.config.list_physical_devices("GPU")
    if job.device == "gpu" and not gpus:
        raise SystemExit("TensorFlow finds no GPU that it can use; run `pip install 'tensorflow[and-cuda]'`")
    for gpu in gpus:
        tf.config.experimental.set_memory_growth(gpu, True)  # by default it takes all, whatever it needs


if __name__ == "__main__":
    minibatch.run(set_up, partial(minibatch.in_batches, Model))
