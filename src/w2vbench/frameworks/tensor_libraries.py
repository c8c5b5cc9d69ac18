"""Libraries that have no word2vec of their own. Each runs our trainer, on the same stream of mini-batches."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from w2vbench.frameworks.contract import Command, Job
from w2vbench.frameworks.python_trainer import PythonTrainer
from w2vbench.settings import Objective


class TensorLibrary(PythonTrainer):
    # Measured: see docs/frameworks.md. Every example of a batch updates the Huffman tree's root, so that needs fewer.
    batch_sizes: ClassVar[Mapping[Objective, int]]

    def command(self, job: Job) -> Command:
        batch_size = job.settings.batch_size or self.batch_sizes[job.settings.objective]
        command = self.trainer(job.arguments | {"batch_size": batch_size, "device": self.device})
        return replace(command, details={"trainer": "w2vbench's own", "batch_size": str(batch_size)})


class EagerLibrary(TensorLibrary):
    batch_sizes: ClassVar = {"sg-ns": 1024, "cbow-ns": 1024, "sg-hs": 256, "cbow-hs": 64}

    def command(self, job: Job) -> Command:
        command = super().command(job)
        damped = {"commonest rows": "damped"} if job.settings.objective == "sg-hs" else {}
        return replace(command, details={**command.details, **damped})


class TensorFlow(TensorLibrary):
    name = "tensorflow"
    module = "tensorflow_trainer"
    distribution = "tensorflow"
    other_distributions: ClassVar[Sequence[str]] = ("tensorflow-cpu",)
    environment: ClassVar = {"TF_CPP_MIN_LOG_LEVEL": "1"}
    batch_sizes: ClassVar = {"sg-ns": 256, "cbow-ns": 256, "sg-hs": 32, "cbow-hs": 32}


class TensorFlowGpu(TensorFlow):
    name = "tensorflow-gpu"
    device = "gpu"
    distribution = "tensorflow[and-cuda]"
    other_distributions = ()


class PyTorch(EagerLibrary):
    name = "pytorch"
    module = "pytorch_trainer"
    distribution = "torch"


class PyTorchGpu(PyTorch):
    name = "pytorch-gpu"
    device = "gpu"


class Paddle(EagerLibrary):
    name = "paddle"
    module = "paddle_trainer"
    distribution = "paddlepaddle"
    other_distributions: ClassVar[Sequence[str]] = ("paddlepaddle-gpu",)
    undeclared_needs = ("setuptools",)


class PaddleGpu(Paddle):
    name = "paddle-gpu"
    device = "gpu"
    distribution = "paddlepaddle-gpu"
    other_distributions = ()
