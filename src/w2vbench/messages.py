"""What the library says to people: errors, notes and progress."""

import re
from collections.abc import Callable, Collection, Container, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import chain, count

# All but the tab and the newline. A terminal obeys them, even when it only shows a file that holds them.
CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

Progress = Callable[[str], None]  # is told what long work is doing


class InputError(Exception):
    """Unusable input. The message says what is wrong, where, and how to fix it."""

    def __str__(self) -> str:
        return without_control_codes(super().__str__())


@dataclass(frozen=True)
class Note:
    """A warning about a result, from a check before the training or from a check of its records."""

    text: str
    advice: str = ""
    metric: str | None = None  # the only one that it puts in doubt
    is_severe: bool = False  # even the chosen vectors may not be worth using
    is_minor: bool = False  # a terminal shows it only under --verbose

    def __str__(self) -> str:
        return f"{self.text}; {self.advice}" if self.advice else self.text


def silent(status: str) -> None:
    """Ignore progress."""


def unknown_name(kind: str, name: str, known: Collection[str], otherwise: str = "") -> InputError:
    close = get_close_matches(name, known, n=1)
    guess = f" (did you mean {close[0]}?)" if close else ""
    return InputError(f"unknown {kind} {name!r}{guess}; choose from {', '.join(known)}{otherwise}")


def unused(name: str, taken: Container[str]) -> str:
    """Return this name, or if it is taken, the same with a number."""
    return next(one for one in chain([name], (f"{name}-{n}" for n in count(2))) if one not in taken)


def quoted(text: str, longest: int = 60) -> str:
    """Quote a user's text for a message: cut short if need be, and with control characters spelled out."""
    return repr(text if len(text) <= longest else text[:longest] + "…")


def listed(names: Sequence[str]) -> str:
    if any(", " in name for name in names):
        return "; ".join(names)
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def without_control_codes(text: str) -> str:
    return CONTROL_CODES.sub("\N{REPLACEMENT CHARACTER}", text)
