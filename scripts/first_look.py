"""The first race of `make bench`: the two fastest frameworks, on the commonest setting."""

import signal
import sys

from rich.console import Console

from w2vbench import Bench, InputError
from w2vbench.frameworks.registry import why_unavailable
from w2vbench.report.console import plain_console, say

FRAMEWORKS = ("simd", "gensim")


def main(console: Console) -> None:
    say(console, "\nThe first of two races: skip-gram with negative sampling", "bold")
    bench = Bench(progress=console)
    ready = [one.name for one in bench.plan.frameworks if one.name in FRAMEWORKS and not why_unavailable(one)]
    say(console, f"\n{bench.run(ready, 'sg-ns', rounds=2)!r}")
    say(console, "\nThe second race has every framework, under the one objective that Spark has.\n", "bold")


if __name__ == "__main__":
    try:
        main(plain_console())
    except InputError as error:
        sys.exit(f"The first race is left out: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
