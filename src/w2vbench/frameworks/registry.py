"""The frameworks that we know by name, and the choice among them. An adapter of a few lines is written here."""

import re
from collections.abc import Sequence
from copy import copy
from pathlib import Path
from types import MappingProxyType
from typing import ClassVar, TypeVar

from w2vbench.frameworks.contract import AdapterOptions, Command, Contestant, Framework, Job, UnavailableError
from w2vbench.frameworks.custom import CustomFramework
from w2vbench.frameworks.jvm import Dl4j, Spark
from w2vbench.frameworks.originalc import OriginalC
from w2vbench.frameworks.python_trainer import PythonTrainer
from w2vbench.frameworks.scripts import write_gensim_script
from w2vbench.frameworks.simd import Simd
from w2vbench.frameworks.tensor_libraries import (
    Paddle,
    PaddleGpu,
    PyTorch,
    PyTorchGpu,
    TensorFlow,
    TensorFlowGpu,
    TritonGpu,
)
from w2vbench.messages import InputError, unknown_name, unused

AnyContestant = TypeVar("AnyContestant", bound=Contestant)


class Gensim(PythonTrainer):
    """gensim through `corpus_file`: its fast path, on which threads do not queue for one Python reader."""

    name = "gensim"
    module = "gensim_trainer"
    distribution = "gensim"
    ignores = frozenset({"batch_size"})  # its `batch_words` is a unit of queueing, not a mini-batch
    feed_in_a_script = "corpus_file=corpus"

    def write_script(self, job: Job, folder: Path) -> None:
        write_gensim_script(
            folder, job.settings, job.seed, job.corpus_sha256, self._needs(), self.feed_in_a_script
        )


class GensimIter(Gensim):
    """gensim fed from a Python iterator, as most tutorials do it."""

    name = "gensim-iter"
    feed_in_a_script = "corpus_iterable=word2vec.LineSentence(corpus)"
    runs_by_default = False

    def command(self, job: Job) -> Command:
        return self.trainer(job.arguments | {"feed": "iterator"})


class FastText(PythonTrainer):
    name = "fasttext"
    module = "fasttext_trainer"
    distribution = "fasttext"
    ignores = frozenset({"batch_size", "ns_exponent"})
    fixed_ns_exponent = 0.5
    phase_patterns = MappingProxyType({**Framework.phase_patterns, "training": "^Number of words:"})
    progress_pattern = r"^Progress: +(\d+)"
    # With under ten threads it leaves part of its matrix as malloc gave it. This has glibc give zeros.
    environment: ClassVar = {"MALLOC_PERTURB_": "255"}


BUILT_IN: tuple[type[Framework], ...] = (
    Gensim,
    OriginalC,
    TensorFlow,
    TensorFlowGpu,
    Spark,
    Dl4j,
    Simd,
    FastText,
    PyTorch,
    PyTorchGpu,
    Paddle,
    PaddleGpu,
    TritonGpu,
    GensimIter,
)
BY_NAME = {adapter.name: adapter for adapter in BUILT_IN}
_YOUR_OWN = ", or add your own with --add-framework FILE.toml"
_ANOTHER_BUILD = "; only `ab` and `check` take FRAMEWORK@SPEC, so install that build here to run it"


def choose_frameworks(
    names: Sequence[str], files: Sequence[Path], options: AdapterOptions
) -> list[Framework]:
    """Return the named frameworks, or else the usual ones, and those of the files. Any that was asked for must run."""
    known = {adapter.name: adapter(options) for adapter in BUILT_IN}
    added = []
    for path in files:
        custom = CustomFramework(path, options)
        if custom.name in known:
            raise InputError(f"{path}: there already is a framework named {custom.name}; choose another name")
        known[custom.name] = custom
        added.append(custom.name)
    usual = [adapter.name for adapter in BUILT_IN if adapter.runs_by_default]
    chosen = list(dict.fromkeys([*(names or usual), *added]))
    own_flags = {OriginalC.name: options.originalc_binary, Spark.name: options.spark_master}
    implied = [name for name, value in own_flags.items() if value]
    for name in [*names, *added, *implied]:
        if name not in known:
            raise unknown_name("framework", name, known, _ANOTHER_BUILD if "@" in name else _YOUR_OWN)
        require_available(known[name])
    return [known[name] for name in chosen]


def told_apart(frameworks: Sequence[AnyContestant]) -> list[AnyContestant]:
    """Rename a second build of one framework, such as to `gensim-2`."""
    named: dict[str, AnyContestant] = {}
    for framework in frameworks:
        if (name := framework.name) in named:
            framework = copy(framework)
            framework.name = unused(name, named)
        named[framework.name] = framework
    return list(named.values())


def is_our_kernel(name: str) -> bool:
    """Tell whether the framework of this name, or the second build of one, such as `simd-2`, is wholly ours."""
    adapter = BY_NAME.get(re.sub(r"-\d+$", "", name))
    return bool(adapter and adapter.is_our_kernel)


def fastest_to_tune(options: AdapterOptions) -> str:
    return Gensim.name if why_unavailable(Simd(options)) else Simd.name


def require_available(framework: AnyContestant) -> AnyContestant:
    if problem := why_unavailable(framework):
        raise InputError(f"{framework.name} cannot run: {problem}")
    return framework


def why_unavailable(framework: Contestant) -> str | None:
    if framework.device == "gpu" and not framework.options.has_gpu:
        return "there is no NVIDIA GPU here; check that `nvidia-smi` lists one, and CUDA_VISIBLE_DEVICES allows it"
    try:
        framework.version()
        if framework.device == "gpu":
            framework.require_gpu()
    except UnavailableError as error:
        return str(error)
    return None
