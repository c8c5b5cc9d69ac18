"""`w2vbench run`: what `pytest` does in the checkout, from any folder."""

import os
import re
import sys
from collections.abc import Sequence

from w2vbench.files.cache import cache_root
from w2vbench.files.suite_folder import suite_folder


def run_suite(arguments: Sequence[str]) -> int:
    import pytest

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
            *("-p", "w2vbench.plugin.hooks"),
            *("-o", f"cache_dir={cache_root() / 'pytest'}"),
            *words,
        ]
    )
