"""Compare word2vec implementations on training time, peak memory and vector quality."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from w2vbench.library.bench import Bench
    from w2vbench.library.evaluating import evaluate
    from w2vbench.library.outcomes import Findings, Leaderboard, Result, Scores
    from w2vbench.messages import InputError
    from w2vbench.report.bisected import Bisected
    from w2vbench.report.profiles import Profiles
    from w2vbench.report.tuned import Tuned

__version__ = "0.1.0"
__all__ = [
    "Bench",
    "Bisected",
    "Findings",
    "InputError",
    "Leaderboard",
    "Profiles",
    "Result",
    "Scores",
    "Tuned",
    "evaluate",
]

_MODULES = {
    "Bench": "library.bench",
    "Bisected": "report.bisected",
    "evaluate": "library.evaluating",
    "InputError": "messages",
    "Profiles": "report.profiles",
    "Tuned": "report.tuned",
}


def __getattr__(name: str) -> object:
    """Each name is imported on first use, so that `import w2vbench` stays instant."""
    if name not in __all__:
        raise AttributeError(f"module 'w2vbench' has no attribute {name!r}")
    return getattr(import_module(f"w2vbench.{_MODULES.get(name, 'library.outcomes')}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
