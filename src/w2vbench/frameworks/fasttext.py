"""fastText with its subwords off, which leaves word2vec."""

from typing import ClassVar

from w2vbench.frameworks.contract import Framework
from w2vbench.frameworks.python_trainer import PythonTrainer


class FastText(PythonTrainer):
    name = "fasttext"
    module = "fasttext_trainer"
    distribution = "fasttext"
    ignores = frozenset({"batch_size", "ns_exponent"})
    fixed_ns_exponent = 0.5
    phase_patterns: ClassVar = {**Framework.phase_patterns, "training": "^Number of words:"}
    progress_pattern = r"^Progress: +(\d+)"
    # With under ten threads it leaves part of its matrix as malloc gave it. This has glibc give zeros.
    environment: ClassVar = {"MALLOC_PERTURB_": "255"}
