"""Compare word2vec implementations on training time, peak memory and vector quality."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from w2vbench.bench import Bench as Bench
    from w2vbench.commands.ab import Findings as Findings
    from w2vbench.commands.benchmark.result import RunResult as RunResult
    from w2vbench.commands.bisect import Bisected as Bisected
    from w2vbench.commands.diff import diff as diff
    from w2vbench.commands.diff.result import Difference as Difference
    from w2vbench.commands.evaluate import Scores as Scores
    from w2vbench.commands.evaluate import evaluate as evaluate
    from w2vbench.commands.export.nightly import ChangeError as ChangeError
    from w2vbench.commands.export.result import Exported as Exported
    from w2vbench.commands.forecast import Forecasts as Forecasts
    from w2vbench.commands.leaderboard import Leaderboard as Leaderboard
    from w2vbench.commands.profile import Profiles as Profiles
    from w2vbench.commands.train import Result as Result
    from w2vbench.commands.tune.result import Tuned as Tuned
    from w2vbench.messages import InputError as InputError

__version__ = "0.3.0"

_MODULES = {
    "Bench": "bench",
    "Bisected": "commands.bisect",
    "ChangeError": "commands.export.nightly",
    "Difference": "commands.diff.result",
    "Exported": "commands.export.result",
    "Findings": "commands.ab",
    "Forecasts": "commands.forecast",
    "InputError": "messages",
    "Leaderboard": "commands.leaderboard",
    "Profiles": "commands.profile",
    "Result": "commands.train",
    "RunResult": "commands.benchmark.result",
    "Scores": "commands.evaluate",
    "Tuned": "commands.tune.result",
    "diff": "commands.diff",
    "evaluate": "commands.evaluate",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    """Import each name on first use, so that `import w2vbench` stays instant."""
    if name not in _MODULES:
        raise AttributeError(f"module 'w2vbench' has no attribute {name!r}")
    return getattr(import_module(f"w2vbench.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
