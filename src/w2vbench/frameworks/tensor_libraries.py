"""Libraries that have no word2vec of their own. Each runs a trainer of ours."""

import functools
import subprocess
import sys
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from w2vbench.files.cache import cache_root
from w2vbench.frameworks.contract import OUR_OWN, Command, Job, RunUntimed, UnavailableError
from w2vbench.frameworks.environments import Package
from w2vbench.frameworks.python_trainer import PythonTrainer
from w2vbench.machine import has_avx2, is_amd
from w2vbench.messages import Progress
from w2vbench.settings import Objective, Settings


class TensorLibrary(PythonTrainer):
    # Measured: see docs/frameworks.md. Every example of a batch updates the Huffman tree's root, so that needs fewer.
    batch_sizes: ClassVar[Mapping[Objective, int]] = {
        "sg-ns": 1024,
        "cbow-ns": 1024,
        "sg-hs": 256,
        "cbow-hs": 64,
    }
    damps: ClassVar[bool] = True  # the commonest rows, under sg-hs
    # Its workers are processes of one thread each.
    environment: ClassVar[Mapping[str, str]] = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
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
        batch_size = job.settings.batch_size or self.batch_size(job.settings)
        given = {"batch_size": batch_size} if batch_size else {}
        details = {"trainer": OUR_OWN, "batch_size": str(batch_size or "from the counts")}
        if self.damps and job.settings.objective == "sg-hs":
            details["commonest rows"] = "damped"
        return replace(self.trainer(job.arguments | given | {"device": self.device}), details=details)

    def batch_size(self, settings: Settings) -> int | None:
        return self.batch_sizes[settings.objective]


class TensorFlow(TensorLibrary):
    name = "tensorflow"
    module = "tensorflow_trainer"
    distribution = "tensorflow"
    other_distributions: ClassVar[Sequence[str]] = ("tensorflow-cpu",)
    environment: ClassVar = {**TensorLibrary.environment, "TF_CPP_MIN_LOG_LEVEL": "1"}
    batch_sizes: ClassVar = {"sg-ns": 256, "cbow-ns": 256, "sg-hs": 32, "cbow-hs": 32}
    damps = False


class TensorFlowGpu(TensorFlow):
    name = "tensorflow-gpu"
    device = "gpu"
    distribution = "tensorflow[and-cuda]"
    other_distributions = ()
    gpu_check = "import tensorflow; exit(not tensorflow.config.list_physical_devices('GPU'))"
    gpu_advice = "run `pip install 'tensorflow[and-cuda]'`"


class PyTorch(TensorLibrary):
    name = "pytorch"
    module = "pytorch_trainer"
    distribution = "torch"


class PyTorchGpu(PyTorch):
    name = "pytorch-gpu"
    device = "gpu"
    gpu_check = "import torch; exit(not torch.cuda.is_available())"
    gpu_advice = "install a build of torch for the CUDA version that `nvidia-smi` shows"

    def batch_size(self, settings: Settings) -> int | None:
        return super().batch_size(settings) if settings.hs else None


class TritonGpu(PyTorchGpu):
    """Our fused kernel. PyTorch only holds its tensors."""

    name = "triton-gpu"
    module = "triton_trainer"
    distribution = "triton"
    undeclared_needs = ("torch",)
    ignores = frozenset({"batch_size", "workers"})
    is_our_kernel = True

    def build_key(self, job: Job) -> Hashable:
        return super().build_key(job), job.settings.size  # which its kernel is compiled for

    def prepare(self, job: Job, run: RunUntimed, progress: Progress) -> None:
        # Without epochs it only compiles, and for every objective, so that no first round pays for that.
        run("compiling the Triton kernel", self._command(job.arguments | {"epochs": 0}), None)

    def command(self, job: Job) -> Command:
        return self._command(job.arguments)

    def _command(self, arguments: dict[str, object]) -> Command:
        command = self.trainer(arguments | {"device": self.device})
        cache = cache_root() / "triton"
        return replace(command, environment={"TRITON_CACHE_DIR": str(cache)}, details={"trainer": OUR_OWN})


class Paddle(TensorLibrary):
    name = "paddle"
    module = "paddle_trainer"
    distribution = "paddlepaddle"
    other_distributions: ClassVar[Sequence[str]] = ("paddlepaddle-gpu",)
    undeclared_needs = ("setuptools",)
    batch_sizes: ClassVar = {**TensorLibrary.batch_sizes, "sg-ns": 512, "cbow-ns": 512}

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
