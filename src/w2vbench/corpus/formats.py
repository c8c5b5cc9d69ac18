"""Where the text is in a corpus file: all of it, a column of a table, a field of JSON Lines, or a wiki's articles."""

import io
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby

from w2vbench.corpus import mediawiki
from w2vbench.corpus.events import TIME_TITLE, Document, Items, Order, grouped_events
from w2vbench.errors import InputError
from w2vbench.files.columns import Columns, place_of, some_of
from w2vbench.files.finding import unpacked_name
from w2vbench.files.reading import Line, decode_lines
from w2vbench.files.tables import read_table
from w2vbench.files.unpacking import Unpacked
from w2vbench.progress import Progress, silent

PIECE_CHARACTERS = 1 << 20
TABLE_SUFFIXES = (".csv", ".tsv")
_MARK = rb"(\xef\xbb\xbf)?"
_JSON = _MARK + rb'\s*((\[\s*)?(\{\s*"[^"\n]*"\s*:|\[\s*"[^"\n]*"\s*[,\]])|\[\d+(, ?\d+)+\] *\r?\n)'
_CONLLU = (
    _MARK + rb"(#.*\n|\r?\n)*1(-\d+)?(\t[^\t\n]+){2}\t([A-Z]+|_)(\t[^\t\n]+){2}\t(\d+|_)(\t[^\t\n]+){3}\n"
)
_CONLLU_COLUMNS = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_USUAL_COLUMN = "text"
_RECORDS_TO_FIELD = 10_000  # a field that none of these has is a mistake
_OR_PLAIN = "or read the whole file as words with --plain-text"


@dataclass(frozen=True)
class Reading:
    """What the user has said of their corpus. The fields are spelled as their flags are."""

    encoding: str | None = None
    text_column: str | None = None
    group_by: str | None = None
    separator: str | None = None
    plain_text: bool = False
    tokenize: bool = False
    keep_case: bool = False
    order_by: str | None = None
    date_format: str | None = None
    next_item: bool = False

    def __post_init__(self) -> None:
        if any(map(str.isalnum, self.separator or "")):
            raise InputError(
                "--separator takes punctuation, such as , or '|'; tabs and spaces always separate"
            )
        if self.order_by and not self.group_by:
            raise InputError(
                "--order-by sorts the rows of each session; name the sessions' column with --group-by"
            )
        if self.date_format and not self.order_by:
            raise InputError("--date-format describes the column of --order-by; name that too")

    @property
    def columns(self) -> dict[str, str]:
        """By their flags."""
        given = {"--group-by": self.group_by, "--order-by": self.order_by}
        return {"--text-column": self.text_column or _USUAL_COLUMN} | {
            flag: name for flag, name in given.items() if name
        }

    def items(self, changes: Counter[str]) -> Callable[[str, str], str]:
        """What makes a field's tokens, given where it is. An event is one item, unless it is said to be text."""

        def as_words(text: str, where: str) -> str:
            if self.group_by and not (self.tokenize or self.separator) and " " in text:
                changes["rows of several words (--text-column text makes each one item)"] += 1
            return text

        is_item = self.group_by and self.text_column and not self.tokenize
        return Items(self.separator, changes).of if is_item else as_words

    @property
    def flags(self) -> list[str]:
        given = {f"--{name.replace('_', '-')}": value for name, value in vars(self).items() if value}
        return [flag if value is True else f"{flag}={value}" for flag, value in given.items()]


def text_of(
    file: Unpacked, reading: Reading, changes: Counter[str], progress: Progress = silent
) -> Iterator[Line]:
    """Lines with their endings. A very long one comes in pieces."""
    lines = _lines(file, reading, changes, progress)
    if not reading.separator:
        return lines
    spacing = dict.fromkeys(map(ord, reading.separator), " ")
    return ((number, line.translate(spacing)) for number, line in lines)


def _lines(file: Unpacked, reading: Reading, changes: Counter[str], progress: Progress) -> Iterator[Line]:
    if reading.plain_text and reading.group_by:
        raise InputError("--group-by needs a table's columns, which --plain-text turns off; give only one")
    match "text" if reading.plain_text else format_by_name(file.name) or _format_by_content(file, reading):
        case "json":
            documents = _json_texts(file.name, decode_lines(file, reading.encoding), reading, changes)
        case "table":
            documents = _column_texts(file.name, decode_lines(file, reading.encoding), reading, changes)
        case "conllu":
            return _conllu_sentences(file.name, decode_lines(file, reading.encoding), reading, changes)
        case "wiki":
            return _in_pieces(file.name, mediawiki.articles(file, changes))
        case _:
            return decode_lines(file, reading.encoding, PIECE_CHARACTERS)
    if reading.group_by:
        order = Order(file.name, reading.date_format) if reading.order_by else None
        return _in_pieces(file.name, grouped_events(documents, reading.group_by, changes, order, progress))
    return _in_pieces(file.name, ((document.number, document.text) for document in documents))


