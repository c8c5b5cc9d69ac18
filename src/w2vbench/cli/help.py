"""How --help is laid out, and what `w2vbench run --help` shows first."""

import textwrap
from argparse import SUPPRESS, Action, ArgumentParser, HelpFormatter

from w2vbench.flags import Flag, add_flags, flag_of, flags_under
from w2vbench.options import SUITE_TOPICS

_MOST_USED = (
    "frameworks",
    "alternatives",
    "settings",
    "fname",
    "tokenize",
    "epochs",
    "size",
    "rounds",
    "time_budget",
    "add_framework",
    "output_dir",
)

_EXAMPLES = """\
examples:
  # a first look, on the Wikipedia sample
  w2vbench run --frameworks simd gensim --settings sg-ns
  # which method and framework suit your baskets
  w2vbench run --fname orders.csv --text-column item --group-by order \\
      --baskets --next-item --settings sg-ns
  # your own text, with two sizes of vector
  w2vbench run --fname book.txt.gz --tokenize --epochs 5 --size 100 300
  # two frameworks, until the verdicts are settled or five minutes are up
  w2vbench run --frameworks gensim originalc --time-budget 300
  # your own trainer against gensim
  w2vbench run --add-framework mine.toml --frameworks mine gensim
"""

_NOTES = """\
Training flags override the settings named with --settings, or classic if you name none. \
Several values, as in --size 100 300, train every combination.

The flags of pytest and pytest-benchmark work too. -k sg-ns selects by name, -m scaling varies the workers and the \
corpus's size, and --benchmark-compare[=RUN] compares with an earlier run.
"""


class HelpLayout(HelpFormatter):
    """One line a flag, with one spelling. Flags are never split at a hyphen, so that they can be copied."""

    def __init__(self, prog: str) -> None:
        super().__init__(prog, max_help_position=32)

    def _format_action_invocation(self, action: Action) -> str:
        """Write `--size N...` in place of `--size N [N ...]`, so that the help fits beside it."""
        if not (action.option_strings and action.metavar):
            return super()._format_action_invocation(action)
        values = {"+": f"{action.metavar}...", 2: "TRAIN TEST"}.get(action.nargs or 1, action.metavar)
        return f"{action.option_strings[0]} {values}"

    def _split_lines(self, text: str, width: int) -> list[str]:
        return textwrap.wrap(text, width, break_on_hyphens=False)

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        """Wrap each line as a paragraph, but leave an indented one, which is an example."""
        lines: list[str] = []
        for line in text.splitlines():
            is_prose = line and not line.startswith(" ")
            lines += self._split_lines(line, width - len(indent)) if is_prose else [line]
        return textwrap.indent("\n".join(lines), indent)


def describe_run(run: ArgumentParser) -> None:
    """Fill in the help of `run`, which is all that its parser does. pytest reads the flags of a run."""
    run.usage = "w2vbench run [flags]"
    run.description = f"Train, measure and rank the frameworks, and say which one to use.\n\n{_EXAMPLES}"
    run.epilog = _NOTES
    run.add_argument("-h", "--help", action="help", help=SUPPRESS)
    verbose = Flag("verbose", None, "print every training, score, verdict and note")
    add_flags(
        most_used := [*map(flag_of, _MOST_USED), verbose], run.add_argument_group("most used").add_argument
    )
    for topic in SUITE_TOPICS:
        others = (flag for flag in flags_under(topic) if flag not in most_used)
        add_flags(others, run.add_argument_group(topic).add_argument)
