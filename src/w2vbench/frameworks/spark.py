"""Spark ML's Word2Vec, through pyspark: on this machine, or on a cluster."""

import math
import os
import re
from dataclasses import replace
from typing import ClassVar

from packaging.version import Version

from w2vbench.frameworks.contract import (
    PARTLY_MEASURED,
    Command,
    Framework,
    Job,
    RunUntimed,
    as_flags,
)
from w2vbench.frameworks.java import heap_size, jvm_flags, require_java
from w2vbench.frameworks.python_trainer import PythonTrainer
from w2vbench.messages import InputError, Progress
from w2vbench.settings import Settings

_LOOPBACK = "127.0.0.1"


class Spark(PythonTrainer):
    name = "spark"
    module = "spark_trainer"
    distribution = "pyspark[ml]"  # its machine learning needs NumPy
    objectives = ("sg-hs",)
    ignores = frozenset({"sample", "ns_exponent", "batch_size"})
    phase_patterns: ClassVar = {**Framework.phase_patterns, "training": "vocabSize = "}

    def version(self) -> str:
        version = super().version()
        release = Version(version).release
        # Before 4.2, its Hadoop calls Subject.getSubject, which throws from Java 23 on.
        require_java(oldest=8 if release < (4,) else 17, newest=22 if release < (4, 2) else math.inf)
        return version

    @property
    def can_be_paused(self) -> bool:
        return (self.options.spark_master or "local").startswith("local")

    def ignored(self, settings: Settings) -> list[str]:
        """It never subsamples, which is just what `sample = 0` asks for."""
        return [name for name in super().ignored(settings) if name != "sample" or settings.sample]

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
        environment = {"SPARK_LOCAL_IP": _LOOPBACK} if self._stays_here(job) else {}
        if self.can_be_paused:  # after two minutes' pause, it would give up its own executor for lost
            own = os.environ.get("SPARK_SUBMIT_OPTS", "")
            environment["SPARK_SUBMIT_OPTS"] = f"-Dspark.network.timeout=1000000s {own}"
        else:
            details[PARTLY_MEASURED] = "of the driver alone"
        return replace(
            command,
            argv=[*command.argv, *_conf_flags(settings)],
            environment=environment,
            details=details,
        )

    def _master(self, job: Job) -> str:
        return self.options.spark_master or f"local[{job.settings.workers}]"

    def _stays_here(self, job: Job) -> bool:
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
        if self._stays_here(job):  # by default Spark listens on every interface
            settings |= {"spark.driver.host": _LOOPBACK, "spark.driver.bindAddress": _LOOPBACK}
        return settings | dict(pair.split("=", 1) for pair in self.options.spark_conf)


def _conf_flags(settings: dict[str, str]) -> list[str]:
    return [word for key, value in settings.items() for word in ("--conf", f"{key}={value}")]
