"""The commands and their flags. What they do is imported only when one runs, to keep --help instant."""

import sys
import traceback
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Sequence
from io import TextIOWrapper
from pathlib import Path

from w2vbench import __version__
from w2vbench.cli.help import HelpLayout, describe_run
from w2vbench.flags import Flag, add_flags, flag_of, flags_under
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
_NOT_FOR_SIDES = ("frameworks", "add-framework", "rounds", "platform", "price-per-hour")
_FLAGS_OF_A_RUN = "The flags of `w2vbench run` for the corpus and the training work too"
_ABOUT_PAIRS = (
    "The flags of `w2vbench run` for the corpus, the training, the scores and single frameworks work too. "
    "One short setting settles soonest, such as --settings sg-ns --epochs 2."
)


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, TextIOWrapper):  # users' words may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    try:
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

    _add_report(
        command("report", "write a report from saved runs", "Each benchmark shows its latest result in them.")
    )
    _add_tune(command("tune", "search the settings for the best score within a budget of time"))
    _add_forecast(command("forecast", "say what training on the whole corpus will take, from short trials"))
    _add_export(
        command("export", "train on all the data, and write the vectors and a script that repeats them")
    )
    _add_ab(command("ab", "judge a change by paired runs, made now", _ABOUT_PAIRS))
    _add_bisect(
        command("bisect", "find the commit that made a trainer slower, larger or worse", _ABOUT_PAIRS)
    )
    _add_profile(command("profile", "find the functions that take a training's time, or that got slower"))
    _add_compare(command("compare", "judge one saved run against another"))
    _add_baseline(command("baseline", "list the saved runs, and choose the one to compare with"))

    machine = command("machine", "measure this machine with a fixed recipe, for the table of machines")
    machine.add_argument("--output", type=Path, required=True, metavar="FILE.json", help="a new file")
    label = flag_of("platform", "what to call this machine, such as c7a.xlarge")._replace(
        keywords={"required": True}
    )
    own = map(flag_of, ["price_per_hour", "frameworks", "add_framework", "output_dir"])
    add_flags([label, *own], machine.add_argument)

    check = command("check", "test that a framework learns, and that each setting has an effect")
    check.add_argument(
        "framework", metavar="NAME_OR_FILE", help="a framework, FRAMEWORK@SPEC, or a .toml file"
    )

    doctor = command("doctor", "say which frameworks are ready, and how to fix the others")
    add_flags([flag_of("originalc_binary")], doctor.add_argument)

    corpus = command("corpus", "prepare a corpus by hand").add_subparsers(required=True, metavar="ACTION")
    summary = "write the text as frameworks get it, with no passage held out"
    prepare = corpus.add_parser("prepare", help=summary, description=summary, formatter_class=HelpLayout)
    prepare.add_argument("file", type=Path, metavar="PATH", help="a file or a folder")
    prepare.add_argument("--output", type=Path, required=True, metavar="OUT", help="the file to write")
    add_flags(flags_under(Topic.LOG, Topic.READING), prepare.add_argument)

    evaluate = command("evaluate", "score a vector file")
    evaluate.add_argument(
        "vectors", type=Path, metavar="VECTORS", help="word2vec text or binary, or GloVe or DL4J text"
    )
    evaluate.usage = "w2vbench evaluate VECTORS [flags]"
    of_sets = [*flags_under(Topic.SCORES), flag_of("encoding"), flag_of("keep_case")]
    add_flags(of_sets, evaluate.add_argument_group(Topic.SCORES).add_argument)
    add_flags([_JSON], evaluate.add_argument)
    return parser


def _add_compare(compare: ArgumentParser) -> None:
    compare.add_argument("base", metavar="BASE", help="a saved run: its file, or its number in the history")
    compare.add_argument("head", metavar="HEAD", help="the run that is judged")
    add_flags(
        [*map(flag_of, ["limit", "fail_on_inconclusive", "allow_inconclusive"]), _HISTORY, _JSON],
        compare.add_argument,
    )


def _add_baseline(baseline: ArgumentParser) -> None:
    baseline.add_argument(
        "action",
        nargs="?",
        choices=["pin", "accept", "unpin"],
        help="pin: compare with this run from now on; unpin: undo that; accept: let a failed or cut-off run count",
    )
    baseline.add_argument("run", nargs="?", metavar="RUN", help="its number (default: the latest)")
    add_flags([_HISTORY], baseline.add_argument)


def _add_report(report: ArgumentParser) -> None:
    report.add_argument(
        "runs",
        nargs="*",
        type=Path,
        metavar="FILE",
        help="saved runs or their numbers, machine files, folders, or reports of the 2017 tool (default: persistent)",
    )
    report.add_argument(
        "--output", type=Path, required=True, metavar="OUT", help="ends in .html, .md, .csv, .tex or .json"
    )
    price = flag_of("price_per_hour", "for the runs that were saved without one")
    add_flags([price, flag_of("limit")], report.add_argument)
    add_flags(flags_under(Topic.PAPER), report.add_argument_group(Topic.PAPER).add_argument)


