"""`w2vbench run`: what `pytest` does in the checkout, from any folder."""

import os
import re
import sys
from collections.abc import Generator, Sequence
from difflib import get_close_matches

import pytest

from w2vbench.files.cache import cache_root
from w2vbench.files.finding import suite_folder
from w2vbench.flags import flags_under
from w2vbench.options import SUITE_TOPICS

_SETS_VERBOSITY = re.compile("--verbose|--quiet|-[vq]+|--co|--collect-only")


def run_suite(arguments: Sequence[str]) -> int:
    suite = suite_folder()
    words = [str(suite / word) if re.match(r"benchmarks/\w+\.py", word) else word for word in arguments]
    tests = [str(suite / "benchmarks")] if words == list(arguments) else []
    # pytest, and xdist's workers, would write their rewritten tests beside the installed ones.
    sys.dont_write_bytecode = True
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    return pytest.main(
        [
            *tests,
            *("-c", str(suite / "pytest.ini"), "--rootdir", str(suite), "--confcutdir", str(suite)),
            # Loaded early, so that pytest knows our flags and does not take `--fname PATH` for a test path.
            *("-p", "w2vbench.plugin.suite"),
            *("-o", f"cache_dir={cache_root() / 'pytest'}"),
            *(
                []
                if any(map(_SETS_VERBOSITY.fullmatch, words))
                else ["-q", "-o", "console_output_style=classic"]
            ),
            *words,
        ],
        plugins=[_FlagErrors()],
    )


class _FlagErrors:
    """pytest would tell of a wrong flag as an error of `pytest.main()`, with its own usage and folders."""

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_parse(
        self, pluginmanager: pytest.PytestPluginManager
    ) -> Generator[None, object, object]:
        try:
            return (yield)
        except pytest.UsageError as error:
            if not (complaint := re.search(r"(?s)^usage: .*?: error: ([^\n]+)", str(error))):
                raise
            message = complaint[1]
            if unknown := re.match(r"unrecognized arguments:.*? (-[^\s=]+)", message):
                config = pluginmanager.get_plugin("pytestconfig")
                assert isinstance(config, pytest.Config)
                message = _unknown_flag(unknown[1], list(vars(config.option)))
            raise pytest.UsageError(f"{message}; see `w2vbench run --help`") from None


def _unknown_flag(typed: str, parsed_names: Sequence[str]) -> str:
    ours = [flag.name for flag in flags_under(*SUITE_TOPICS)]
    theirs = [name.replace("_", "-") for name in parsed_names if name.startswith("benchmark_")]
    nearest = get_close_matches(typed.lstrip("-"), ours + theirs, n=1)
    return f"unknown flag {typed}" + (f" (did you mean --{nearest[0]}?)" if nearest else "")
