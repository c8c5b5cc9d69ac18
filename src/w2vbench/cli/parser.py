"""The commands and their flags. A command's module is imported when it runs, to keep --help instant."""

import sys
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path

from w2vbench import __version__
from w2vbench.cli.help import HelpLayout, describe_run
from w2vbench.errors import InputError
from w2vbench.flags import (
    ENCODING,
    FAIL_ON_INCONCLUSIVE,
    KEEP_CASE,
    LIMIT,
    PRICE,
    READING_FLAGS,
    RUN_FLAGS,
    SET_FLAGS,
    Flag,
    add_flags,
    flags_of,
)
from w2vbench.options import (
    TIME_BUDGET_S,
    FrameworkOptions,
    PairOptions,
    PaperOptions,
    SideOptions,
    TuneOptions,
)

_HISTORY = Flag(
    "history",
    "FOLDER",
    "the saved runs (default: %(default)s)",
    {"type": Path, "default": "persistent/history"},
)
_NOT_FOR_AB = {"frameworks", "add-framework", "rounds", "platform", "price-per-hour"}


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

    _add_tune(command("tune", "search the settings for the best score within a budget of time"))
    _add_ab(command("ab", "judge a change by paired runs, made now"))
    _add_bisect(command("bisect", "find the commit that made a trainer slower, larger or worse"))
    _add_profile(command("profile", "find the functions that take a training's time, or that got slower"))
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


def _add_run_flags_unlisted(parser: ArgumentParser, but_for: set[str]) -> None:
    flags = (flag for group in RUN_FLAGS.values() for flag in group if flag.name not in but_for)
    add_flags((flag._replace(help=SUPPRESS) for flag in flags), parser.add_argument)


def _add_tune(tune: ArgumentParser) -> None:
    tune.usage = "w2vbench tune [flags]"
    own = [
        Flag(
            "time-budget", "SECONDS", f"for the search and the test of its winner (default: {TIME_BUDGET_S})"
        ),
        *flags_of(TuneOptions),
        Flag("frameworks", "NAME", "to choose among (default: gensim)", {"nargs": "+", "action": "extend"}),
        Flag("settings", "NAME", "to start from (default: sg-ns)", {"nargs": "+", "action": "extend"}),
        Flag("rounds", "N", "new seeds for the test (default: 3)"),
        Flag("json", None, "print JSON"),
    ]
    add_flags(own, tune.add_argument)
    _add_run_flags_unlisted(tune, {flag.name for flag in own})
    tune.epilog = (
        "It varies epochs, window, negative, alpha, sample and ns_exponent, but for those that you give. The flags of "
        "`w2vbench run` for the corpus, the training and the scores work too, as in: w2vbench tune --fname clicks.csv "
        "--text-column item --group-by session --order-by time --next-item"
    )


def _add_ab(ab: ArgumentParser) -> None:
    ab.usage = "w2vbench ab BASE HEAD [flags]"
    ab.add_argument(
        "base",
        metavar="BASE",
        help="a framework, a .toml file, or FRAMEWORK@SPEC with a version, a pip requirement, a source folder or an "
        "interpreter: gensim@4.3.3, gensim@../my-checkout. A file or folder in git may end in @REF: mine.toml@main",
    )
    ab.add_argument("head", metavar="HEAD", help="the same, for the side that is judged")
    own = [
        *flags_of(PairOptions),
        *flags_of(SideOptions),
        FAIL_ON_INCONCLUSIVE,
        Flag("rounds", "N", "run at least this many pairs (default: 4)"),
        Flag(
            "markdown",
            "FILE",
            "where to write the verdicts (default: ab.md in the output folder)",
            {"type": Path},
        ),
        Flag("json", None, "print JSON"),
    ]
    add_flags(own, ab.add_argument_group("pairs and verdicts").add_argument)
    _add_training_flags(ab)


def _add_bisect(bisect: ArgumentParser) -> None:
    bisect.usage = "w2vbench bisect GOOD BAD --side SIDE [flags]"
    bisect.add_argument("good", metavar="GOOD", help="a commit, branch or tag from before the regression")
    bisect.add_argument("bad", metavar="BAD", help="a later one that has it, such as HEAD")
    own = [
        Flag(
            "side",
            "SIDE",
            "what to train, in the repository: mine.toml, or gensim@./checkout",
            {"required": True},
        ),
        Flag("metric", "NAME", "time, memory or a score (default: the one that regressed most)"),
        Flag("time-budget", "SECONDS", f"the longest that one step may take (default: {TIME_BUDGET_S})"),
        *(flag for flag in flags_of(PairOptions) if flag.name != "time-budget"),
        FAIL_ON_INCONCLUSIVE._replace(help="exit with 1 if the time runs out before the answer is clear"),
        Flag("rounds", "N", "run at least this many rounds in each step (default: 4)"),
        Flag("json", None, "print JSON"),
    ]
    add_flags(own, bisect.add_argument)
    _add_training_flags(bisect)


def _add_training_flags(parser: ArgumentParser) -> None:
    _add_run_flags_unlisted(parser, _NOT_FOR_AB)
    parser.epilog = (
        "The flags of `w2vbench run` for the corpus, the training, the scores and single frameworks work too. "
        "One short setting settles soonest, such as --settings sg-ns --epochs 2."
    )


def _add_profile(profile: ArgumentParser) -> None:
    profile.usage = "w2vbench profile SIDE [HEAD] [flags]"
    profile.add_argument(
        "side", metavar="SIDE", help="a framework, a .toml file or FRAMEWORK@SPEC, as for ab"
    )
    profile.add_argument("head", nargs="?", metavar="HEAD", help="a second side, to compare with the first")
    own = [
        Flag("profiler", "NAME", "py-spy, jfr or perf (default: the one that suits the side)"),
        *flags_of(SideOptions),
        Flag("json", None, "print JSON"),
    ]
    add_flags(own, profile.add_argument)
    _add_run_flags_unlisted(profile, _NOT_FOR_AB)
    profile.epilog = (
        "It trains once, with sg-ns or the first of --settings. The flags of `w2vbench run` for the corpus, the "
        "training and single frameworks work too, as in: w2vbench profile gensim@4.3.3 gensim --same-dependencies"
    )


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
