"""Read analogies: four words a line, under headings such as `: capitals`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from w2vbench.files.columns import Columns, varies_most
from w2vbench.messages import InputError
from w2vbench.quality.analogies import Analogies
from w2vbench.quality.set_files import Row, SetFile, as_number
from w2vbench.quality.vectors import Case

_EXPECTED = "four words"
_COLUMNS = Columns(
    {
        "WORD1": ["(word|term)[ _]?(1|a|one)"],
        "WORD2": ["(word|term)[ _]?(2|b|two)"],
        "WORD3": ["(word|term)[ _]?(3|c|three)"],
        "WORD4": ["(word|term)[ _]?(4|d|four)", "target|answer|expected"],
    }
)


def read_analogies(
    path: Path,
    name: str,
    limit: int,
    encoding: str | None = None,
    columns: Sequence[str] = (),
    case: Case = Case.IGNORED,
) -> Analogies:
    file = SetFile(path, encoding, 4, _COLUMNS.of(name, columns))
    if not (whole := [row for row in file.rows if len(row.fields) >= 4 and not _section_of(row)]):
        if file.rows:
            raise file.fault(file.rows[-1], f"expected {_EXPECTED}")
        raise InputError(f"{path} holds no analogies; write {_EXPECTED} a line")
    layout = Counter(map(_layout, whole[::-1])).most_common(1)[0][0]
    first = next(row for row in whole if _layout(row) == layout)  # what comes before is a title
    places = file.find_columns(whole[whole.index(first) :], _by_content)
    sections: dict[str, list[list[str]]] = {}
    section, heading, unreadable = "all", [], []
    for row in file.rows:
        words = [case.kept(row.fields[at]) for at in places if at < len(row.fields)]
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
    return Analogies(name, sections, file.account(count, "question"), limit, case)


def _layout(row: Row) -> tuple[str, int]:
    return row.separator.strip(), len(row.fields)  # tabs and spaces are often mixed


def _section_of(row: Row) -> str | None:
    return (" ".join(row.fields).lstrip(": ") or "all") if row.fields[0].startswith(":") else None


def _by_content(rows: Sequence[Sequence[str]]) -> list[int] | None:
    if len(first := rows[0]) == 4:
        return [0, 1, 2, 3]
    words = [at for at, field in enumerate(first) if as_number(field) is None]
    return words[:4] if len(words) >= 4 and varies_most(rows, words[:4], words[4:]) else None
