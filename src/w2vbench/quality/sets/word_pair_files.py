"""Read rated word pairs, and find their three columns among any others."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from w2vbench.errors import InputError
from w2vbench.quality.sets.set_files import Row, SetFile, as_number
from w2vbench.quality.vectors import fold_case
from w2vbench.quality.word_pairs import WordPairs

_EXPECTED = "two words and a number"
_RATING_HEADER = re.compile(r"(?i)^(sim|score|rating|mean|av|gold|human|related)|\b(score|mean)$")
_INDEX_HEADER = re.compile(r"(?i)|id|index|no\.?|nr\.?|row|pair.?id")
_WORD_HEADER = re.compile(r"(?i)(word|w|term)[ _]?1")


def read_word_pairs(path: Path, name: str, encoding: str | None = None) -> WordPairs:
    file = SetFile(path, encoding, least_fields=3)
    rated = [row for row in file.rows if _has_rating(row)]
    if not file.rows:
        raise InputError(f"{path} holds no word pairs; write {_EXPECTED} a line")
    if not rated:
        raise file.fault(file.rows[-1], f"expected {_EXPECTED}")
    # A title such as "Ratings of 2024" has a number too, but is not laid out as the table is.
    usual = Counter(map(_layout, rated)).most_common(1)[0][0]
    first = next(row for row in rated if _layout(row) == usual or _is_plain_pair(row, usual[0]))
    start = file.rows.index(first)
    heading, body = file.rows[:start], file.rows[start:]
    header = next((row.fields for row in heading[-1:] if len(row.fields) >= len(first.fields)), [])
    columns = _choose_columns([row for row in body if _has_rating(row)], header)
    _refuse_split_decimals(file, body, columns[2], header)
    pairs = [_pair(row, *columns) for row in body]
    items = list(filter(None, pairs))
    file.skip_heading(heading)
    file.skip_unreadable(
        [row for row, pair in zip(body, pairs, strict=True) if not pair], len(items), _EXPECTED
    )
    if len(first.fields) > 3:
        title = f" ({header[columns[2]]})" if columns[2] < len(header) else ""
        file.remarks.append(f"ratings from column {columns[2] + 1}{title}")
    return WordPairs(name, items, file.account(len(items), "pair"))


def _has_rating(row: Row) -> bool:
    """WordSim-353's header numbers its raters, after `Word 1`, `Word 2` and `Human (mean)`."""
    has_number = any(as_number(field) is not None for field in row.fields)
    is_header = _WORD_HEADER.fullmatch(row.fields[0]) and any(map(_RATING_HEADER.search, row.fields[2:]))
    return len(row.fields) >= 3 and has_number and not is_header


def _layout(row: Row) -> tuple[str, int]:
    return row.separator, len(row.fields)


def _is_plain_pair(row: Row, usual_separator: str) -> bool:
    """Lines with spaces are seen among lines with tabs, but not in CSV."""
    is_spaced_pair = (
        len(row.fields) == 3 and as_number(row.fields[2]) is not None and usual_separator in "\t "
    )
    return is_spaced_pair or (row.separator == usual_separator != " ")


def _choose_columns(rows: Sequence[Row], header: Sequence[str]) -> tuple[int, int, int]:
    """Those of the two words, and of the rating."""
    width = Counter(len(row.fields) for row in rows).most_common(1)[0][0]
    whole = [row.fields for row in rows if len(row.fields) >= width]
    has_index = width > 3 and bool(header) and bool(_INDEX_HEADER.fullmatch(header[0]))
    columns = range(has_index, width)
    numeric = [
        at for at in columns if 2 * sum(as_number(fields[at]) is not None for fields in whole) > len(whole)
    ]
    textual = [at for at in columns if at not in numeric]
    first, second = (textual if len(textual) >= 2 else list(columns))[:2]  # ids may be numbers
    candidates = [at for at in numeric if at > second] or [at for at in numeric if at < first] or [width - 1]
    named = (at for at in candidates if at < len(header) and _RATING_HEADER.search(header[at]))
    return first, second, next(named, candidates[0])


def _refuse_split_decimals(file: SetFile, rows: Sequence[Row], column: int, header: Sequence[str]) -> None:
    """In `a,b,7,35` the rating may be 7 or 7.35."""
    if len(header) > column + 1 or not all(
        re.fullmatch(r"-?\d+", "".join(row.fields[column:][:1]) or "0") for row in rows
    ):
        return
    for row in rows:
        if row.separator == "," and "".join(row.fields[column + 1 :][:1]).isdecimal():
            remedy = "use decimal points, semicolons or quotes, or add a header that names each column"
            raise file.fault(row, "cannot tell a decimal comma from a separator", remedy)


def _pair(row: Row, first: int, second: int, rating: int) -> tuple[str, str, float] | None:
    fields = row.fields
    if len(fields) <= max(second, rating) or not (fields[first] and fields[second]):
        return None
    number = as_number(fields[rating])
    return None if number is None else (fold_case(fields[first]), fold_case(fields[second]), number)
