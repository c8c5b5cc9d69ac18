"""Turn a framework's command into a child process with a folder and an environment of its own."""

import os
import signal
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from w2vbench.files.writing import scratch_path, slug, writing_to
from w2vbench.frameworks.contract import CORPUS_FILE, Command, UntimedError
from w2vbench.frameworks.trainers.protocol import OUTPUT_MATRIX_VARIABLE
from w2vbench.masking import masked
from w2vbench.measure.child import Child, measure
from w2vbench.measure.output import last_lines
from w2vbench.messages import Progress
from w2vbench.plan.task import Task
from w2vbench.repositories.git import VARIABLES_OF_A_REPOSITORY
from w2vbench.store.export_folder import OUTPUT_MATRIX_FILE
from w2vbench.store.journal import OUTPUT_ADVICE

_THREAD_CAPS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
)
# Without byte code, every start-up would time the compiler. A safe path would hide the linked trainers.
_WITHHELD = ("PYTHONDONTWRITEBYTECODE", "PYTHONSAFEPATH", "PYTEST_", *VARIABLES_OF_A_REPOSITORY)


def _inherited() -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith(_WITHHELD)}
    return environment | {"TERM": "dumb"}  # its output is a terminal, but ends up in a log


@contextmanager
def child_of(task: Task, command: Command, log: Path) -> Iterator[Child]:
    """Describe the child that runs a task's command, in a work folder that lasts as long as the context."""
    environment = _inherited() | dict.fromkeys(_THREAD_CAPS, str(task.setting.values.workers))
    if task.framework.device == "cpu":
        environment["CUDA_VISIBLE_DEVICES"] = "-1"
    else:  # number the cards as NVML does, or we would watch another than the one that trains
        environment["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"
    if task.scores_its_prediction:
        environment[OUTPUT_MATRIX_VARIABLE] = OUTPUT_MATRIX_FILE
    environment |= command.environment
    with _work_folder(log.parent, {CORPUS_FILE: task.corpus.path, **command.links}) as folder:
        yield Child(
            command.argv, folder, log, environment, task.timeout_s, can_be_paused=task.framework.can_be_paused
        )


@contextmanager
def _work_folder(parent: Path, links: Mapping[str, Path]) -> Iterator[Path]:
    with ExitStack() as stack:
        with writing_to(parent, OUTPUT_ADVICE):
            folder = stack.enter_context(scratch_path(parent, "work-"))
            folder.mkdir(mode=0o700)
            for link, target in links.items():
                (folder / link).symlink_to(target)
        yield folder


@contextmanager
def sigterm_as_ctrl_c() -> Iterator[None]:
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def log_excerpt(log: Path) -> str:
    lines = last_lines(log)
    return "\n".join(
        [f"Its log, {log}, {'ends:' if lines else 'is empty.'}", *(f"  {line}" for line in lines)]
    )


def run_untimed(doing: str, command: Command, folder: Path | None, logs: Path, progress: Progress) -> None:
    """Run a build or a warm-up, with the same supervision as a training."""
    doing = masked(doing)  # it may name a URL, and it names the log
    progress(doing)
    log = logs / f"{slug(doing)}.log"
    with _work_folder(logs, command.links) as scratch:
        child = Child(command.argv, folder or scratch, log, _inherited() | dict(command.environment))
        result = measure(child, on_sample=lambda elapsed_s, _: progress(f"{doing}: {elapsed_s:.0f} s"))
    if result.exit_status:
        ending = f"`{command.portable_argv[0]}` {result.ending}"
        raise UntimedError(f"{doing} failed: {ending}. {log_excerpt(log)}", last_lines(log))
