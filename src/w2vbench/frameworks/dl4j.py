"""Deeplearning4j, through the small Java program in `dl4j_trainer`, which Maven builds on first use."""

import hashlib
import platform
import shutil
import sys
from functools import cached_property, partial
from pathlib import Path

from w2vbench.files.cache import cache_root, cached_folder
from w2vbench.frameworks.contract import Command, Framework, Job, RunUntimed, UnavailableError, as_flags
from w2vbench.frameworks.java import heap_size, java_tool, jvm_flags, require_java
from w2vbench.machine import has_avx2
from w2vbench.messages import InputError, Progress

_VERSION = "1.0.0-M2.1"
_OLDEST_JAVA = 11
_BATCH_SIZE = 32_768  # chosen by measurement: see docs/frameworks.md


class Dl4j(Framework):
    name = "dl4j"
    ignores = frozenset({"ns_exponent"})
    fixed_ns_exponent = 0.75
    about_its_command = "Given w, DL4J draws each window from 1 to 2w − 1. So its --window 3 is window 5."

    def version(self) -> str:
        require_java(_OLDEST_JAVA)
        if not (cache_root() / self._build_key).is_dir() and not (shutil.which("mvn") and java_tool("javac")):
            raise UnavailableError(
                "its trainer must be built once, with Maven and a JDK",
                "install them, for example with `apt-get install maven default-jdk-headless`",
            )
        return _VERSION

    def prepare(self, job: Job, run: RunUntimed, progress: Progress) -> None:
        cached_folder(self._build_key, partial(self._build, run), progress)
        run("warming up dl4j", self._java(job, "256m", []), None)

    def command(self, job: Job) -> Command:
        window = job.settings.window
        batch_size = job.settings.batch_size or _BATCH_SIZE
        # It queues 1,024 lines for each worker, and holds every pair of the lines at hand.
        base_mib = 192 + 48 * job.settings.workers + 8 * window
        heap = self.options.jvm_heap or heap_size(job, base_mib, model_copies=0)
        details = {"heap": heap, "batch_size": str(batch_size)}
        # Given w, DL4J draws the window from 1…2w−1. So it gets the w that comes to the 1…window of the others.
        if window % 2 == 0:
            details["window"] = f"{window + 1} (it has only odd ones)"
        arguments = job.arguments | {"window": window // 2 + 1, "batch_size": batch_size}
        arguments.pop("ns_exponent", None)
        command = self._java(job, heap, as_flags(arguments))
        return Command(command.argv, links=command.links, details=details)

    def _java(self, job: Job, heap: str, arguments: list[str]) -> Command:
        argv = [
            require_java(_OLDEST_JAVA),
            f"-Xmx{heap}",
            *jvm_flags(job.settings.workers),
            # The model lives outside the heap, where JavaCPP would limit it by the heap's size.
            "-Dorg.bytedeco.javacpp.maxbytes=0",
            "-Dorg.bytedeco.javacpp.maxphysicalbytes=0",
            f"-Dorg.bytedeco.javacpp.cachedir={cache_root() / 'dl4j/natives'}",
            "-cp",
            "trainer/classes:trainer/dependency/*" + (":trainer/avx2/*" if has_avx2() else ""),
            "Train",
            *arguments,
        ]
        return Command(argv, links={"trainer": cache_root() / self._build_key / "target"})

    def _build(self, run: RunUntimed, folder: Path) -> None:
        shutil.copytree(self._sources, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        argv = [
            "mvn",
            "--batch-mode",
            "--quiet",
            *self._properties,
            "compile",
            "dependency:copy-dependencies",
        ]
        try:
            run("building the DL4J trainer with Maven (once; it fetches about 250 MB)", Command(argv), folder)
        except InputError as error:
            raise InputError(
                f"{error}\nThe build needs to reach a Maven repository. Check the network and Maven's settings, "
                "or leave DL4J out with -m 'not dl4j'"
            ) from error
        # Set aside, because DL4J loads it wherever it finds it, and the build may move to another CPU.
        (folder / "target/avx2").mkdir()
        for jar in folder.glob("target/dependency/*-avx2.jar"):
            jar.rename(folder / "target/avx2" / jar.name)

    @property
    def _sources(self) -> Path:
        return self.options.adapters_folder / "dl4j_trainer"

    @property
    def _properties(self) -> list[str]:
        """Which native libraries to fetch: this platform's alone."""
        system = "macosx" if sys.platform == "darwin" else sys.platform
        target = f"{system}-{platform.machine().replace('aarch64', 'arm64')}"
        natives = f"{target}-avx2" if target.endswith("x86_64") else target
        return [f"-Ddl4j.version={_VERSION}", f"-Djavacpp.platform={target}", f"-Dnd4j.natives={natives}"]

    @cached_property
    def _build_key(self) -> str:
        digest = hashlib.sha256(" ".join(self._properties).encode())
        for source in [self._sources / "pom.xml", *sorted(self._sources.rglob("*.java"))]:
            digest.update(source.read_bytes())
        return f"dl4j/build-{digest.hexdigest()[:16]}"
