"""A race of the two frameworks that install in seconds, which the first `make bench` shows before it gets the rest."""

import signal
import sys
from tempfile import TemporaryDirectory

from rich.console import Console

from w2vbench import Bench, InputError
from w2vbench.report.console import plain_console, say
from w2vbench.report.overview import Board
from w2vbench.report.progress import rough_duration
from w2vbench.report.terminal import print_in_brief

# In docs/results.md, the five usual frameworks under three settings take this many times as long as these two.
WHOLE_RUN_RATIO = 10


def main(console: Console, scratch: str) -> None:
    say(console, "\nA first look: gensim and the C tool, on skip-gram with negative sampling", "bold")
    bench = Bench(progress=console, output_dir=scratch)
    results = bench.race(["gensim", "originalc"], "sg-ns", rounds=1).results.values()
    print_in_brief(console, Board([result.record for result in results]))
    whole_s = WHOLE_RUN_RATIO * sum(result.time_s or 0 for result in results)
    say(console, f"Next come the other frameworks, and {rough_duration(whole_s)} of training.\n", "bold")


if __name__ == "__main__":
    try:
        with TemporaryDirectory() as scratch:
            main(plain_console(), scratch)
    except InputError as error:
        sys.exit(f"The first look is left out: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
