"""The commands and their flags. A command's module is imported when it runs, to keep --help instant."""

import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path

from w2vbench import __version__
from w2vbench.cli.help import HelpLayout, describe_run
from w2vbench.cli.training_flags import describe_ab, describe_bisect, describe_profile, describe_tune
from w2vbench.flags import (
    ENCODING,
    FAIL_ON_INCONCLUSIVE,
    KEEP_CASE,
    LIMIT,
    PRICE,
    READING_FLAGS,
    SET_FLAGS,
    Flag,
    add_flags,
    flags_of,
)
from w2vbench.messages import InputError
from w2vbench.options import FrameworkOptions, PaperOptions

_HISTORY = Flag(
    "history",
    "FOLDER",
    "the saved runs (default: %(default)s)",
    {"type": Path, "default": "persistent/history"},
)


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, TextIOWrapper):  # users' words may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        if words[:1] == ["run"] and not {"-h", "--help"} & set(words):
            from w2vbench.cli.run import run_suite

            return run_suite(words[1:])
        arguments = _parser().parse_args(words)
        return int(import_module(f"w2vbench.cli.{arguments.command}").main(arguments))
    except InputError as error:
        print(f"w2vbench: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="w2vbench",
        description="Compare word2vec implementations on time, memory and vector quality.",
        epilog="Start with `w2vbench run --rounds 1`. The manual is the project's docs folder.",
    )
    parser.add_argument("--version", action="version", version=f"w2vbench {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, epilog: str | None = None) -> ArgumentParser:
        return commands.add_parser(
            name, help=summary, description=summary, epilog=epilog, formatter_class=HelpLayout
        )

    summary = "train, measure and rank the frameworks"
    describe_run(commands.add_parser("run", help=summary, add_help=False, formatter_class=HelpLayout))

    report = command(
        "report", "write a report from saved runs", "Each benchmark shows its latest result in them."
    )
    report.add_argument(
        "runs",
        nargs="*",
        type=Path,
        metavar="FILE",
        help="saved runs or their numbers, folders, or reports of the 2017 tool (default: persistent)",
    )
    report.add_argument(
        "--output", type=Path, required=True, metavar="OUT", help="ends in .html, .md, .csv, .tex or .json"
    )
    add_flags([PRICE._replace(help="for the runs that were saved without one"), LIMIT], report.add_argument)
    add_flags(flags_of(PaperOptions), report.add_argument_group("LaTeX tables").add_argument)

    describe_tune(command("tune", "search the settings for the best score within a budget of time"))
    describe_ab(command("ab", "judge a change by paired runs, made now"))
    describe_bisect(command("bisect", "find the commit that made a trainer slower, larger or worse"))
    describe_profile(command("profile", "find the functions that take a training's time, or that got slower"))
    _add_compare(command("compare", "judge one saved run against another"))
    _add_baseline(command("baseline", "list the saved runs, and choose the one to compare with"))

    check = command("check", "test that a framework learns, and that each setting has an effect")
    check.add_argument(
        "framework", metavar="NAME_OR_FILE", help="a framework, FRAMEWORK@SPEC, or a .toml file"
    )

    doctor = command("doctor", "say which frameworks are ready, and how to mend the others")
    add_flags(
        [flag for flag in flags_of(FrameworkOptions) if flag.name == "originalc-binary"], doctor.add_argument
    )

    corpus = command("corpus", "prepare a corpus by hand").add_subparsers(required=True, metavar="ACTION")
    summary = "write the text as frameworks get it, with no passage held out"
    prepare = corpus.add_parser("prepare", help=summary, description=summary, formatter_class=HelpLayout)
    prepare.add_argument("file", type=Path, metavar="PATH", help="a file or a folder")
    prepare.add_argument("--output", type=Path, required=True, metavar="OUT", help="the file to write")
    add_flags(READING_FLAGS, prepare.add_argument)

    evaluate = command("evaluate", "score a vector file")
    evaluate.add_argument(
        "vectors", type=Path, metavar="VECTORS", help="word2vec text or binary, or GloVe or DL4J text"
    )
    evaluate.usage = "w2vbench evaluate VECTORS [flags]"
    add_flags([*SET_FLAGS, ENCODING, KEEP_CASE], evaluate.add_argument_group("more scores").add_argument)
    evaluate.add_argument("--json", action="store_true", help="print JSON")
    return parser


def _add_compare(compare: ArgumentParser) -> None:
    compare.add_argument("base", metavar="BASE", help="a saved run: its file, or its number in the history")
    compare.add_argument("head", metavar="HEAD", help="the run that is judged")
    add_flags([LIMIT, FAIL_ON_INCONCLUSIVE, _HISTORY], compare.add_argument)
    compare.add_argument("--json", action="store_true", help="print JSON")


def _add_baseline(baseline: ArgumentParser) -> None:
    baseline.add_argument(
        "action",
        nargs="?",
        choices=["pin", "accept", "unpin"],
        help="pin: compare with this run from now on; unpin: undo that; accept: let a failed or cut-off run count",
    )
    baseline.add_argument("run", nargs="?", metavar="RUN", help="its number (default: the latest)")
    add_flags([_HISTORY], baseline.add_argument)
