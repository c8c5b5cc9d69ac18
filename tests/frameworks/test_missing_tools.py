"""A machine without Java, Maven, a network or a GPU."""

import os
import re
import shutil
import subprocess
import sys
import venv

import pytest

from tests.user import ANY_QUALITY, CHECKOUT, QUICK
from w2vbench.frameworks.contract import AdapterOptions
from w2vbench.frameworks.jvm import Spark, java_tool
from w2vbench.frameworks.registry import why_unavailable
from w2vbench.machine import gpu_names

pytestmark = pytest.mark.slow

without_gpu = pytest.mark.skipif(bool(gpu_names()), reason="needs a machine without a GPU")


@pytest.fixture
def only_tools(tmp_path, monkeypatch):
    def keep(*paths):
        (tmp_path / "bin").mkdir()
        for path in paths:
            (tmp_path / "bin" / path.rpartition("/")[2]).symlink_to(path)
        monkeypatch.setenv("PATH", str(tmp_path / "bin"))
        monkeypatch.delenv("JAVA_HOME", raising=False)
        monkeypatch.setenv("W2VBENCH_CACHE", str(tmp_path / "cache"))

    return keep


def test_without_java_its_frameworks_are_skipped_unless_named(user, only_tools):
    only_tools()
    outcome = user.run(*QUICK, "-m", "gensim or dl4j")
    assert outcome.status == 0
    assert re.search("dl4j .*no Java.*JDK", outcome.out)
    assert list(user.records()) == ["gensim"]
    named = user.run(*QUICK, "--frameworks", "gensim", "dl4j")
    assert (named.status, "no Java" in named.err) == (pytest.ExitCode.USAGE_ERROR, True)


def test_without_a_compiler_simd_is_skipped(user, only_tools):
    only_tools()
    outcome = user.run(*QUICK, *ANY_QUALITY, *user.actor("random"), "-m", "random or simd")
    assert (outcome.status, list(user.records())) == (0, ["random"])
    assert re.search("simd .*no C compiler.*install GCC", outcome.out)


@pytest.mark.parametrize(
    ("spark", "java", "starts"),
    [
        ("3.5.7", 11, True),
        ("3.5.7", 23, False),
        ("4.1.1", 11, False),
        ("4.1.1", 25, False),
        ("4.2.0", 25, True),
    ],
)
def test_spark_is_refused_a_java_that_it_does_not_start_on(tmp_path, monkeypatch, spark, java, starts):
    venv.create(tmp_path, symlinks=True)
    (packages,) = tmp_path.glob("lib/*/site-packages")
    (packages / f"pyspark-{spark}.dist-info").write_text(f"Name: pyspark\nVersion: {spark}\n")
    (tmp_path / "bin/java").touch(mode=0o755)
    (tmp_path / "bin/java").write_text(f"#!/bin/sh\necho 'openjdk version \"{java}.0.1\"' >&2\n")
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    problem = why_unavailable(Spark(AdapterOptions(interpreter=tmp_path / "bin/python")))
    assert problem is None if starts else f"Java {java}" in problem


def test_without_maven_doctor_says_how_to_get_it(user, require, only_tools):
    require("dl4j")
    only_tools(java_tool("java"))
    assert "`apt-get install maven" in user.call("doctor").out


def test_a_build_without_a_repository_is_explained_and_leaves_nothing(user, require, monkeypatch):
    require("dl4j")
    if not shutil.which("mvn"):
        pytest.skip("needs Maven")
    (user.folder / ".m2").mkdir()
    (user.folder / ".m2/settings.xml").write_text("<settings><offline>true</offline></settings>")
    monkeypatch.setenv("MAVEN_OPTS", f"-Duser.home={user.folder}")
    monkeypatch.setenv("W2VBENCH_CACHE", str(user.folder / "cache"))
    outcome = user.run(*QUICK, "--frameworks", "dl4j")
    assert outcome.status == pytest.ExitCode.USAGE_ERROR
    assert "needs to reach a Maven repository" in outcome.err
    assert not [path for path in (user.folder / "cache/dl4j").iterdir() if path.is_dir()]


def test_a_heap_that_is_too_small_is_a_crash_not_a_hang(user, require):
    require("dl4j")
    outcome = user.run(
        "--frameworks", "dl4j", "--settings", "sg-hs", "--jvm-heap", "24m", "--train-timeout", "120"
    )
    assert user.records()["dl4j"]["status"] == "crashed"
    assert "OutOfMemoryError" in outcome.out


@without_gpu
def test_without_a_gpu_its_row_is_skipped(user):
    outcome = user.run("-m", "gpu")
    assert outcome.status == pytest.ExitCode.USAGE_ERROR
    assert re.search("tensorflow-gpu .*no NVIDIA GPU", outcome.err)


def test_the_gpu_trainer_never_falls_back_to_the_cpu(require, tmp_path):
    require("tensorflow")
    (tmp_path / "trainers").symlink_to(CHECKOUT / "src/w2vbench/frameworks/trainers")
    flags = ["--corpus", "none", "--output", "none", "--workers", "1", "--device", "gpu"]
    trainer = subprocess.run(
        [sys.executable, "-m", "trainers.tensorflow_trainer", *flags],
        cwd=tmp_path,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": "-1"},
        capture_output=True,
        text=True,
    )
    assert trainer.returncode == 1
    assert "finds no GPU" in trainer.stderr
