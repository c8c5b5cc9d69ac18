"""The items of a log and the nodes of a graph, as tokens."""

import re
from collections import Counter

from w2vbench.corpus.reading import Reading
from w2vbench.messages import InputError, quoted

JOINED = "items whose words were joined by _"
_MISSING = frozenset(
    {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "nil", "\\n", "-", "?", "(not set)"}
)


def is_missing(value: str) -> bool:
    return value.strip().lower() in _MISSING


class Items:
    """Makes one token of each event's item, such as RED_MUG of `RED MUG`. Text is left as it is."""

    def __init__(self, reading: Reading, changes: Counter[str]) -> None:
        self._reading, self._changes = reading, changes
        self._between = re.compile(f"[{re.escape(reading.separator)}]") if reading.separator else None
        self._spellings: dict[str, str] = {}

    def of(self, field: str, where: str) -> str:
        reading = self._reading
        if not reading.group_by or reading.tokenize or is_missing(field):
            return field
        if not reading.text_column:
            if " " in field and not reading.separator:
                self._changes["rows of several words (--text-column text makes each one item)"] += 1
            return field
        items = self._between.split(field) if self._between else [field]
        return " ".join(self.token(item, where) for item in items if item.strip())

    def token(self, item: str, where: str) -> str:
        if "_" in (token := "_".join(words := item.split())):
            item = " ".join(words)
            if (other := self._spellings.setdefault(token, item)) != item:
                raise InputError(
                    f"{where}: {quoted(item)} and {quoted(other)} would be one item; rename one of them"
                )
            if len(words) > 1:
                self._changes[JOINED] += 1
        return token
