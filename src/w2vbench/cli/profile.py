"""`w2vbench profile`: the functions in which a training spends its time."""

import json
import signal
from argparse import Namespace

from w2vbench.library.bench import Bench
from w2vbench.options import RunOptions, given_flags
from w2vbench.report.console import plain_console, status_on_stderr
from w2vbench.settings import Settings


def main(arguments: Namespace) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    status = status_on_stderr()
    bench = Bench(progress=status, **given_flags(arguments, RunOptions, Settings))
    profiles = bench.profile(arguments.side, arguments.head, profiler=arguments.profiler)
    profiles.print_to(status.console if arguments.json else plain_console())
    if arguments.json:
        print(json.dumps(profiles.as_json(), indent=2))
    return 0 if profiles.ok else 1
