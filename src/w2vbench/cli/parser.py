"""The commands and their flags. What they do is imported only when one runs, to keep --help instant."""

import sys
import traceback
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Sequence
from io import TextIOWrapper
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple

from w2vbench import __version__
from w2vbench.cli.help import HelpLayout, describe_run
from w2vbench.flags import Flag, add_flags, flag_of, flags_under, require_filled_in
from w2vbench.messages import InputError
from w2vbench.options import RUN_TOPICS, TIME_BUDGET_S, Topic

CRASH_STATUS = 3  # as pytest's
_JSON = Flag("json", None, "print JSON")
_HISTORY = Flag(
    "history",
    "FOLDER",
    "the saved runs (default: %(default)s)",
    {"type": Path, "default": "persistent/history"},
)
_NOT_FOR_SIDES = ("frameworks", "alternatives", "add-framework", "rounds", "platform", "price-per-hour")
_WORK_TOO = (
    "The flags of `w2vbench run` for the corpus, the training, the scores and single frameworks work too"
)
_ABOUT_PAIRS = f"{_WORK_TOO}. One short setting settles soonest, such as --settings sg-ns --epochs 2."
_SIDE = "a framework, a .toml file or FRAMEWORK@SPEC"
_BUDGET = f"(default: {TIME_BUDGET_S})"


class _Command(NamedTuple):
    summary: str
    flags: Sequence[Flag]
    epilog: str | None = None
    excluded_run_flags: Sequence[str] | None = (
        None  # if given, it takes all other flags of a run without listing them
    )


def _argument(name: str, placeholder: str, help_text: str, **keywords: Any) -> Flag:
    return Flag(name, placeholder, help_text, keywords, is_positional=True)


def _required(name: str, placeholder: str, help_text: str, kind: type = Path) -> Flag:
    return Flag(name, placeholder, help_text, {"type": kind, "required": True})


def _flags(*names: str, **with_own_help: str) -> list[Flag]:
    return [*map(flag_of, names), *starmap(flag_of, with_own_help.items())]


_QUESTIONS = [
    flag_of("fname", "a text or a log to take questions from, as a run would"),
    flag_of("edges", "a graph to take questions from, as a run would"),
    *flags_under(Topic.SCORES),
    flag_of("words"),
    *(
        flag._replace(help=SUPPRESS)
        for flag in (
            *flags_under(Topic.READING, Topic.LOG, Topic.GRAPH),
            *_flags("corpus", "corpus_sha256", "holdout"),
        )
        if flag.name != "edges"
    ),
]
_ABOUT_QUESTIONS = (
    "The flags of `w2vbench run` for reading a corpus, a log or a graph work too, such as --next-item."
)

