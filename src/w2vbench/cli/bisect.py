"""`w2vbench bisect`: the commit that brought a regression."""

import json
import signal
from argparse import Namespace
from dataclasses import replace

from w2vbench.cli.next_commands import flags_for_profile
from w2vbench.library.bench import Bench
from w2vbench.options import RunOptions, given_flags
from w2vbench.report.bisected import Answer
from w2vbench.report.console import plain_console, status_on_stderr
from w2vbench.settings import Settings


def main(arguments: Namespace) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    status = status_on_stderr()
    flags = given_flags(arguments, RunOptions, Settings)
    bench = Bench(progress=status, **flags)
    try:
        result = bench.bisect(arguments.good, arguments.bad, arguments.side, metric=arguments.metric)
    except KeyboardInterrupt:
        status.say("the same command will go on from the steps that are done")
        raise
    if result.profile_words:
        result = replace(result, profile_words=[*result.profile_words, *flags_for_profile(flags)])
    if arguments.json:
        status.say(f"\n{result!r}")
        print(json.dumps(result.as_json(), indent=2))
    else:
        plain_console().print(f"\n{result!r}")
    return int(result.answer is Answer.UNDECIDED and arguments.fail_on_inconclusive)
