"""The flags of the commands that train without pytest: tune, ab, bisect and profile."""

from argparse import SUPPRESS, ArgumentParser
from pathlib import Path

from w2vbench.flags import FAIL_ON_INCONCLUSIVE, RUN_FLAGS, Flag, add_flags, flags_of
from w2vbench.options import TIME_BUDGET_S, PairOptions, SideOptions, TuneOptions

_NOT_FOR_AB = {"frameworks", "add-framework", "rounds", "platform", "price-per-hour"}


def describe_tune(tune: ArgumentParser) -> None:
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


def describe_ab(ab: ArgumentParser) -> None:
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


def describe_bisect(bisect: ArgumentParser) -> None:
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


def describe_profile(profile: ArgumentParser) -> None:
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


def _add_training_flags(parser: ArgumentParser) -> None:
    _add_run_flags_unlisted(parser, _NOT_FOR_AB)
    parser.epilog = (
        "The flags of `w2vbench run` for the corpus, the training, the scores and single frameworks work too. "
        "One short setting settles soonest, such as --settings sg-ns --epochs 2."
    )


def _add_run_flags_unlisted(parser: ArgumentParser, but_for: set[str]) -> None:
    flags = (flag for group in RUN_FLAGS.values() for flag in group if flag.name not in but_for)
    add_flags((flag._replace(help=SUPPRESS) for flag in flags), parser.add_argument)
