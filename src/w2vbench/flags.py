"""The options, spelled as flags for pytest and the command line alike. Values stay text: the options check them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from w2vbench import options
from w2vbench.settings import Settings


class Flag(NamedTuple):
    name: str
    placeholder: str | None  # None for a switch
    help: str
    keywords: Mapping[str, Any] = {}  # for argparse


def flags_of(group: type[BaseModel]) -> list[Flag]:
    return [_flag(name, field) for name, field in group.model_fields.items()]


def _flag(name: str, field: FieldInfo) -> Flag:
    flag = Flag(name.replace("_", "-"), field.title, str(field.description).replace("%", "%%"))
    if name in Settings.model_fields:
        return flag._replace(name=name, keywords={"nargs": "+"})  # a sweep
    if name == "add_framework":  # one at a time, so that a test path may follow
        return flag._replace(keywords={"action": "append"})
    if field.annotation == list[options.Split]:
        return flag._replace(keywords={"nargs": 2, "action": "append"})
    if get_origin(field.annotation) is list:
        return flag._replace(keywords={"nargs": "+", "action": "extend"})
    return flag._replace(help=f"{flag.help} (default: {field.default})") if field.default else flag


(ENCODING,), (LIMIT,) = flags_of(options.EncodingOptions), flags_of(options.LimitOptions)
(FAIL_ON_INCONCLUSIVE,) = flags_of(options.StrictOptions)
(KEEP_CASE,) = flags_of(options.CaseOptions)
PRICE = _flag("price_per_hour", options.OutputOptions.model_fields["price_per_hour"])
READING_FLAGS = flags_of(options.ReadingOptions)
SET_FLAGS = [flag for flag in flags_of(options.ScoringOptions) if flag not in READING_FLAGS]
_LOG_FLAGS = flags_of(options.LogOptions)

# By their titles in --help. `w2vbench ab` shares those of a run, and the others are for the suite only.
RUN_FLAGS = {
    "what to run": flags_of(options.ChoiceOptions),
    "reading your corpus": [flag for flag in READING_FLAGS if flag not in _LOG_FLAGS],
    "a click log": _LOG_FLAGS,
    "a graph": flags_of(options.GraphOptions),
    "training": flags_of(Settings),
    "measuring and checking": flags_of(options.MeasuringOptions),
    "more scores": SET_FLAGS,
    "output": flags_of(options.OutputOptions),
    "for one framework": flags_of(options.FrameworkOptions),
}
_RACE_FLAGS = [
    flag._replace(help=flag.help.partition(" (default")[0])  # only `ab` has a budget by default
    for flag in flags_of(options.PairOptions)
    if flag != LIMIT
]
SUITE_FLAGS = {
    "racing": _RACE_FLAGS,
    "time to quality": flags_of(options.TargetOptions),
    "verdicts and earlier runs": flags_of(options.HistoryOptions),
}


def add_flags(flags: Iterable[Flag], add_argument: Callable[..., object]) -> None:
    for name, placeholder, help_text, keywords in flags:
        spellings = [name, name.replace("_", "-"), *(["file"] if name == "fname" else [])]
        shown = {"metavar": placeholder} if placeholder else {"action": "store_true"}
        add_argument(*(f"--{one}" for one in dict.fromkeys(spellings)), help=help_text, **shown, **keywords)
