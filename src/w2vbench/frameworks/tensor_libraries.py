"""Libraries that have no word2vec of their own. Each runs our trainer, on the same stream of mini-batches."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from w2vbench.frameworks.contract import Command, Job
from w2vbench.frameworks.python_trainer import PythonTrainer


class TensorLibrary(PythonTrainer):
    # Measured: see docs/frameworks.md. Every example of a batch updates the Huffman tree's root, so that needs fewer.
    batch_size: ClassVar[int]
    batch_size_with_tree: ClassVar[int]

    def command(self, job: Job) -> Command:
        usual = self.batch_size_with_tree if job.settings.hs else self.batch_size
        batch_size = job.settings.batch_size or usual
        command = self.trainer(job.arguments | {"batch_size": batch_size, "device": self.device})
        return replace(command, details={"trainer": "w2vbench's own", "batch_size": str(batch_size)})


class TensorFlow(TensorLibrary):
    name = "tensorflow"
    module = "tensorflow_trainer"
    distribution = "tensorflow"
    other_distributions: ClassVar[Sequence[str]] = ("tensorflow-cpu",)
    environment: ClassVar = {"TF_CPP_MIN_LOG_LEVEL": "1"}
    batch_size, batch_size_with_tree = 256, 32


class TensorFlowGpu(TensorFlow):
    name = "tensorflow-gpu"
    device = "gpu"
    distribution = "tensorflow[and-cuda]"
    other_distributions = ()


class PyTorch(TensorLibrary):
    name = "pytorch"
    module = "pytorch_trainer"
    distribution = "torch"
    batch_size, batch_size_with_tree = 1024, 64


class PyTorchGpu(PyTorch):
    name = "pytorch-gpu"
    device = "gpu"


class Paddle(TensorLibrary):
    name = "paddle"
    module = "paddle_trainer"
    distribution = "paddlepaddle"
    other_distributions: ClassVar[Sequence[str]] = ("paddlepaddle-gpu",)
    batch_size, batch_size_with_tree = 1024, 64


class PaddleGpu(Paddle):
    name = "paddle-gpu"
    device = "gpu"
    distribution = "paddlepaddle-gpu"
    other_distributions = ()