def _add_tune(tune: ArgumentParser) -> None:
    tune.usage = "w2vbench tune [flags]"
    own = [
        flag_of("time_budget", f"for the search and the test of its winner (default: {TIME_BUDGET_S})"),
        *flags_under(Topic.TUNING),
        flag_of("frameworks", "to choose among (default: gensim)"),
        flag_of("settings", "to start from (default: sg-ns)"),
        flag_of("rounds", "new seeds for the test (default: 3)"),
        _JSON,
    ]
    _add_own_and_run_flags(tune, own)
    tune.epilog = (
        "It varies epochs, window, negative, alpha, sample and ns_exponent, but for those that you give. The flags of "
        "`w2vbench run` for the corpus, the training and the scores work too, as in: w2vbench tune --fname clicks.csv "
        "--text-column item --group-by session --order-by time --next-item"
    )


def _add_forecast(forecast: ArgumentParser) -> None:
    forecast.usage = "w2vbench forecast [flags]"
    own = [
        *map(flag_of, ["fname", "frameworks", "settings", "tokens"]),
        flag_of(
            "workers", "the numbers of workers to forecast, up to this machine's cores (default: all of them)"
        ),
        flag_of("max_memory", "that a training may need at its peak (default: this machine's)"),
        *map(flag_of, ["price_per_hour", "whole_runs"]),
        flag_of("rounds", "of each trial; more narrow the intervals a little (default: 1)"),
        _JSON,
    ]
    _add_own_and_run_flags(forecast, own)
    forecast.epilog = (
        f"{_FLAGS_OF_A_RUN}, as in: w2vbench forecast --fname sample.txt --tokens 2e9 --settings classic"
    )


def _add_export(export: ArgumentParser) -> None:
    export.usage = "w2vbench export FRAMEWORK --output DIR [flags]"
    export.add_argument("framework", metavar="FRAMEWORK", help="a framework, a .toml file or FRAMEWORK@SPEC")
    export.add_argument("--output", type=Path, required=True, metavar="DIR", help="a new or an empty folder")
    _add_run_flags_unlisted(export, ["frameworks", "rounds", "min-quality"])
    export.epilog = (
        f"{_FLAGS_OF_A_RUN}. run, tune and forecast each end with the command that exports their choice."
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
    budget = flag_of("time_budget")
    own = [
        flag_of("limit"),
        budget._replace(help=f"{budget.help} (default: {TIME_BUDGET_S})"),
        *map(flag_of, ["whole_runs", "same_dependencies", "fail_on_inconclusive", "allow_inconclusive"]),
        flag_of("rounds", "run at least this many pairs (default: 4)"),
        flag_of("resume", "keep the finished pairs of the same command, if it was cut off"),
        Flag(
            "markdown",
            "FILE",
            "where to write the verdicts (default: ab.md in the output folder)",
            {"type": Path},
        ),
        _JSON,
    ]
    add_flags(own, ab.add_argument_group("pairs and verdicts").add_argument)
    _add_run_flags_unlisted(ab, _NOT_FOR_SIDES)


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
        flag_of("time_budget", f"the longest that one step may take (default: {TIME_BUDGET_S})"),
        *map(flag_of, ["limit", "whole_runs"]),
        flag_of("fail_on_inconclusive", "exit with 1 if the time runs out before the answer is clear"),
        flag_of("rounds", "run at least this many rounds in each step (default: 4)"),
        _JSON,
    ]
    add_flags(own, bisect.add_argument)
    _add_run_flags_unlisted(bisect, _NOT_FOR_SIDES)


def _add_profile(profile: ArgumentParser) -> None:
    profile.usage = "w2vbench profile SIDE [HEAD] [flags]"
    profile.add_argument(
        "side", metavar="SIDE", help="a framework, a .toml file or FRAMEWORK@SPEC, as for ab"
    )
    profile.add_argument("head", nargs="?", metavar="HEAD", help="a second side, to compare with the first")
    profiler = Flag("profiler", "NAME", "py-spy, jfr or perf (default: the one that suits the side)")
    add_flags([profiler, flag_of("same_dependencies"), _JSON], profile.add_argument)
    _add_run_flags_unlisted(profile, _NOT_FOR_SIDES)
    profile.epilog = (
        "It trains once, with sg-ns or the first of --settings. The flags of `w2vbench run` for the corpus, the "
        "training and single frameworks work too, as in: w2vbench profile gensim@4.3.3 gensim --same-dependencies"
    )


def _add_own_and_run_flags(command: ArgumentParser, own: list[Flag]) -> None:
    """Add the flags that its help lists, and the other flags of a run unlisted."""
    add_flags(own, command.add_argument)
    _add_run_flags_unlisted(command, [flag.name for flag in own])


def _add_run_flags_unlisted(parser: ArgumentParser, but_for: Sequence[str]) -> None:
    flags = (flag for flag in flags_under(*RUN_TOPICS) if flag.name not in but_for)
    add_flags((flag._replace(help=SUPPRESS) for flag in flags), parser.add_argument)
