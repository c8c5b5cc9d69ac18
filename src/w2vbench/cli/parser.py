"""The commands and their flags. A command's module is imported when it runs, to keep --help instant."""

import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from w2vbench import __version__
from w2vbench.errors import InputError
from w2vbench.flags import ANALOGY_LIMIT, RUN_FLAGS, add_flags


def main(argv: Sequence[str] | None = None) -> int:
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
        prog="w2vbench", description="Compare word2vec implementations on time, memory and vector quality."
    )
    parser.add_argument("--version", action="version", version=f"w2vbench {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    run = command("run", "train, measure and rank the frameworks")
    run.usage = "w2vbench run [flags]"
    run.epilog = "The flags of pytest and pytest-benchmark work too, such as -k, -m and --benchmark-json."
    for title in RUN_FLAGS:
        add_flags(title, run.add_argument_group(title).add_argument)

    doctor = command("doctor", "say which frameworks are ready, and how to mend the others")
    doctor.add_argument("--originalc-binary", type=Path, metavar="PATH", help="your own build of word2vec.c")

    corpus = command("corpus", "prepare a corpus by hand").add_subparsers(required=True, metavar="ACTION")
    prepare = corpus.add_parser("prepare", help="write the text as frameworks get it, with nothing held out")
    prepare.add_argument("file", type=Path, metavar="FILE")
    prepare.add_argument("--output", type=Path, required=True, metavar="OUT")

    evaluate = command("evaluate", "score a vector file")
    evaluate.add_argument(
        "vectors", type=Path, metavar="VECTORS", help="word2vec text or binary, or GloVe text"
    )
    for flag, form in ("--word-pairs", "two words and a rating"), ("--analogies", "four words"):
        evaluate.add_argument(
            flag,
            type=Path,
            nargs="+",
            action="extend",
            default=[],
            metavar="PATH",
            help=f"more sets: {form} a line",
        )
    evaluate.add_argument(
        "--analogy-limit",
        type=int,
        default=ANALOGY_LIMIT,
        metavar="N",
        help="answer analogies among the file's first N words (default: %(default)s)",
    )
    evaluate.add_argument("--json", action="store_true", help="print JSON")
    return parser
