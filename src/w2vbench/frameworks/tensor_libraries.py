"""Libraries that have no word2vec of their own. Each runs our trainer, on the same stream of mini-batches."""

import functools
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from w2vbench.frameworks.contract import Command, Job, UnavailableError
from w2vbench.frameworks.environments import Package
from w2vbench.frameworks.python_trainer import PythonTrainer
from w2vbench.machine import has_avx2, is_amd
from w2vbench.settings import Objective


class TensorLibrary(PythonTrainer):
    # Measured: see docs/frameworks.md. Every example of a batch updates the Huffman tree's root, so that needs fewer.
    batch_sizes: ClassVar[Mapping[Objective, int]]
    gpu_check: ClassVar[str]  # Python that fails unless the library finds a GPU
    gpu_advice: ClassVar[str]

    def require_gpu(self) -> None:
        """Ask the library itself, since its CUDA may come from pip or from the system, and may not suit the driver."""
        interpreter = self.options.interpreter
        if all(Package([f"nvidia-cudnn-cu{cuda}"], interpreter).find() for cuda in (12, 13)):
            raise UnavailableError(
                "NVIDIA's packages for CUDA 12 and 13 are both installed, and overwrite each other's files",
                "give each GPU library a virtual environment of its own",
            )
        if not _succeeds(interpreter or Path(sys.executable), self.gpu_check):
            raise UnavailableError("its build here finds no GPU that it can use", self.gpu_advice)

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
    gpu_check = "import tensorflow; exit(not tensorflow.config.list_physical_devices('GPU'))"
    gpu_advice = "run `pip install 'tensorflow[and-cuda]'`"


class PyTorch(EagerLibrary):
    name = "pytorch"
    module = "pytorch_trainer"
    distribution = "torch"


class PyTorchGpu(PyTorch):
    name = "pytorch-gpu"
    device = "gpu"
    gpu_check = "import torch; exit(not torch.cuda.is_available())"
    gpu_advice = "install a build of torch for the CUDA version that `nvidia-smi` shows"


class Paddle(EagerLibrary):
    name = "paddle"
    module = "paddle_trainer"
    distribution = "paddlepaddle"
    other_distributions: ClassVar[Sequence[str]] = ("paddlepaddle-gpu",)
    undeclared_needs = ("setuptools",)
    batch_sizes: ClassVar = {**EagerLibrary.batch_sizes, "sg-ns": 512, "cbow-ns": 512}

    def command(self, job: Job) -> Command:
        command = super().command(job)
        if self.device == "cpu" and is_amd() and has_avx2():
            # The MKL inside Paddle takes its slowest code on any processor but Intel's, unless it is told.
            return replace(command, environment={**command.environment, "MKL_DEBUG_CPU_TYPE": "5"})
        return command


class PaddleGpu(Paddle):
    name = "paddle-gpu"
    device = "gpu"
    distribution = "paddlepaddle-gpu"
    other_distributions = ()
    gpu_check = "import paddle; exit(not paddle.device.cuda.device_count())"
    gpu_advice = "install it from Paddle's own index for your CUDA version, since PyPI stops at 2.6.2"

    def version(self) -> str:
        with suppress(UnavailableError):  # whose advice would install that old one
            if not (version := super().version()).startswith("2."):
                return version
        raise UnavailableError("it needs setuptools and paddlepaddle-gpu 3 or later", self.gpu_advice)


@functools.cache
def _succeeds(interpreter: Path, code: str) -> bool:
    return not subprocess.run([interpreter, "-c", code], capture_output=True, check=False).returncode
