"""Train with TensorFlow, which has no word2vec of its own: the C tool's algorithm, in mini-batches."""

from argparse import Namespace

import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla

from . import minibatch
from .batches import ABSENT, Block
from .vocabulary import Floats, Vocabulary


class Model:
    def __init__(self, job: Namespace, vocabulary: Vocabulary) -> None:
        self._device, self._negative = f"/{job.device}:0", job.negative
        self.takes_pairs = bool(job.sg)
        with tf.device(self._device):
            self._vectors = tf.Variable(vocabulary.initial_vectors(job.size, job.seed))
            self._outputs = tf.Variable(tf.zeros_like(self._vectors))
            if not job.negative:
                paths = vocabulary.huffman_paths()
                self._nodes, self._turns = tf.constant(paths.nodes), tf.constant(paths.turns)
        self._compiled = tf.function(self._train, jit_compile=True)

    def train(self, block: Block) -> None:
        with tf.device(self._device):
            self._compiled(*block)

    def result(self) -> tuple[Floats, bool]:
        return self._vectors.numpy(), "GPU" in self._vectors.device

    def _train(self, inputs: tf.Tensor, word: tf.Tensor, rate: tf.Tensor, negatives: tf.Tensor) -> None:
        for step in tf.range(word.shape[0]):
            self._step(inputs[step], word[step], rate[step], negatives[step])

    def _step(self, inputs: tf.Tensor, word: tf.Tensor, rate: tf.Tensor, negatives: tf.Tensor) -> None:
        present = tf.cast(inputs != ABSENT, tf.float32)
        inputs = tf.maximum(inputs, 0)
        shares = present / tf.reduce_sum(present, axis=1, keepdims=True)
        # Without barriers, XLA fuses these into the updates and computes them again for every element.
        (hidden,) = xla.optimization_barrier(_weighted_sum(tf.gather(self._vectors, inputs), shares))
        targets, signs = self._targets(word, negatives)
        outputs = tf.gather(self._outputs, targets)
        logits = tf.linalg.matvec(outputs, hidden)
        (errors,) = xla.optimization_barrier(rate[:, None] * signs * tf.sigmoid(-signs * logits))
        (correction,) = xla.optimization_barrier(_weighted_sum(outputs, errors))
        self._outputs.scatter_add(tf.IndexedSlices(errors[:, :, None] * hidden[:, None], targets))
        self._vectors.scatter_add(tf.IndexedSlices(present[:, :, None] * correction[:, None], inputs))

    def _targets(self, word: tf.Tensor, negatives: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return each example's output rows, with +1 to pull towards one, −1 to push away and 0 to leave it."""
        if not self._negative:
            return tf.gather(self._nodes, word), tf.cast(tf.gather(self._turns, word), tf.float32)
        word = word[:, None]
        signs = [tf.ones_like(word, tf.float32), -tf.cast(negatives != word, tf.float32)]
        return tf.concat([word, negatives], axis=1), tf.concat(signs, axis=1)


def _weighted_sum(rows: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    # Written out term by term, XLA fuses this into one vectorised loop; as a reduction it is much slower.
    return sum(weights[:, column, None] * rows[:, column] for column in range(rows.shape[1]))


def set_up(job: Namespace) -> None:
    tf.config.threading.set_intra_op_parallelism_threads(max(1, job.workers - 1))  # one builds the batches
    tf.config.threading.set_inter_op_parallelism_threads(1)
    tf.config.set_soft_device_placement(False)  # or work meant for the GPU would quietly run on the CPU
    gpus = tf.config.list_physical_devices("GPU")
    if job.device == "gpu" and not gpus:
        raise SystemExit("TensorFlow finds no GPU that it can use; run `pip install 'tensorflow[and-cuda]'`")
    for gpu in gpus:
        tf.config.experimental.set_memory_growth(gpu, True)  # by default it takes all, whatever it needs


if __name__ == "__main__":
    minibatch.run(set_up, Model)
