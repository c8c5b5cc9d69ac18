"""What the frameworks on the JVM share: finding Java, and sizing its heap."""

import functools
import math
import os
import re
import shutil
import subprocess

from w2vbench.frameworks.contract import Job, UnavailableError

_INSTALL = "install a JDK, for example with `apt-get install default-jdk-headless`"
_BYTES_PER_COUNTED_WORD = 500


def java_tool(name: str) -> str | None:
    """As Spark and Maven look for it: in JAVA_HOME if that is set, and else on the PATH."""
    home = os.environ.get("JAVA_HOME")
    return shutil.which(name, path=f"{home}/bin" if home else None)


def require_java(oldest: int, newest: float = math.inf) -> str:
    java = java_tool("java")
    if not java or not (release := _release_of(java)):
        where = "in JAVA_HOME" if os.environ.get("JAVA_HOME") else "on the PATH"
        raise UnavailableError(f"there is no Java {where}", _INSTALL)
    if release < oldest:
        raise UnavailableError(f"Java {release} is older than the {oldest} that it needs", _INSTALL)
    if release > newest:
        raise UnavailableError(
            f"this version of it does not start on Java {release}",
            f"upgrade it, or set JAVA_HOME to a JDK from {oldest} to {newest}, such as 17",
        )
    return java


@functools.cache
def _release_of(java: str) -> int | None:
    answer = subprocess.run([java, "-version"], capture_output=True, text=True, check=False)
    match = re.search(r'version "(?:1\.)?(\d+)', answer.stderr)
    return int(match[1]) if match else None


def heap_size(job: Job, base_mib: int, model_copies: int) -> str:
    """Enough for the word counts and the model's copies.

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
