"""Read analogies: four words a line, under headings such as `: capitals`."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from w2vbench.errors import InputError
from w2vbench.quality.analogies import Analogies
from w2vbench.quality.sets.set_files import Row, SetFile, as_number
from w2vbench.quality.vectors import fold_case

_EXPECTED = "four words"
_PLACES = (*"1234abcd", "one", "two", "three", "four")
_QUESTION_HEADER = re.compile(rf"(?ia)(word|term)[ _]?({'|'.join(_PLACES)})")


def read_analogies(path: Path, name: str, limit: int, encoding: str | None = None) -> Analogies:
    file = SetFile(path, encoding, least_fields=4)
    if not (whole := [row for row in file.rows if len(row.fields) >= 4 and not _section_of(row)]):
        if file.rows:
            raise file.fault(file.rows[-1], f"expected {_EXPECTED}")
        raise InputError(f"{path} holds no analogies; write {_EXPECTED} a line")
    layout = Counter(map(_layout, whole[::-1])).most_common(1)[0][0]
    header = next(
        (row for row in whole[:5] if sum(map(bool, map(_QUESTION_HEADER.fullmatch, row.fields))) > 2), None
    )
    if not (body := [row for row in whole if row.number > (header.number if header else 0)]):
        raise InputError(f"{path} holds only a header; write {_EXPECTED} a line")
    first = next((row for row in body if _layout(row) == layout), body[0])  # what comes before is a title
    columns = _choose_columns(file, body[body.index(first) :], header)
    sections: dict[str, list[list[str]]] = {}
    section, heading, unreadable = "all", [], []
    for row in file.rows:
        words = [fold_case(row.fields[at]) for at in columns if at < len(row.fields)]
        # Where spaces separate, a further word is no further column.
        is_question = (
            len(words) == 4 and all(words) and (row.separator != " " or len(row.fields) <= len(first.fields))
        )
        if title := _section_of(row):
            section = title
        elif row.number < first.number:
            heading.append(row)
        elif is_question:
            sections.setdefault(section, []).append(words)
        else:
            unreadable.append(row)
    count = sum(map(len, sections.values()))
    file.skip_heading(heading)
    file.skip_unreadable(unreadable, count, _EXPECTED)
    return Analogies(name, sections, file.account(count, "question"), limit)


def _layout(row: Row) -> tuple[str, int]:
    return row.separator.strip(), len(row.fields)  # tabs and spaces are often mixed


def _section_of(row: Row) -> str | None:
    return (" ".join(row.fields).lstrip(": ") or "all") if row.fields[0].startswith(":") else None


def _choose_columns(file: SetFile, rows: Sequence[Row], header: Row | None) -> list[int]:
    first = rows[0].fields
    titles = enumerate(map(_QUESTION_HEADER.fullmatch, header.fields if header else []))
    places = {at: _PLACES.index(title[2].lower()) % 4 for at, title in titles if title}
    named = sorted(places, key=places.__getitem__)
    if len(first) == 4:
        return named if len(named) == 4 else [0, 1, 2, 3]
    textual = [at for at, field in enumerate(first) if as_number(field) is None]
    columns = named if len(named) == 4 else textual if len(textual) >= 4 else list(range(len(first)))

    def variety(at: int) -> int:
        return len({row.fields[at] for row in rows if at < len(row.fields)})

    if len(columns) > 4 and variety(columns[0]) <= variety(columns[4]):  # the first may be a category
        remedy = "add a header that names the question's columns word1 to word4"
        raise file.fault(rows[0], f"expected {_EXPECTED}", remedy)
    file.remarks.append(f"questions from columns {', '.join(str(at + 1) for at in columns[:4])}")
    return columns[:4]
