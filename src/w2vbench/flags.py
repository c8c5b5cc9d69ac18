"""The options, spelled as flags for pytest and the command line alike. Values stay text: the options check them."""

from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple, get_origin

from w2vbench.options import KEYWORDS, Options, Split, Topic, given, names_under
from w2vbench.settings import Settings


class Flag(NamedTuple):
    name: str
    placeholder: str | None  # None for a switch
    help: str
    keywords: Mapping[str, Any] = {}  # for argparse
    is_positional: bool = False


def flag_of(name: str, help_text: str | None = None) -> Flag:
    """Make the flag of an option or a setting, with its own help or with another."""
    field = Settings.model_fields.get(name) or Options.model_fields[name]
    flag = Flag(name.replace("_", "-"), field.title, help_text or str(field.description).replace("%", "%%"))
    if name in Settings.model_fields:
        return flag._replace(name=name, keywords={"nargs": "+"})  # a sweep
    if name == "add_framework":  # one at a time, so that a test path may follow
        return flag._replace(keywords={"action": "append"})
    if field.annotation == list[Split]:
        return flag._replace(keywords={"nargs": 2, "action": "append"})
    if get_origin(field.annotation) is list:
        return flag._replace(keywords={"nargs": "+", "action": "extend"})
    # A run has no budget unless it is given one, and each other command says what its own is for.
    if field.default and not help_text and name != "time_budget":
        return flag._replace(help=f"{flag.help} (default: {field.default})")
    return flag


def flags_under(*topics: Topic) -> list[Flag]:
    return list(map(flag_of, names_under(*topics)))


def add_flags(flags: Iterable[Flag], add_argument: Callable[..., object]) -> None:
    for name, placeholder, help_text, keywords, is_positional in flags:
        spellings = [name, name.replace("_", "-"), *(["file"] if name == "fname" else [])]
        shown = {"metavar": placeholder} if placeholder else {"action": "store_true"}
        names = [name] if is_positional else [f"--{one}" for one in dict.fromkeys(spellings)]
        add_argument(*names, help=help_text, **shown, **keywords)


def to_flags(values: Mapping[str, Any]) -> list[str]:
    """Spell options and settings as the words of a command."""
    words = []
    for name, value in values.items():
        flag = f"--{name if name in Settings.model_fields else name.replace('_', '-')}"
        if value is True:
            words.append(flag)
        elif isinstance(value, list):
            for group in value if isinstance(value[0], list) else [value]:
                words += [flag, *map(as_word, group)]
        elif value is not None and value is not False:
            words += [flag, as_word(value)]
    return words


def passed_on(flags: Mapping[str, Any], command: str) -> list[str]:
    """Spell those of one command's flags that the next one takes, but for how long it may go on."""
    return to_flags(given(flags, KEYWORDS[command] - {"time_budget", "rounds"}))


def as_word(value: object) -> str:
    """Spell a value for a command line, where -0.00001 is a number but -1e-05 is a flag."""
    return f"{Decimal(str(value)):f}" if isinstance(value, float) and value < 0 else str(value)
