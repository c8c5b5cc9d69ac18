"""The kernel takes the C tool's steps in builds other than this machine's own."""

import json
import os
import platform
import shutil
import subprocess
import sys

import pytest

from tests.frameworks.simd_reference import CASES, LARGEST_DIFFERENCE
from tests.user import CHECKOUT
from w2vbench.machine import has_avx2

pytestmark = pytest.mark.slow

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 CPU")
with_avx2 = pytest.mark.skipif(not has_avx2(), reason="needs AVX2")


def largest_difference(*compiler, **environment):
    if not shutil.which(compiler[0]):
        pytest.skip(f"needs {compiler[0]}")
    command = [sys.executable, "-m", "tests.frameworks.simd_reference", *compiler]
    done = subprocess.run(command, cwd=CHECKOUT, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    by_case = json.loads(done.stdout)
    assert by_case.keys() == CASES.keys()
    return max(difference for difference, _, _ in by_case.values())


@pytest.mark.parametrize(
    "compiler",
    [
        pytest.param("gcc -O3 -march=x86-64", marks=on_x86),
        pytest.param("gcc -O3 -march=haswell", marks=[on_x86, with_avx2]),
        "clang -O3 -march=native",
    ],
)
def test_another_build(compiler):
    assert largest_difference(*compiler.split()) < LARGEST_DIFFERENCE


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("gcc"), reason="needs GCC on Linux")
def test_under_the_address_and_undefined_behaviour_sanitisers():
    runtime = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    flags = "-Og", "-march=native", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"
    # Python does not free all that it has at its exit.
    difference = largest_difference("gcc", *flags, LD_PRELOAD=runtime, ASAN_OPTIONS="detect_leaks=0")
    assert difference < LARGEST_DIFFERENCE