_COMMANDS = {
    "report": _Command(
        "write a report from saved runs",
        [
            _argument(
                "runs",
                "FILE",
                "saved runs, their numbers or folders (default: persistent)",
                nargs="*",
                type=Path,
            ),
            _required("output", "OUT", "ends in .html, .md, .csv, .tex or .json"),
            *_flags("limit", price_per_hour="for the runs that were saved without one"),
            *flags_under(Topic.PAPER),
        ],
        "It also reads machine files and reports of the 2017 tool. --table, --show and --rename are for LaTeX.",
    ),
    "tune": _Command(
        "search the settings for the best score within a budget of time",
        [
            *_flags(time_budget=f"for the search and the test of its winner {_BUDGET}"),
            *flags_under(Topic.TUNING),
            *_flags(
                frameworks="to choose among (default: simd, or gensim without a C compiler)",
                settings="to start from (default: sg-ns)",
            ),
            flag_of("rounds", "new seeds for the test (default: 3)"),
            flag_of("alternatives"),
            _JSON,
        ],
        "It varies epochs, window, negative, alpha, sample and ns_exponent, but for those that you give. "
        f"{_WORK_TOO}, as in: w2vbench tune --fname clicks.csv --text-column item --group-by session "
        "--order-by time --next-item",
        excluded_run_flags=(),
    ),
    "forecast": _Command(
        "say what training on the whole corpus will take, from short trials",
        [
            *_flags("fname", "frameworks", "settings", "tokens", "price_per_hour", "whole_runs"),
            flag_of("workers", "the numbers to forecast, up to this machine's cores (default: all of them)"),
            flag_of("max_memory", "that a training may need at its peak (default: this machine's)"),
            flag_of("rounds", "of each trial; more narrow the intervals a little (default: 1)"),
            _JSON,
        ],
        f"{_WORK_TOO}, as in: w2vbench forecast --fname sample.txt --tokens 2e9 --settings classic",
        excluded_run_flags=("alternatives",),
    ),
    "export": _Command(
        "train on all the data, and write the vectors, their neighbours and a script that repeats them",
        [
            _argument("framework", "FRAMEWORK", f"{_SIDE}; or an alternative, such as cooccurrence"),
            _required("output", "DIR", "a new or an empty folder"),
            *flags_under(Topic.EXPORT),
            flag_of("top_k"),
            flag_of("limit", "the largest change that passes --previous, such as tokens_trained=50%%"),
            flag_of("min_quality", "heldout=0 ships vectors that are not shown to have learned"),
        ],
        f"{_WORK_TOO}. run, tune and forecast each end with the command that exports their choice.",
        excluded_run_flags=("frameworks", "alternatives", "rounds", "corpus-sha256"),
    ),
    "ab": _Command(
        "judge a change by paired runs, made now",
        [
            _argument("base", "BASE", f"{_SIDE}, such as gensim@4.3.3, gensim@../checkout or mine.toml@main"),
            _argument("head", "HEAD", "the same, for the side that is judged"),
            *_flags("limit", "whole_runs", "same_dependencies", "fail_on_inconclusive", "allow_inconclusive"),
            flag_of("time_budget", f"add pairs until the verdicts are clear or the time is up {_BUDGET}"),
            flag_of("rounds", "run at least this many pairs (default: 4)"),
            flag_of("resume", "keep the finished pairs of the same command, if it was cut off"),
            Flag(
                "markdown", "FILE", "for the verdicts (default: ab.md in the output folder)", {"type": Path}
            ),
            _JSON,
        ],
        _ABOUT_PAIRS,
        _NOT_FOR_SIDES,
    ),
    "bisect": _Command(
        "find the commit that made a trainer slower, larger or worse",
        [
            _argument("good", "GOOD", "a commit, branch or tag from before the regression"),
            _argument("bad", "BAD", "a later one that has it, such as HEAD"),
            _required(
                "side", "SIDE", "what to train, in the repository: mine.toml, or gensim@./checkout", str
            ),
            Flag("metric", "NAME", "time, memory or a score (default: the one that regressed most)"),
            *_flags("limit", "whole_runs", time_budget=f"the longest that one step may take {_BUDGET}"),
            flag_of("fail_on_inconclusive", "exit with 1 if the time runs out before the answer is clear"),
            flag_of("rounds", "run at least this many rounds in each step (default: 4)"),
            _JSON,
        ],
        _ABOUT_PAIRS,
        _NOT_FOR_SIDES,
    ),
    "profile": _Command(
        "find the functions that take a training's time, or that got slower",
        [
            _argument("side", "SIDE", _SIDE),
            _argument("head", "[HEAD]", "a second side, to compare with the first", nargs="?"),
            Flag("profiler", "NAME", "py-spy, jfr or perf (default: the one that suits the side)"),
            flag_of("same_dependencies"),
            _JSON,
        ],
        f"It trains once, with sg-ns or the first of --settings. {_WORK_TOO}.",
        _NOT_FOR_SIDES,
    ),
    "compare": _Command(
        "judge one saved run against another",
        [
            _argument("base", "BASE", "a saved run: its file, or its number in the history"),
            _argument("head", "HEAD", "the run that is judged"),
            *_flags("limit", "fail_on_inconclusive", "allow_inconclusive"),
            _HISTORY,
            _JSON,
        ],
    ),
    "baseline": _Command(
        "list the saved runs, and choose the one to compare with",
        [
            _argument(
                "action", "ACTION", "pin, unpin or accept", nargs="?", choices=["pin", "accept", "unpin"]
            ),
            _argument("run", "RUN", "its number (default: the latest)", nargs="?"),
            _HISTORY,
        ],
        "pin compares with this run from now on, and unpin undoes that. accept lets a failed or cut-off run count.",
    ),
    "machine": _Command(
        "measure this machine with a fixed recipe, for the table of machines",
        [
            _required("platform", "LABEL", "what to call this machine, such as c7a.xlarge", str),
            _required("output", "FILE.json", "a new file"),
            *_flags("price_per_hour", "frameworks", "add_framework", "output_dir"),
        ],
    ),
    "check": _Command(
        "test that a framework learns, and that each setting has an effect",
        [_argument("framework", "SIDE", _SIDE)],
    ),
    "doctor": _Command(
        "say which frameworks are ready, and how to fix the others", _flags("originalc_binary")
    ),
    "corpus": _Command(
        "write the text as frameworks get it, with no passage held out",
        [
            _argument("file", "PATH", "a file or a folder", type=Path),
            _required("output", "OUT", "the file to write"),
            *flags_under(Topic.LOG, Topic.READING),
        ],
    ),
    "evaluate": _Command(
        "score a vector file or an export",
        [
            _argument(
                "vectors",
                "VECTORS",
                "an export, word2vec text or binary, GloVe or DL4J text, a table, .npy, or Spark's saved model",
                type=Path,
            ),
            *_QUESTIONS,
            _JSON,
        ],
        _ABOUT_QUESTIONS,
    ),
    "diff": _Command(
        "judge new vectors against old ones, by their scores, words and neighbours",
        [
            _argument("old", "OLD", "an export's folder, or a file that `evaluate` reads", type=Path),
            _argument("new", "NEW", "the same, for the model that is judged", type=Path),
            *_QUESTIONS,
            *_flags("old_words", "new_words"),
            flag_of(
                "limit",
                "the largest loss that passes (default: score=0.03 hit_rate=0.01 vocabulary_kept=10%%)",
            ),
            flag_of("fail_on_inconclusive"),
            Flag("markdown", "FILE", "also write a job summary", {"type": Path}),
            Flag("html", "FILE", "also write a page with charts", {"type": Path}),
            _JSON,
        ],
        _ABOUT_QUESTIONS,
    ),
}


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, TextIOWrapper):  # users' words may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        require_filled_in(words)
        if words[:1] == ["run"] and not {"-h", "--help"} & set(words):
            from w2vbench.cli.run import run_suite

            return run_suite(words[1:])
        arguments = make_parser().parse_args(words)
        from w2vbench.cli import commands

        return int(getattr(commands, arguments.command)(arguments))
    except InputError as error:
        print(f"w2vbench: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except Exception:  # Python's own status would be 1, which means a regression
        traceback.print_exc()
        print(
            "w2vbench: this is a fault of w2vbench itself, and says nothing of your trainer", file=sys.stderr
        )
        return CRASH_STATUS


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="w2vbench",
        description="Compare word2vec implementations on time, memory and vector quality.",
        epilog="Start with `w2vbench run --frameworks simd gensim --settings sg-ns`. "
        "The manual is the project's docs folder.",
    )
    parser.add_argument("--version", action="version", version=f"w2vbench {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    summary = "train, measure and rank the frameworks"
    describe_run(commands.add_parser("run", help=summary, add_help=False, formatter_class=HelpLayout))
    for name, (summary, flags, epilog, excluded_run_flags) in _COMMANDS.items():
        parent = commands
        word = name
        if name == "corpus":
            parent = commands.add_parser(name, help="prepare a corpus by hand").add_subparsers(
                required=True, metavar="ACTION"
            )
            word = "prepare"
        command = parent.add_parser(
            word, help=summary, description=summary, epilog=epilog, formatter_class=HelpLayout
        )
        add_flags(flags, command.add_argument)
        needed = (
            one.placeholder if one.is_positional else f"--{one.name} {one.placeholder}"
            for one in flags
            if one.is_positional or one.keywords.get("required")
        )
        # The usual line would list dozens of flags.
        if excluded_run_flags is not None or name in ("evaluate", "diff"):
            command.usage = " ".join(["%(prog)s", *map(str, needed), "[flags]"])
        if excluded_run_flags is not None:
            others = (
                one
                for one in flags_under(*RUN_TOPICS)
                if one.name not in {*excluded_run_flags, *(own.name for own in flags)}
            )
            add_flags((one._replace(help=SUPPRESS) for one in others), command.add_argument)
    return parser