def format_by_name(name: str) -> str | None:
    suffix = unpacked_name(name).suffix.lower()
    formats = {"table": TABLE_SUFFIXES, "json": _JSON_SUFFIXES, "conllu": (".conllu",)}
    return next((kind for kind, suffixes in formats.items() if suffix in suffixes), None)


def _format_by_content(file: Unpacked, reading: Reading) -> str:
    if file.starts_with(mediawiki.MARK):
        return "wiki"
    if file.starts_with(_JSON):
        return "json"
    if file.starts_with(_CONLLU) and not reading.group_by:
        return "conllu"
    return "table" if reading.text_column or reading.group_by else "text"


def _in_pieces(name: str, documents: Iterable[Line]) -> Iterator[Line]:
    for number, document in documents:
        if "\0" in document or (not document.isascii() and re.search("[\ud800-\udfff]", document)):
            raise InputError(f"{name}, line {number}: its text has a NUL or half of a character; remove that")
        lines = io.StringIO(document + "\n", newline="")
        while piece := lines.readline(PIECE_CHARACTERS):
            yield number, piece


def _json_texts(
    name: str, lines: Iterable[Line], reading: Reading, changes: Counter[str]
) -> Iterator[Document]:
    """A line is an object whose field holds text or tokens, or else just the tokens."""
    field = reading.text_column or _USUAL_COLUMN
    keys: dict[str, object] = {}
    time_field, as_tokens = reading.order_by or "", reading.items(changes)
    for count, (number, line) in enumerate(line for line in lines if line[1].strip()):
        try:
            value = json.loads(line, parse_int=str, parse_float=str)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{name}, line {number}: not whole JSON; write one object a line (JSON Lines), {_OR_PLAIN}"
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
                f"give {flag} the right name, {_OR_PLAIN}"
            )


def _column_texts(
    name: str, lines: Iterator[Line], reading: Reading, changes: Counter[str]
) -> Iterator[Document]:
    """A column is named by its header; or by its number, in a table that has no header."""
    wanted, as_tokens = reading.columns, reading.items(changes)
    table = read_table(name, lines, Columns(dict.fromkeys(wanted, ()), list(wanted.values())))
    if not (first := next(rows := table.rows(), None)):
        return
    text, *others = _places(f"{name}, line {first[0]}", table.header, first[1], reading)
    if reading.group_by and not reading.order_by:
        others += (
            at
            for at, title in enumerate(table.header)
            if TIME_TITLE.fullmatch(title) and at not in others[:1]
        )
    time_column = reading.order_by or (table.header[others[1]] if others[1:] else "")
    account = f"rows read from column {wanted['--text-column']!r}"
    for number, fields in chain([first], rows):
        changes[account] += 1
        group, time, *_ = *(fields[at] for at in others), "", ""
        yield Document(number, as_tokens(fields[text], f"{name}, line {number}"), group, time, time_column)


def _places(where: str, header: list[str], first: list[str], reading: Reading) -> list[int]:
    if not (reading.text_column or _USUAL_COLUMN in map(str.casefold, header or first)):
        raise InputError(
            f"{where}: this is a table, and no column is named text (it has {some_of(header or first)}); "
            f"give --text-column its name, or its number if there is no header, {_OR_PLAIN}"
        )
    # Without a header that has them all, the first row shows which name is the wrong one.
    return [place_of(where, column, header or first, flag) for flag, column in reading.columns.items()]


def _conllu_sentences(
    name: str, lines: Iterable[Line], reading: Reading, changes: Counter[str]
) -> Iterator[Line]:
    """Universal Dependencies' files have a word a line. Ids such as 1-2 and 1.1 mark lines that are not words."""
    column = reading.text_column or "form"
    at = place_of(name, column, _CONLLU_COLUMNS, "--text-column")
    for is_sentence, block in groupby(lines, lambda line: bool(line[1].strip())):
        rows = [(number, line.split("\t")) for number, line in block]
        if is_sentence and (words := [row[at] for _, row in rows if row[0].isdecimal() and at < len(row)]):
            changes[f"CoNLL-U sentences read from column {column!r}"] += 1
            yield rows[0][0], " ".join(word.strip() for word in words) + "\n"
