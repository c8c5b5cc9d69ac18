"""Train with TensorFlow, which has no word2vec of its own: the C tool's algorithm, in mini-batches."""

from argparse import Namespace
from pathlib import Path

import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla

from .batches import ABSENT, blocks
from .protocol import argument_parser, start_phase
from .vocabulary import Vocabulary


class Model:
    """Plain SGD by hand. Gradients are summed over a batch: a mean would divide the rate by the batch size."""

    def __init__(self, job: Namespace, vocabulary: Vocabulary) -> None:
        self.vectors = tf.Variable(vocabulary.initial_vectors(job.size, job.seed))
        self._outputs = tf.Variable(tf.zeros_like(self.vectors))
        self._negative = job.negative
        if not job.negative:
            paths = vocabulary.huffman_paths()
            self._nodes, self._turns = tf.constant(paths.nodes), tf.constant(paths.turns)
        self.train = tf.function(self._train, jit_compile=True)

    def _train(self, inputs: tf.Tensor, word: tf.Tensor, rate: tf.Tensor, negatives: tf.Tensor) -> None:
        for step in tf.range(word.shape[0]):
            self._step(inputs[step], word[step], rate[step], negatives[step])

    def _step(self, inputs: tf.Tensor, word: tf.Tensor, rate: tf.Tensor, negatives: tf.Tensor) -> None:
        present = tf.cast(inputs != ABSENT, tf.float32)
        inputs = tf.maximum(inputs, 0)
        shares = present / tf.reduce_sum(present, axis=1, keepdims=True)
        # Without barriers, XLA fuses these into the updates and computes them again for every element.
        (hidden,) = xla.optimization_barrier(_weighted_sum(tf.gather(self.vectors, inputs), shares))
        targets, signs = self._targets(word, negatives)
        outputs = tf.gather(self._outputs, targets)
        logits = tf.linalg.matvec(outputs, hidden)
        (errors,) = xla.optimization_barrier(rate[:, None] * signs * tf.sigmoid(-signs * logits))
        (correction,) = xla.optimization_barrier(_weighted_sum(outputs, errors))
        self._outputs.scatter_add(tf.IndexedSlices(errors[:, :, None] * hidden[:, None], targets))
        # As in the C tool, each word of a CBOW window gets the whole correction, not its share of it.
        self.vectors.scatter_add(tf.IndexedSlices(present[:, :, None] * correction[:, None], inputs))

    def _targets(self, word: tf.Tensor, negatives: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The output rows of each example, with +1 to pull towards one, −1 to push away and 0 to leave it."""
        if not self._negative:
            return tf.gather(self._nodes, word), tf.cast(tf.gather(self._turns, word), tf.float32)
        word = word[:, None]
        signs = [tf.ones_like(word, tf.float32), -tf.cast(negatives != word, tf.float32)]
        return tf.concat([word, negatives], axis=1), tf.concat(signs, axis=1)


def _weighted_sum(rows: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    # Written out term by term, XLA fuses this into one vectorised loop; as a reduction it is much slower.
    return sum(weights[:, column, None] * rows[:, column] for column in range(rows.shape[1]))


def main() -> None:
    parser = argument_parser()
    parser.add_argument("--device", choices=["cpu", "gpu"])
    job = parser.parse_args()
    tf.config.threading.set_intra_op_parallelism_threads(max(1, job.workers - 1))  # one builds the batches
    tf.config.threading.set_inter_op_parallelism_threads(1)
    tf.config.set_soft_device_placement(False)  # or work meant for the GPU would quietly run on the CPU
    gpus = tf.config.list_physical_devices("GPU")
    if job.device == "gpu" and not gpus:
        raise SystemExit("TensorFlow finds no GPU that it can use; run `pip install 'tensorflow[and-cuda]'`")
    for gpu in gpus:
        tf.config.experimental.set_memory_growth(gpu, True)  # by default it takes all, whatever it needs
    with tf.device(f"/{job.device}:0"):
        start_phase("vocabulary")
        vocabulary = Vocabulary.count(Path(job.corpus), job.min_count)
        start_phase("training")
        model = Model(job, vocabulary)
        for block in blocks(job, vocabulary):
            model.train(*block)
        vectors = model.vectors.numpy()  # waits for the device to finish
    if job.device.upper() not in model.vectors.device:
        raise SystemExit(f"the training ran on {model.vectors.device}, not on the {job.device.upper()}")
    start_phase("saving")
    vocabulary.save(vectors, Path(job.output))


if __name__ == "__main__":
    main()
