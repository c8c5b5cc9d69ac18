"""Print docs/flags.md from the declarations of the commands and their flags."""

from argparse import SUPPRESS, Action, ArgumentParser, _SubParsersAction
from collections.abc import Iterator

from w2vbench.cli.parser import make_parser
from w2vbench.flags import Flag, flags_under
from w2vbench.options import SUITE_TOPICS

_START = """\
# Commands and flags

<!-- Written by scripts/flags_page.py. -->

`w2vbench run` is `pytest` in the checkout, so `-k sg-ns`, `-m gensim` and pytest-benchmark's flags work too, \
and `--verbose` prints all the evidence. With plain pytest, put `benchmarks` before a flag that takes a path. \
The other commands that train take the flags for the corpus, the training and the scores.

The exit status is 1 for a failed training or gate, 2 for unusable input, and 3 for a crash of w2vbench. \
A run follows pytest: 4 for unusable input, and 2 when it was interrupted.

## run"""


def entry(name: str, placeholder: object, help_text: str) -> str:
    return f"- `{' '.join(filter(None, [name, placeholder]))}`: {help_text.replace('%%', '%')}"


def subcommands(parser: ArgumentParser) -> Iterator[ArgumentParser]:
    for action in parser._actions:
        if isinstance(action, _SubParsersAction):
            for command in action.choices.values():
                yield from list(subcommands(command)) or [command]


def of_command(command: ArgumentParser, of_run: dict[str, Flag]) -> Iterator[str]:
    """Describe it. A flag that means what it does in a run is only named."""

    def is_shared(action: Action) -> bool:
        flag = of_run.get("".join(action.option_strings[:1]))
        return action.dest == "json" or bool(flag and flag.help == action.help)

    actions = [one for one in command._actions if one.help != SUPPRESS and one.dest != "help"]
    shared = ", ".join(f"`{one.option_strings[0]}`" for one in actions if is_shared(one))
    description = str(command.description)
    yield f"## {command.prog.removeprefix('w2vbench ')}"
    yield f"{description[0].upper()}{description[1:]}." + (f" It takes {shared}." if shared else "")
    yield "\n".join(
        entry("".join(one.option_strings[:1]), one.metavar, one.help % vars(one))
        for one in actions
        if not is_shared(one)
    )


def blocks() -> Iterator[str]:
    yield _START
    for topic in SUITE_TOPICS:
        yield f"### {topic.capitalize()}"
        yield "\n".join(entry(f"--{flag.name}", flag.placeholder, flag.help) for flag in flags_under(topic))
    of_run = {f"--{flag.name}": flag for flag in flags_under(*SUITE_TOPICS)}
    for command in list(subcommands(make_parser()))[1:]:
        yield from of_command(command, of_run)


if __name__ == "__main__":
    print("\n\n".join(filter(None, blocks())))
