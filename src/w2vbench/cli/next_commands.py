"""What to run after `ab` or `bisect` has found a regression."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from w2vbench.files.git import short
from w2vbench.files.masking import masked_words
from w2vbench.frameworks.sources import Source
from w2vbench.messages import InputError
from w2vbench.store.record import TIME, Finding, Verdict

_ONLY_FOR_AB = {"output_dir", "fail_on_inconclusive", "time_budget", "rounds"}
_NOT_FOR_PROFILE = {"limit", "whole_runs"}
_NOT_FOR_BISECT = {"same_dependencies"}  # it always does that


def next_commands(
    base: str, head: str, flags: Mapping[str, Any], findings: Sequence[Finding]
) -> dict[str, str]:
    """By what each one finds."""
    metrics = {one.metric for one in findings if one.verdict is Verdict.REGRESSED and one.change is not None}
    commands = {}
    if metrics and (search := _search_between(base, head)):
        commands["the commit"] = ["bisect", *search, *_spelled(flags, _NOT_FOR_BISECT)]
    if TIME in metrics:
        commands["the function"] = ["profile", base, head, *_spelled(flags, _NOT_FOR_PROFILE)]
    return {aim: shlex.join(masked_words(["w2vbench", *words])) for aim, words in commands.items()}


def flags_for_profile(flags: Mapping[str, Any]) -> list[str]:
    """Without --settings, of which it takes only the one that regressed."""
    return masked_words(_spelled(flags, _NOT_FOR_PROFILE | {"settings"}))


def _search_between(base: str, head: str) -> list[str] | None:
    """If the head's repository has both commits, the one after the other."""
    old, new = Source.of(base), Source.of(head)
    if old and new and (good := old.commit()) and (bad := new.commit()) and good != bad:
        with suppress(InputError):  # the base is from another repository
            if new.repository.is_ancestor(good, bad):
                return [short(good), short(bad), "--side", str(new.at(None))]
    return None


def _spelled(flags: Mapping[str, Any], left_out: set[str]) -> Iterator[str]:
    for name, value in flags.items():
        if name in _ONLY_FOR_AB | left_out or value is False:
            continue
        flag = f"--{name.replace('_', '-')}"
        if isinstance(value, list):
            for group in value if isinstance(value[0], list) else [value]:
                yield from [flag, *group]
        else:
            yield from [flag] if value is True else [flag, value]
