"""The texts of JSON Lines."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator

from w2vbench.corpus.events import TIME_TITLE, Document
from w2vbench.corpus.items import Items
from w2vbench.corpus.reading import OR_PLAIN, USUAL_COLUMN, Reading
from w2vbench.files.columns import some_of
from w2vbench.files.reading import Line
from w2vbench.messages import InputError

MARK = rb'(\xef\xbb\xbf)?\s*((\[\s*)?(\{\s*"[^"\n]*"\s*:|\[\s*"[^"\n]*"\s*[,\]])|\[\d+(, ?\d+)+\] *\r?\n)'
_RECORDS_TO_FIELD = 10_000  # a field that none of these has is a mistake


def documents(
    name: str, lines: Iterable[Line], reading: Reading, changes: Counter[str]
) -> Iterator[Document]:
    """A line is an object whose field holds text or tokens, or else just the tokens."""
    field = reading.text_column or USUAL_COLUMN
    keys: dict[str, object] = {}
    time_field, as_tokens = reading.order_by or "", Items(reading, changes).of
    for count, (number, line) in enumerate(line for line in lines if line[1].strip()):
        try:
            value = json.loads(line, parse_int=str, parse_float=str)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{name}, line {number}: not whole JSON; write one object a line (JSON Lines), {OR_PLAIN}"
            ) from error
        record = value if isinstance(value, dict) else {field: value}
        if count < _RECORDS_TO_FIELD:
            keys |= record
            time_field = time_field or next(filter(TIME_TITLE.fullmatch, record), "")
        elif count == _RECORDS_TO_FIELD:
            _require_fields(name, list(keys), reading)
        text, group, time = record.get(field) or "", record.get(reading.group_by), record.get(time_field)
        tokens = text if isinstance(text, list) else [text]
        if not all(isinstance(token, str) for token in tokens):
            raise InputError(
                f"{name}, line {number}: expected text or a list of tokens; write one object a line (JSON Lines), "
                "and name its text with --text-column"
            )
        changes[f"records read from {field!r}" if record is value else "JSON lists read"] += 1
        text = " ".join(as_tokens(token, f"{name}, line {number}") for token in tokens)
        yield Document(number, text, str(group), str(time), time_field)
    if keys:
        _require_fields(name, list(keys), reading)


def _require_fields(name: str, keys: list[str], reading: Reading) -> None:
    for flag, field in reading.columns.items():
        if field not in keys:
            raise InputError(
                f"{name}: no record has the field {field!r} (they have {some_of(keys)}); "
                f"give {flag} the right name, {OR_PLAIN}"
            )
