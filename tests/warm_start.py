"""The process that `User.call` forks its commands from. It has done the slow part of every command's start."""

import gc
import importlib

import numpy as np

from w2vbench.machine import describe_machine
from w2vbench.options import ANALOGY_LIMIT
from w2vbench.quality.evaluation import Evaluation
from w2vbench.quality.vectors import Vectors

# No pytest plugin may be among these, since pytest wants to import those itself.
for module in ("jinja2", "plotly.offline", "pytest", "scipy.special", "scipy.stats", "w2vbench.cli.commands"):
    importlib.import_module(module)
describe_machine()
Evaluation.standard(ANALOGY_LIMIT).score(Vectors(["a", "b"], np.eye(2, dtype=np.float32)))
gc.freeze()  # or each fork's collector would walk, and so copy, all of this
