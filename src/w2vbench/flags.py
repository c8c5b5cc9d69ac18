"""The options, spelled as flags for pytest and the command line alike. Values stay text: the options check them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, get_origin

from w2vbench.options import Options, Split, Topic, names_under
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
