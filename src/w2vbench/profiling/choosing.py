"""Choose the profiler that suits a training."""

import re
import shutil
from pathlib import Path

from w2vbench.frameworks.contract import Command, Framework
from w2vbench.frameworks.python_trainer import PythonTrainer
from w2vbench.messages import unknown_name
from w2vbench.profiling.profiler import FlightRecorder, Perf, Profiler, PySpy

_PROFILERS: dict[str, type[Profiler]] = {one.name: one for one in (PySpy, FlightRecorder, Perf)}
# Python only starts these. They train in a JVM, or in threads of their own that py-spy does not see.
_BEHIND_PYTHON: dict[str, type[Profiler]] = {"spark": FlightRecorder, "fasttext": Perf, "tensorflow": Perf}
_RUNTIME = re.compile(r"(?<![\w.-])(?:(?P<jvm>java|spark-submit)|python[\d.]*|[\w.-]+\.py)(?![\w./-])")
_SCRIPT_START_BYTES = 4_096


def profiler_named(name: str) -> type[Profiler]:
    if name not in _PROFILERS:
        raise unknown_name("profiler", name, _PROFILERS)
    return _PROFILERS[name]


def profiler_for(framework: Framework, command: Command) -> type[Profiler]:
    """Choose a profiler by the first runtime that is named in the command, or in the script that it starts."""
    if isinstance(framework, PythonTrainer):
        return _BEHIND_PYTHON.get(framework.family, PySpy)
    program, *arguments = command.argv
    scripts = [shutil.which(program) or program, *(word for word in arguments if word.endswith(".sh"))]
    if runtime := _RUNTIME.search("\n".join([*command.argv, *map(_start_of_script, scripts)])):
        return FlightRecorder if runtime["jvm"] else PySpy
    return Perf


def _start_of_script(name: str) -> str:
    if not (path := Path(name)).is_absolute() or not path.is_file():
        return ""
    with path.open("rb") as file:
        start = file.read(_SCRIPT_START_BYTES)
    return "" if b"\0" in start else start.decode(errors="replace")
