"""`simd`, our own CPU trainer. Its kernel is compiled before the timing, for this CPU and each shape of the work."""

import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Hashable
from pathlib import Path

from w2vbench import __version__
from w2vbench.files.cache import cache_root, cached_folder
from w2vbench.frameworks.contract import (
    OUR_OWN,
    Command,
    Framework,
    Job,
    RunUntimed,
    UnavailableError,
    as_flags,
)
from w2vbench.frameworks.environments import Package
from w2vbench.frameworks.scripts import with_environment, write_shell_script
from w2vbench.messages import Progress
from w2vbench.repositories.code import hash_of, sha256_of
from w2vbench.settings import Settings

_SOURCE = "simd_kernel.c"
_LIBRARY = "kernel.so"
_MODULES = ("__init__", "numbering", "protocol", "saving", "simd_model", "simd_trainer", "vocabulary")
_FILES = (_SOURCE, *(f"{module}.py" for module in _MODULES))
_FOR_THIS_CPU = "-march=native"
_PROBE = "#include <string.h>\n"
_INSTALL = "install GCC or Clang, for example with `apt-get install gcc libc6-dev`, or name one in CC"


class Simd(Framework):
    name = "simd"
    ignores = frozenset({"batch_size"})
    is_our_kernel = True
    writes_clean_text = True

    def version(self) -> str:
        if not (self._trainers / _SOURCE).is_file():
            raise UnavailableError("that checkout of w2vbench has no simd", "name a later one")
        _predefined_macros(_compiler())
        return __version__

    def runtime(self) -> str:
        macros = _predefined_macros(_compiler())
        if "__clang__" in macros:
            compiler = f"Clang {macros['__clang_major__']}.{macros['__clang_minor__']}"
        else:
            compiler = f"GCC {macros['__GNUC__']}.{macros['__GNUC_MINOR__']}"
        vectors = {"__AVX512F__": "AVX-512", "__AVX2__": "AVX2", "__ARM_NEON": "NEON", "__SSE2__": "SSE2"}
        widest = next((vectors[macro] for macro in vectors if macro in macros), "plain C")
        return f"{compiler} with {widest}"

    def dependencies(self) -> dict[str, str]:
        return {"numpy": Package(["numpy"]).version("numpy")}

    def build_key(self, job: Job) -> Hashable:
        return super().build_key(job), self._cache_key(job.settings)

    def prepare(self, job: Job, run: RunUntimed, progress: Progress) -> None:
        command = Command([*_compiler(), *_compiler_flags(job.settings), str(self._trainers / _SOURCE)])
        build = functools.partial(run, "compiling the simd kernel", command)
        cached_folder(self._cache_key(job.settings), build, progress)
        # A first import reads from disk and may compile byte code, which round 1 must not pay for.
        run("warming up simd", self._trainer(job, ["--help"]), None)

    def command(self, job: Job) -> Command:
        arguments = job.arguments | {"kernel": f"./{_LIBRARY}"}
        arguments.pop("batch_size", None)
        return self._trainer(job, as_flags(arguments))

    def write_script(self, job: Job, folder: Path) -> None:
        (folder / "trainers").mkdir()
        for name in _FILES:
            shutil.copyfile(self._trainers / name, folder / "trainers" / name)
        build = Command([*_compiler(), *_compiler_flags(job.settings), f"trainers/{_SOURCE}"]).portable_argv
        command = self.command(job)
        train = with_environment(command.environment, command.portable_argv)
        needs = f"`pip install numpy` and a C compiler; these very bytes came from {self.runtime()}"
        write_shell_script(folder, job.corpus_sha256, needs, build, train)

    def _trainer(self, job: Job, arguments: list[str]) -> Command:
        return Command(
            [sys.executable, "-m", "trainers.simd_trainer", *arguments],
            environment={"OPENBLAS_NUM_THREADS": "1"},  # numpy's idle threads would spin beside the workers
            links={
                "trainers": self._trainers,
                _LIBRARY: cache_root() / self._cache_key(job.settings) / _LIBRARY,
            },
            details={"trainer": OUR_OWN},
        )

    def _code(self) -> list[object]:
        sources = [sha256_of(self._trainers / name) for name in _FILES]
        return [sources, self.runtime(), self.dependencies()]

    def _cache_key(self, settings: Settings) -> str:
        """Name a build. The macros tell compilers and CPUs apart, so machines may share a cache."""
        compiler = _compiler()
        parts = [
            sha256_of(self._trainers / _SOURCE),
            compiler,
            _predefined_macros(compiler),
            _compiler_flags(settings),
        ]
        return f"simd/{hash_of(parts)[:16]}"

    @property
    def _trainers(self) -> Path:
        return self.options.adapters_folder / "trainers"


def _compiler_flags(settings: Settings) -> list[str]:
    shape = [f"-DSIZE={settings.size}", f"-DNEGATIVE={settings.negative}", f"-DSKIP_GRAM={settings.sg}"]
    return ["-O3", _FOR_THIS_CPU, "-g", "-fPIC", "-shared", *shape, "-o", _LIBRARY]


def _compiler() -> tuple[str, ...]:
    name, *flags = os.environ.get("CC", "").split() or ["cc"]
    if not (program := shutil.which(name)):
        raise UnavailableError(f"there is no C compiler named {name}", _INSTALL)
    return str(Path(program).absolute()), *flags


@functools.cache
def _predefined_macros(compiler: tuple[str, ...]) -> dict[str, str]:
    """Ask the compiler what it knows of itself and of this CPU. That fails without the C library's headers."""
    command = [*compiler, _FOR_THIS_CPU, "-dM", "-E", "-x", "c", "-"]
    try:
        answer = subprocess.run(command, input=_PROBE, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise UnavailableError(
            f"{Path(compiler[0]).name} does not start ({error.strerror})", _INSTALL
        ) from error
    definitions = sorted(line.removeprefix("#define ").partition(" ") for line in answer.stdout.splitlines())
    macros = {name: value for name, _, value in definitions}
    if answer.returncode or "__GNUC__" not in macros:
        reason = next(iter(answer.stderr.strip().splitlines()), "it is neither GCC nor Clang")
        raise UnavailableError(f"{Path(compiler[0]).name} cannot compile for this CPU ({reason})", _INSTALL)
    return macros
