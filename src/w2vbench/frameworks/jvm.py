"""The frameworks on the JVM, Spark and Deeplearning4j, and how Java is found and its heap sized."""

import functools
import hashlib
import math
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from types import MappingProxyType

from packaging.version import Version

from w2vbench.files.cache import cache_root, cached_folder
from w2vbench.frameworks.contract import (
    PARTLY_MEASURED,
    Command,
    Framework,
    Job,
    RunUntimed,
    UnavailableError,
    as_flags,
)
from w2vbench.frameworks.python_trainer import PythonTrainer
from w2vbench.frameworks.scripts import write_shell_script
from w2vbench.machine import has_avx2
from w2vbench.masking import MASK
from w2vbench.messages import InputError, Progress
from w2vbench.settings import Settings

_LOOPBACK = "127.0.0.1"
_WARM_UP_TOKENS = 1_000_000

_DL4J_VERSION = "1.0.0-M2.1"
_DL4J_OLDEST_JAVA = 11
_MAVEN_GOALS = ("compile", "dependency:copy-dependencies")
_DL4J_BATCH_SIZE = 32_768  # chosen by measurement: see docs/frameworks.md

_INSTALL_JAVA = "install a JDK, for example with `apt-get install default-jdk-headless`"
_BYTES_PER_COUNTED_WORD = 500


class Spark(PythonTrainer):
    """Spark ML's Word2Vec, through pyspark: on this machine, or on a cluster."""

    name = "spark"
    warm_up_tokens = _WARM_UP_TOKENS
    module = "spark_trainer"
    distribution = "pyspark[ml]"  # its machine learning needs NumPy
    objectives = ("sg-hs",)
    ignores = frozenset({"sample", "ns_exponent", "batch_size"})
    phase_patterns = MappingProxyType({**Framework.phase_patterns, "training": "vocabSize = "})

    def version(self) -> str:
        version = super().version()
        release = Version(version).release
        # Before 4.2, its Hadoop calls Subject.getSubject, which throws from Java 23 on.
        require_java(oldest=8 if release < (4,) else 17, newest=22 if release < (4, 2) else math.inf)
        return version

    def runtime(self) -> str | None:
        return _java_in_use()

    @property
    def can_be_paused(self) -> bool:
        return self._own_settings.get("spark.master", self.options.spark_master or "local").startswith(
            "local"
        )

    def ignored(self, settings: Settings) -> list[str]:
        """Return the unsupported settings. Spark never subsamples, which is just what `sample = 0` asks for."""
        return [name for name in super().ignored(settings) if name != "sample" or settings.sample]

    def build_key(self, job: Job) -> Hashable:
        return super().build_key(job), self.options.spark_stage and job.corpus  # a cluster needs its own copy

    def prepare(self, job: Job, run: RunUntimed, progress: Progress) -> None:
        super().prepare(job, run, progress)
        if staged := self._staged(job):
            settings = self._settings(job) | {"spark.master": "local[1]"}
            flags = [*as_flags({"corpus": job.corpus, "to": staged}), *_conf_flags(settings)]
            run("staging the corpus for Spark", self.python("spark_stage", flags), None)

    def command(self, job: Job) -> Command:
        if job.vocabulary_size * job.settings.size >= 2**31:
            raise InputError("Spark needs words × size under 2³¹; lower --size, or raise --min_count")
        partitions = self.options.spark_partitions or job.settings.workers
        settings = self._settings(job)
        arguments = job.arguments | {"partitions": partitions}
        if staged := self._staged(job):
            arguments["corpus"] = staged
        command = self.trainer(arguments)
        details = {"partitions": str(partitions), "heap": settings["spark.driver.memory"]}
        environment = {"SPARK_LOCAL_IP": _LOOPBACK} if self._is_on_loopback(job) else {}
        if self.can_be_paused:  # after two minutes' pause, it would give up its own executor for lost
            own = os.environ.get("SPARK_SUBMIT_OPTS", "")
            environment["SPARK_SUBMIT_OPTS"] = f"-Dspark.network.timeout=1000000s {own}"
        else:
            details[PARTLY_MEASURED] = "of the driver alone"
            details["cluster"] = _cluster_id(settings)
        argv = [*command.argv, *_conf_flags(settings)]
        return replace(command, argv=argv, environment=environment, details=details)

    def _command_to_share(self, job: Job) -> Command:
        """Mask all that the user gave: settings, the cluster's address and the staging folder."""
        command = self.command(job)
        masks = {self._staged(job): MASK}
        master = {"spark.master": self.options.spark_master} if self.options.spark_master else {}
        for key, value in (master | self._own_settings).items():
            masks[f"{key}={value}"] = f"{key}={MASK}"
        environment = {**command.environment}
        environment.pop("SPARK_SUBMIT_OPTS", None)  # it has the user's, and a script is never paused
        return replace(
            command, argv=[masks.get(word, word) for word in command.argv], environment=environment
        )

    def _master(self, job: Job) -> str:
        master = self.options.spark_master or f"local[{job.settings.workers}]"
        return self._own_settings.get("spark.master", master)

    @property
    def _own_settings(self) -> dict[str, str]:
        return dict(pair.split("=", 1) for pair in self.options.spark_conf)

    def _is_on_loopback(self, job: Job) -> bool:
        return bool(re.match(r"local|spark://(localhost|127\.0\.0\.1):", self._master(job)))

    def _staged(self, job: Job) -> str | None:
        folder = self.options.spark_stage
        return folder and f"{folder.rstrip('/')}/w2vbench-{job.corpus_sha256[:16]}.txt"

    def _settings(self, job: Job) -> dict[str, str]:
        workers = job.settings.workers
        # Each running task has its own two matrices, and sends them back, beside the driver's and the broadcast.
        heap = self.options.jvm_heap or heap_size(job, base_mib=768, model_copies=12 + 6 * workers)
        java = [
            *jvm_flags(workers),
            "-Djava.io.tmpdir=.",
            "-Dlog4j2.configurationFile=trainers/spark-log4j2.properties",
        ]
        settings = {
            "spark.master": self._master(job),
            "spark.cores.max": str(workers),
            "spark.driver.memory": heap,
            "spark.executor.memory": heap,
            "spark.driver.maxResultSize": "0",
            "spark.driver.defaultJavaOptions": " ".join(java),
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
        }
        if self._is_on_loopback(job):  # by default Spark listens on every interface
            settings |= {"spark.driver.host": _LOOPBACK, "spark.driver.bindAddress": _LOOPBACK}
        return settings | self._own_settings


