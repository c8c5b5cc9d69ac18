"""Fill .venv for `make setup` and `make bench`. It runs before anything is installed, so it needs only Python."""

import hashlib
import os
import shutil
import subprocess
import sys
from argparse import ArgumentParser
from functools import cache
from pathlib import Path

from pip_settings import uv_settings
from steps import Step, run_step

VENV = Path(".venv")
PYTHON = str(VENV / "bin/python")
PINS = ("--constraint", "constraints.txt")


def install(*wanted: str) -> list[str]:
    """uv compiles no byte code. Each framework's warm-up does that, for the modules that it uses."""
    return [str(VENV / "bin/uv"), "pip", "install", "--python", PYTHON, *PINS, *wanted]


ENVIRONMENT = Step(
    "environment",
    "Creating .venv, with pip and uv",
    [[sys.executable, "-m", "venv", str(VENV)], [PYTHON, "-m", "pip", "install", *PINS, "uv"]],
)
CORE = Step("core", "Installing w2vbench and gensim", [install("--editable", ".")])
# It is compiled for this very CPU, so it never comes from a cache.
C_TOOL = Step("originalc", "Compiling the C tool", [install("--no-cache", "word2vec")], is_optional=True)
TENSORFLOW = Step("tensorflow", "Installing TensorFlow (600 MB)", [install("tensorflow")], is_optional=True)
SPARK = Step(
    "spark",
    "Installing Spark (450 MB)",
    [
        # It comes as source, and half the work of making its wheel would go into compressing jars again.
        install("pyspark", "--config-settings-package", "pyspark:--build-option=--compression=stored"),
        # It imports these only once it trains, so its warm-up would leave them for round 1 to compile.
        [PYTHON, "-c", "import pyspark.sql.classic.dataframe, pyspark.testing.utils"],
    ],
    is_optional=True,
)
PYTORCH = Step(
    "pytorch",
    "Installing PyTorch, Triton and sentence-transformers (3 GB)",
    [install("torch", "sentence-transformers")],
)
TOOLS = Step("tools", "Installing the tools for tests and notebooks", [install("--editable", ".[dev,spark]")])


def main() -> None:
    parser = ArgumentParser(prog="set_up", description=__doc__)
    parser.add_argument("goal", choices=["frameworks", "everything", "pytorch"])
    parser.add_argument(
        "--first-look", action="store_true", help="race simd and gensim before installing the rest"
    )
    arguments = parser.parse_args()

    def take(step: Step, meanwhile: str) -> None:
        take_step(step, meanwhile if arguments.first_look else None)

    take_step(ENVIRONMENT)
    take_step(CORE)
    if arguments.goal == "pytorch":
        take_step(PYTORCH)
        return
    take(C_TOOL, meanwhile="gensim")
    if arguments.first_look:
        subprocess.run([PYTHON, "scripts/first_look.py"])  # if it fails, the whole run will say why
    take(TENSORFLOW, meanwhile="dl4j")
    if arguments.goal == "everything" or shutil.which("java") or os.environ.get("JAVA_HOME"):
        take(SPARK, meanwhile="tensorflow")
    if arguments.goal == "everything":
        take_step(TOOLS)


def take_step(step: Step, warm_up: str | None = None) -> None:
    """An install leaves a core idle, which can meanwhile build and warm up a framework."""
    if is_done(step):
        return
    settings = {} if step is ENVIRONMENT else settings_of_pip()
    meanwhile = [PYTHON, "scripts/warm_up.py", warm_up] if warm_up else None
    if not run_step(step, stamp(step).with_suffix(".log"), settings, meanwhile) and not step.is_optional:
        sys.exit(1)
    stamp(step).write_text(requirements_hash())


def is_done(step: Step) -> bool:
    return stamp(step).exists() and stamp(step).read_text() == requirements_hash()


def stamp(step: Step) -> Path:
    return VENV / "set-up" / f"{step.name}.done"


@cache
def requirements_hash() -> str:
    files = ("pyproject.toml", "constraints.txt")
    return hashlib.sha256(b"".join(Path(name).read_bytes() for name in files)).hexdigest()


@cache
def settings_of_pip() -> dict[str, str]:
    return uv_settings(PYTHON)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("\nInterrupted. The same command goes on from this step.")
