"""TensorFlow, with w2vbench's own trainer."""

from dataclasses import replace
from typing import ClassVar

from w2vbench.frameworks.contract import Command, Job, installed_version
from w2vbench.frameworks.python_trainer import PythonTrainer

# Measured: see docs/frameworks.md. Every example of a batch updates the Huffman tree's root, so that needs fewer.
_BATCH_SIZE, _BATCH_SIZE_WITH_TREE = 256, 32


class TensorFlow(PythonTrainer):
    name = "tensorflow"
    module = "tensorflow_trainer"
    distribution = "tensorflow"
    environment: ClassVar = {"TF_CPP_MIN_LOG_LEVEL": "1"}

    def version(self) -> str:
        return installed_version(["tensorflow", "tensorflow-cpu"], "tensorflow", self.options.interpreter)

    def command(self, job: Job) -> Command:
        batch_size = job.settings.batch_size or (_BATCH_SIZE_WITH_TREE if job.settings.hs else _BATCH_SIZE)
        command = self.trainer(job.arguments | {"batch_size": batch_size, "device": self.device})
        return replace(command, details={"trainer": "w2vbench's own", "batch_size": str(batch_size)})


class TensorFlowGpu(TensorFlow):
    name = "tensorflow-gpu"
    device = "gpu"

    def version(self) -> str:
        return installed_version(["tensorflow"], "'tensorflow[and-cuda]'", self.options.interpreter)