def _cluster_id(settings: dict[str, str]) -> str:
    """Return a hash that tells clusters apart without naming their hosts. A password is no part of it."""
    master = re.sub(r"//[^/]*@", "//", settings["spark.master"])
    digest = hashlib.sha256(master.encode())
    if master == "yarn":  # which names no cluster; Hadoop's settings do
        digest.update(
            ascii(sorted(pair for pair in settings.items() if ".resourcemanager." in pair[0])).encode()
        )
        for folder in filter(None, map(os.environ.get, ("HADOOP_CONF_DIR", "YARN_CONF_DIR"))):
            with suppress(OSError):
                digest.update(Path(folder, "yarn-site.xml").read_bytes())
    return digest.hexdigest()[:12]


def _conf_flags(settings: dict[str, str]) -> list[str]:
    return [word for key, value in settings.items() for word in ("--conf", f"{key}={value}")]


class Dl4j(Framework):
    """Deeplearning4j, through the small Java program in `dl4j_trainer`, which Maven builds on first use."""

    name = "dl4j"
    warm_up_tokens = _WARM_UP_TOKENS
    garbage_mib_per_epoch = 50
    ignores = frozenset({"ns_exponent"})
    fixed_ns_exponent = 0.75
    about_its_command = "Given w, DL4J draws each window from 1 to 2w − 1. So its --window 3 is window 5."

    def version(self) -> str:
        require_java(_DL4J_OLDEST_JAVA)
        if not (cache_root() / self._build_key).is_dir() and not (shutil.which("mvn") and java_tool("javac")):
            raise UnavailableError(
                "its trainer must be built once, with Maven and a JDK",
                "install them, for example with `apt-get install maven default-jdk-headless`",
            )
        return _DL4J_VERSION

    def runtime(self) -> str | None:
        return _java_in_use()

    def prepare(self, job: Job, run: RunUntimed, progress: Progress) -> None:
        cached_folder(self._build_key, partial(self._build, run), progress)
        run("warming up dl4j", self._java(job, "256m", []), None)

    def command(self, job: Job) -> Command:
        window = job.settings.window
        batch_size = job.settings.batch_size or _DL4J_BATCH_SIZE
        # It queues 1,024 lines for each worker, and holds every pair of the lines at hand.
        base_mib = 192 + 48 * job.settings.workers + 8 * window
        heap = self.options.jvm_heap or heap_size(job, base_mib, model_copies=0)
        details = {"heap": heap, "batch_size": str(batch_size)}
        # Given w, DL4J draws the window from 1…2w−1. So it gets the w that comes to the 1…window of the others.
        if window % 2 == 0:
            details["window"] = f"{window + 1} (it has only odd ones)"
        arguments = job.arguments | {"window": window // 2 + 1, "batch_size": batch_size}
        arguments.pop("ns_exponent", None)
        return replace(self._java(job, heap, as_flags(arguments)), details=details)

    def write_script(self, job: Job, folder: Path) -> None:
        shutil.copytree(self._sources, folder / "trainer", copy_function=shutil.copyfile)
        build = ["mvn", "--quiet", "--file", "trainer", *self._properties, *_MAVEN_GOALS]
        words = [word for word in self.command(job).portable_argv if "cachedir" not in word]
        words[words.index("-cp") + 1] = "trainer/target/classes:trainer/target/dependency/*"
        write_shell_script(folder, job.corpus_sha256, "a JDK and Maven", build, words)

    def _java(self, job: Job, heap: str, arguments: list[str]) -> Command:
        argv = [
            require_java(_DL4J_OLDEST_JAVA),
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
        argv = ["mvn", "--batch-mode", "--quiet", *self._properties, *_MAVEN_GOALS]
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
        """Maven's properties, which fetch the native libraries of this platform alone."""
        system = "macosx" if sys.platform == "darwin" else sys.platform
        target = f"{system}-{platform.machine().replace('aarch64', 'arm64')}"
        natives = f"{target}-avx2" if target.endswith("x86_64") else target
        return [
            f"-Ddl4j.version={_DL4J_VERSION}",
            f"-Djavacpp.platform={target}",
            f"-Dnd4j.natives={natives}",
        ]

    @cached_property
    def _build_key(self) -> str:
        digest = hashlib.sha256(" ".join(self._properties).encode())
        for source in [self._sources / "pom.xml", *sorted(self._sources.rglob("*.java"))]:
            digest.update(source.read_bytes())
        return f"dl4j/build-{digest.hexdigest()[:16]}"


def java_tool(name: str) -> str | None:
    """Find a JDK's program as Spark and Maven do: in JAVA_HOME if that is set, and else on the PATH."""
    home = os.environ.get("JAVA_HOME")
    return shutil.which(name, path=f"{home}/bin" if home else None)


def require_java(oldest: int, newest: float = math.inf) -> str:
    java = java_tool("java")
    if not java or not (version := _java_version(java)):
        where = "in JAVA_HOME" if os.environ.get("JAVA_HOME") else "on the PATH"
        raise UnavailableError(f"there is no Java {where}", _INSTALL_JAVA)
    if (release := int(re.split(r"\D", version.removeprefix("1."))[0])) < oldest:
        raise UnavailableError(f"Java {release} is older than the {oldest} that it needs", _INSTALL_JAVA)
    if release > newest:
        raise UnavailableError(
            f"this version of it does not start on Java {release}",
            f"upgrade it, or set JAVA_HOME to a JDK from {oldest} to {newest}, such as 17",
        )
    return java


def _java_in_use() -> str:
    return f"Java {_java_version(require_java(oldest=0))}"


@functools.cache
def _java_version(java: str) -> str | None:
    answer = subprocess.run([java, "-version"], capture_output=True, text=True, check=False)
    match = re.search(r'version "(\d[^"]*)', answer.stderr)
    return match[1] if match else None


def heap_size(job: Job, base_mib: int, model_copies: int) -> str:
    """Return a heap size that is enough for the word counts and the model's copies.

    The JVM's own default is a quarter of the machine, and since it grows into what it is given, the memory
    figure would describe the machine.
    """
    needed = job.distinct_words * _BYTES_PER_COUNTED_WORD + model_copies * job.matrix_bytes
    return f"{base_mib + 64 * math.ceil(needed / 2**20 / 64)}m"


def jvm_flags(workers: int) -> list[str]:
    return [
        f"-XX:ActiveProcessorCount={workers}",  # caps the collector's and the compiler's threads too
        "-XX:+UseParallelGC",  # the collector for throughput
        "-XX:+ExitOnOutOfMemoryError",
        "-XX:-UsePerfData",  # or a killed JVM leaves a file in /tmp
        "-Dfile.encoding=UTF-8",
    ]
