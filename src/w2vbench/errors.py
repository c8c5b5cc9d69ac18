"""The error that users see as one sentence, without a traceback."""

import re
from collections.abc import Collection
from difflib import get_close_matches

# All but the tab and the newline. A terminal obeys them, even when it only shows a file that holds them.
CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class InputError(Exception):
    """Unusable input. The message says what is wrong, where, and how to mend it."""

    def __str__(self) -> str:
        return without_control_codes(super().__str__())


def unknown_name(kind: str, name: str, known: Collection[str], otherwise: str = "") -> InputError:
    close = get_close_matches(name, known, n=1)
    guess = f" (did you mean {close[0]}?)" if close else ""
    return InputError(f"unknown {kind} {name!r}{guess}; choose from {', '.join(known)}{otherwise}")


def quoted(text: str, longest: int = 60) -> str:
    """A user's text inside a message: cut short if need be, and with control characters spelled out."""
    return repr(text if len(text) <= longest else text[:longest] + "…")


def without_control_codes(text: str) -> str:
    return CONTROL_CODES.sub("\N{REPLACEMENT CHARACTER}", text)
