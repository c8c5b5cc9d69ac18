"""Read vectors that come as a table: a word and a column for each number, or a word and a list."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from w2vbench.files.finding import unpacked_name
from w2vbench.messages import InputError, Progress, quoted
from w2vbench.quality.vector_files import NUMBER, FileRows
from w2vbench.tables.columns import Columns, column_index
from w2vbench.tables.database import as_texts, is_list, open_database, parts_of
from w2vbench.tables.formats import Wanted
from w2vbench.tables.reader import read_table
from w2vbench.tables.rows import Rows

_COLUMNS = Columns(
    {
        "WORD": ["word|token|term|key|item|node|entity", "id|name|text|label"],
        "VECTOR": ["vectors?|vec|embeddings?|emb|features|values"],
    }
)
_MOST_COLUMNS = 5_000
_ROWS_AT_ONCE = 2_048
_LISTED = re.compile(
    rf"[\[({{]?\s*(({NUMBER.pattern.removeprefix('(?i)')})[\s,;|]+)+\S+\s*[\])}}]?", re.IGNORECASE
)
_FEWEST_NUMBERED_TITLES = 3


def read_vector_table(
    path: Path, source: Path, encoding: str | None, chosen: Sequence[str], has_words: bool, progress: Progress
) -> FileRows:
    """Read the table at `source`, which is the path that the user gave or lies inside it."""
    columns = _COLUMNS.for_file(unpacked_name(path.name).stem, chosen)
    named = columns.without_ranges
    with open_database(progress, is_streaming=True) as database:
        if not (rows := read_table(database, source, Wanted(named, encoding, most_columns=_MOST_COLUMNS))):
            raise InputError(f"{path} holds no vectors")
        titles, sample = _titles_and_sample(rows)
        word, numbers = _places(rows, columns, titles, sample, has_words)
        # Titles such as 0,1,2 look like a row, and come again in each file of a folder.
        is_title = (
            " AND ".join(f"""trim("#{at + 1}") = '{titles[at]}'""" for at in numbers[-3:])
            if titles and not rows.header
            else "false"
        )
        words = "NULL" if word is None else as_texts(_column(word), rows.types[word])
        query = (
            f'SELECT "#row" AS row, {words} AS word, '
            f"{_vector_sql(rows, numbers, sample)} AS vector FROM ({rows.query}) WHERE ({is_title}) IS NOT TRUE"
        )
        return _fetch(rows, query, progress)


def _column(at: int) -> str:
    return f'"#{at + 1}"'


def _titles_and_sample(rows: Rows) -> tuple[list[str], list[str]]:
    """Return the titles, if there are any, and a usual value of each column. pandas titles a matrix 0, 1, 2."""
    if not rows.dialect:
        return rows.header, rows.first_row
    sample = [[*fields, *[""] * len(rows.titles)] for _, fields in rows.dialect.sample]
    titles = rows.header
    if not titles and sample[1:] and is_a_row_of_titles(list(filter(NUMBER.fullmatch, sample[0]))):
        titles = sample.pop(0)[: len(rows.titles)]
    return titles, [_usual([fields[at] for fields in sample]) for at in range(len(rows.titles))]


def _usual(values: Sequence[str]) -> str:
    """Return a number if most are numbers, so that one bad value is refused, and does not cost its column."""
    numbers = list(filter(NUMBER.fullmatch, values))
    others = [one for one in values if one and not NUMBER.fullmatch(one)]
    return next(iter(numbers if len(numbers) > len(others) else others), "")


def is_a_row_of_titles(numbers: Sequence[str]) -> bool:
    counts = (list(map(str, range(start, start + len(numbers)))) for start in (0, 1))
    return len(numbers) >= _FEWEST_NUMBERED_TITLES and list(numbers) in counts


def _places(
    rows: Rows, columns: Columns, titles: Sequence[str], sample: Sequence[str], has_words: bool
) -> tuple[int | None, list[int]]:
    """Return the column of the words, and the columns of the numbers or the one of their list."""
    where = rows.place(1)
    everything = range(len(rows.titles))
    if columns.chosen:
        word, first = (
            column_index(where, one, titles or sample, columns.flag) for one in columns.without_ranges.chosen
        )
        return word, [at for at in everything[first:] if at != word] if columns.chosen[1].endswith("-") else [
            first
        ]
    lists = [at for at in everything if parts_of(rows.types[at]) or _LISTED.fullmatch(sample[at])]
    figures = [at for at in everything if NUMBER.fullmatch(sample[at])]
    titled_words, titled_lists = columns.matches(titles)
    if lists[1:] or (lists and not figures[2:]):
        numbers = [at for at in titled_lists if at in lists] or lists
    elif titles and figures:  # those that are titled alike, as dim1 and dim2 are, and not a count beside them
        kinds = {at: re.sub(r"\d+", "0", titles[at]) for at in figures}
        usual, times = Counter(kinds.values()).most_common(1)[0]
        numbers = [
            at
            for at in figures
            if (kinds[at] == usual if times > 1 else at not in titled_words and titles[at])
        ]
    else:
        numbers = [at for at in figures if at or not has_words or len(figures) < sum(map(bool, sample))]
    others = [at for at in everything if at not in numbers and (sample[at] or not rows.dialect)]
    words = (
        [at for at in titled_words if at in others] or [at for at in others if at not in figures] or others
    )
    if has_words and not others and len(lists) < 2:
        raise no_words(rows.name)
    if not numbers or (has_words and len(words) > 1) or (numbers[1:] and numbers[0] in lists):
        raise columns.unclear(
            where, titles or sample, ", where 3- stands for the third column and all after it, as in 2,3-"
        )
    return words[0] if has_words else None, numbers


def no_words(name: object) -> InputError:
    return InputError(
        f"{name} has only numbers, and no words; name the file that has a word for each of its rows with --words FILE"
    )


def _vector_sql(rows: Rows, numbers: Sequence[int], sample: Sequence[str]) -> str:
    value = _column(numbers[0])
    kind = rows.types[numbers[0]]
    if "values" in parts_of(kind):  # Spark's type for a vector
        value = f'{value}."values"'
        kind = parts_of(kind)["values"]
    if numbers[1:] or NUMBER.fullmatch(sample[numbers[0]]):
        value = f"[{', '.join(f'try_cast({_column(at)} AS FLOAT)' for at in numbers)}]"
    elif not is_list(kind):
        value = rf"regexp_extract_all({value}::VARCHAR, '[^\s,;|\[\](){{}}]+')"
    return f"try_cast({value} AS FLOAT[])"


def _fetch(rows: Rows, query: str, progress: Progress) -> FileRows:
    """Read the rows a batch at a time, into one matrix that grows in place."""
    places: list[int] = []
    words: list[str] = []
    numbers = bytearray()
    size = 0
    with rows.explaining_errors():
        result = rows.database.connection.execute(
            f"SELECT *, list_count(vector) = len(vector) FROM ({query})"
        )
        while batch := result.fetchmany(_ROWS_AT_ONCE):
            size = size or len(batch[0][2] or ())
            for row, word, vector, is_whole in batch:
                if not (is_whole and size and len(vector) == size):
                    problem = (
                        f"{len(vector)} values in place of {size}"
                        if is_whole and size
                        else "a value that is missing or not a number"
                    )
                    raise InputError(
                        f"{rows.place(row)}: {quoted(word or '')} has {problem}; fix or remove the row"
                    )
                places.append(row)
                words.append(word or "")
            numbers += np.array([vector for _, _, vector, _ in batch], np.float32).tobytes()
            progress(f"reading {Path(rows.name).name}: {len(words):,} vectors")
    return FileRows("row", places, words, np.frombuffer(numbers, np.float32).reshape(-1, size or 1))
