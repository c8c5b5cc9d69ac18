"""The options, spelled as flags for pytest and the command line alike. Values stay text: the options check them."""

import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple, get_origin

from w2vbench.masking import FOLDERS, MASK, masked_words
from w2vbench.messages import InputError
from w2vbench.options import Options, Split, Topic, names_under
from w2vbench.settings import Settings

# Stands in a printed command for what cannot be shown. A command that still has it is refused.
LEFT_OUT = "<fill this in>"
_ONE_AT_A_TIME = ("add_framework", "order_by")  # so that a path or a framework may follow
_MAY_HOLD_A_SECRET = ("", "--side", "--spark-conf", "--spark-master", "--spark-stage")  # the first is a side
_TAKEN_FOR_A_FLAG = re.compile(r"@|-(?!\d*\.?\d+$)")  # pytest reads further flags from @FILE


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
    if name in _ONE_AT_A_TIME:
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
        spellings = [name, name.replace("_", "-")]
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
        elif value is not None and value is not False:
            words += (word for group in _groups(name, value) for word in _with_values(flag, group))
    return words


def _groups(name: str, value: Any) -> list[list[str]]:
    """Split an option's values into those that follow each mention of its flag."""
    values = value if isinstance(value, list) else [value]
    if values and isinstance(values[0], list | tuple):
        return [list(map(as_word, group)) for group in values]
    words = list(map(as_word, values))
    is_one_group = name not in _ONE_AT_A_TIME and not any(map(_TAKEN_FOR_A_FLAG.match, words))
    return [words] if words and is_one_group else [[word] for word in words]


def _with_values(flag: str, values: Sequence[str]) -> list[str]:
    needs_joining = len(values) == 1 and _TAKEN_FOR_A_FLAG.match(values[0])
    return [f"{flag}={values[0]}"] if needs_joining else [flag, *values]


def as_command(words: Sequence[str], is_public: bool = False) -> str:
    """Spell a w2vbench command for the user to run. It is exact, or else it has `LEFT_OUT` and cannot run.

    Secrets are left out, and values that a screen would not show as they are. A public command, as in a pull
    request, also leaves out this machine's folders and whatever else looks like a secret.
    """
    shown = []
    flag = ""
    for word, hidden in zip(words, masked_words(words), strict=True):
        start = re.match(r"(--[\w-]+(=|$))?", word)[0]  # type: ignore[index]
        flag = start.removesuffix("=") or flag
        if not word.isprintable():
            shown.append(start + LEFT_OUT)
            continue
        may_be_secret = is_public or flag in _MAY_HOLD_A_SECRET
        text = hidden.replace(MASK, LEFT_OUT) if may_be_secret and hidden != word else word
        shown.append(FOLDERS.sub(f"{LEFT_OUT}/", text) if is_public else text)
    return " ".join(map(_quoted, ["w2vbench", *shown]))


def _quoted(word: str) -> str:
    """Quote a word for the shell. SQL with strings in it reads far better in double quotes, where those are safe."""
    return f'"{word}"' if "'" in word and not set(word) & set('"$`\\!') else shlex.quote(word)


def require_filled_in(words: Sequence[str]) -> None:
    """Refuse a printed command that still lacks one of its values."""
    for at, word in enumerate(words):
        if LEFT_OUT in word:
            flags = (one.partition("=")[0] for one in reversed(words[: at + 1]) if one.startswith("--"))
            raise InputError(
                f"{next(flags, 'the framework')} has {LEFT_OUT} where a value could not be printed, such as a "
                "secret; put your own value in its place"
            )


def as_word(value: object) -> str:
    """Spell a value for a command line, where -0.00001 is a number but -1e-05 is a flag."""
    return f"{Decimal(str(value)):f}" if isinstance(value, float) and value < 0 else str(value)
