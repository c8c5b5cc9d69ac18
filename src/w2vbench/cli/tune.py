"""`w2vbench tune`: the best settings within a budget."""

import json
import signal
from argparse import Namespace

from w2vbench.library.bench import Bench
from w2vbench.options import RunOptions, TuneOptions, given_flags
from w2vbench.report.console import plain_console, status_on_stderr
from w2vbench.settings import Settings


def main(arguments: Namespace) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    status = status_on_stderr()
    bench = Bench(progress=status, **given_flags(arguments, RunOptions, Settings))
    try:
        tuned = bench.tune(**given_flags(arguments, TuneOptions))
    except KeyboardInterrupt:
        status.say("the same command will go on from the trials that are done")
        raise
    if arguments.json:
        status.say(f"\n{tuned!r}")
        print(json.dumps(tuned.as_json(), indent=2))
    else:
        plain_console().print(f"\n{tuned!r}")
    return 0
