"""One token for each item of a log and each node of a graph, such as RED_MUG for `RED MUG`."""

import re
from collections import Counter

from w2vbench.messages import InputError, quoted

JOINED = "items whose words were joined by _"  # a key of a corpus's `changes`


class ItemTokens:
    def __init__(self, separator: str | None, changes: Counter[str], spellings: dict[str, str]) -> None:
        self._between = re.compile(f"[{re.escape(separator)}]") if separator else None
        self._changes, self._spellings = changes, spellings

    def of(self, field: str) -> str:
        """Return the tokens of a field's items, between spaces."""
        items = self._between.split(field) if self._between else [field]
        return " ".join(self._token(item) for item in items if item.strip())

    def _token(self, item: str) -> str:
        if "_" in (token := "_".join(words := item.split())):
            item = " ".join(words)
            if (other := self._spellings.setdefault(token, item)) != item:
                raise InputError(f"{quoted(item)} and {quoted(other)} would be one item; rename one of them")
            if len(words) > 1:
                self._changes[JOINED] += 1
        return token
