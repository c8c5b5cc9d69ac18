"""One token for each item of a log and each node of a graph, such as RED_MUG for `RED MUG`."""

import re
from collections import Counter
from collections.abc import Iterable

from w2vbench.messages import InputError, quoted
from w2vbench.prose import as_token
from w2vbench.tables.columns import some_of

JOINED = "items whose words were joined by _"  # a key of a corpus's `changes`
ROUNDED = r"\d([.,]\d+)?[eE]\+\d\d"  # as in 2.00133E+12
_SPREADSHEETS_EXPONENT = 11  # from which they write numbers so


class ItemTokens:
    def __init__(self, separator: str | None, changes: Counter[str], spellings: dict[str, str]) -> None:
        self._between = re.compile(f"[{re.escape(separator)}]") if separator else None
        self._changes = changes
        self._spellings = spellings

    def of(self, field: str) -> str:
        """Return the tokens of a field's items, between spaces."""
        items = self._between.split(field) if self._between else [field]
        return " ".join(self._token(item) for item in items if item.strip())

    def _token(self, item: str) -> str:
        token = as_token(item := item.strip())
        if "_" in token:
            if (other := self._spellings.setdefault(token, item)) != item:
                raise InputError(f"{quoted(item)} and {quoted(other)} would be one item; rename one of them")
            if token != item:
                self._changes[JOINED] += 1
        return token


def _is_rounded(text: str) -> bool:
    """Tell whether it has fewer digits than its size needs. R writes 100000 as 1e+05, and that is exact."""
    if not re.fullmatch(ROUNDED, text):
        return False
    mantissa, exponent = re.split("[eE]", text)
    decimals = max(0, len(mantissa) - 2)
    return decimals < int(exponent) and (decimals > 0 or int(exponent) >= _SPREADSHEETS_EXPONENT)


def require_unrounded(name: str, kind: str, ids: Iterable[str]) -> None:
    """Refuse ids that a spreadsheet or a float has rounded, since different ones have become one."""
    if rounded := [one for one in ids if "+" in one and _is_rounded(one)]:
        raise InputError(
            f"{name}: some {kind} look like long numbers that were rounded, such as {some_of(rounded[:3])}, so "
            "different ones may have become one; export the file again with that column as text, or leave those rows "
            "out with --where \"COLUMN NOT ILIKE '%e+%'\""
        )
