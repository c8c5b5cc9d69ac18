"""Adapters whose child is one of our own small programs in `trainers`: their base class."""

import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from w2vbench.frameworks.contract import Command, Framework, Job, RunUntimed, as_flags
from w2vbench.frameworks.environments import Package
from w2vbench.frameworks.scripts import how_to_install
from w2vbench.masking import slow_hash
from w2vbench.messages import Progress
from w2vbench.repositories.code import file_hash, source_hash


class PythonTrainer(Framework):
    module: ClassVar[str]
    distribution: ClassVar[str]  # what pip must install
    other_distributions: ClassVar[Sequence[str]] = ()  # builds that serve as well
    undeclared_needs: ClassVar[Sequence[str]] = ()  # what it imports, but pip does not bring
    environment: ClassVar[Mapping[str, str]] = {}
    writes_clean_text = True
    package_source: Path | None = None  # the folder that we installed its package from

    @property
    def package(self) -> Package:
        return Package(
            [self.distribution.partition("[")[0], *self.other_distributions], self.options.interpreter
        )

    def version(self) -> str:
        version = self.package.version(shlex.join([self.distribution, *self.undeclared_needs]))
        for name in self.undeclared_needs:
            Package([name], self.options.interpreter).version(name)
        return version

    def _needs(self) -> str:
        others = [*self.undeclared_needs, "numpy"]
        if self.package.release():
            return how_to_install([f"{self.distribution}=={self.version()}", *others], [])
        return how_to_install(others, [f"{self.distribution} {self.version()}"])

    def dependencies(self) -> dict[str, str]:
        return self.package.dependencies()

    def source(self) -> str | None:
        folder = self.package.editable_folder()
        return self.built_from or (f"{type(self).name}@{folder}" if folder else None)

    def _code(self) -> list[object]:
        return self.code_beside(source_hash(self.options.adapters_folder / "trainers"))

    def code_beside(self, trainers_sha256: str) -> list[object]:
        """Return what identifies its code, given the hash of the folder of our trainers."""
        options = self.options
        folder = self.package_source or self.package.editable_folder()
        conf = options.spark_conf if type(self).name == "spark" else []  # its record hides their values
        return [
            type(self).name,
            trainers_sha256,
            file_hash(options.interpreter or Path(sys.executable)),
            self.version(),
            source_hash(folder) if folder else self.package.files_hash(),
            sorted(self.dependencies().items()),
            slow_hash(*conf) if conf else None,
        ]

    def prepare(self, job: Job, run: RunUntimed, progress: Progress) -> None:
        # A first import reads from disk and may compile byte code, which round 1 must not pay for.
        run(f"warming up {self.name}", self.python(self.module, ["--help"]), None)

    def command(self, job: Job) -> Command:
        return self.trainer(job.arguments)

    def trainer(self, arguments: Mapping[str, object]) -> Command:
        supported = {name: value for name, value in arguments.items() if name not in self.ignores}
        return self.python(self.module, as_flags(supported))

    def python(self, module: str, arguments: list[str]) -> Command:
        interpreter = str(self.options.interpreter or sys.executable)
        # Linked into the work folder, so that an interpreter without w2vbench can run them.
        links = {"trainers": self.options.adapters_folder / "trainers"}
        return Command([interpreter, "-m", f"trainers.{module}", *arguments], self.environment, links)
