"""The base of the adapters whose child is one of our own small programs in `trainers`."""

import sys
from pathlib import Path
from typing import ClassVar

from w2vbench.frameworks.contract import CORPUS_FILE, VECTORS_FILE, Command, Framework, Job, RunUntimed
from w2vbench.progress import Progress

# Linked into the work folder, so that an interpreter without w2vbench can run them.
_TRAINERS = {"trainers": Path(__file__).with_name("trainers")}


class PythonTrainer(Framework):
    module: ClassVar[str]

    def prepare(self, run: RunUntimed, progress: Progress) -> None:
        # A first import reads from disk and may compile byte code, which round 1 must not pay for.
        run(f"warming up {self.name}", self._python("--help"), None)

    def command(self, job: Job) -> Command:
        values = {"corpus": CORPUS_FILE, "output": VECTORS_FILE, "seed": job.seed}
        values |= job.settings.model_dump(exclude=set(self.ignores), exclude_none=True)
        return self._python(*(word for name, value in values.items() for word in (f"--{name}", str(value))))

    def _python(self, *arguments: str) -> Command:
        return Command([sys.executable, "-m", f"trainers.{self.module}", *arguments], links=_TRAINERS)
