"""Where the text is in a corpus file: all of it, a column of a table, a field of JSON Lines, or a wiki's articles."""

import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from w2vbench.corpus import mediawiki
from w2vbench.corpus.events import Document, grouped_events
from w2vbench.errors import InputError
from w2vbench.files.columns import Columns, place_of, some_of
from w2vbench.files.finding import unpacked_name
from w2vbench.files.reading import Line, decode_lines
from w2vbench.files.tables import read_table
from w2vbench.files.unpacking import Unpacked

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

    def __post_init__(self) -> None:
        if any(map(str.isalnum, self.separator or "")):
            raise InputError(
                "--separator takes punctuation, such as , or '|'; tabs and spaces always separate"
            )

    @property
    def flags(self) -> list[str]:
        given = {f"--{name.replace('_', '-')}": value for name, value in vars(self).items() if value}
        return [flag if value is True else f"{flag}={value}" for flag, value in given.items()]


def text_of(file: Unpacked, reading: Reading, changes: Counter[str]) -> Iterator[Line]:
    """Lines with their endings. A very long one comes in pieces."""
    lines = _lines(file, reading, changes)
    if not reading.separator:
        return lines
    spacing = dict.fromkeys(map(ord, reading.separator), " ")
    return ((number, line.translate(spacing)) for number, line in lines)


def _lines(file: Unpacked, reading: Reading, changes: Counter[str]) -> Iterator[Line]:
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
        return _in_pieces(file.name, grouped_events(documents, reading.group_by, changes))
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
        elif count == _RECORDS_TO_FIELD:
            _require_fields(name, list(keys), reading)
        text, group = record.get(field) or "", record.get(reading.group_by)
        tokens = text if isinstance(text, list) else [text]
        if not all(isinstance(token, str) for token in tokens):
            raise InputError(
                f"{name}, line {number}: expected text or a list of tokens; write one object a line (JSON Lines), "
                "and name its text with --text-column"
            )
        changes[f"records read from {field!r}" if record is value else "JSON lists read"] += 1
        yield Document(number, " ".join(tokens), "" if group is None else str(group))
    if keys:
        _require_fields(name, list(keys), reading)


def _require_fields(name: str, keys: list[str], reading: Reading) -> None:
    for flag, field in (
        ("--text-column", reading.text_column or _USUAL_COLUMN),
        ("--group-by", reading.group_by),
    ):
        if field and field not in keys:
            raise InputError(
                f"{name}: no record has the field {field!r} (they have {some_of(keys)}); "
                f"give {flag} the right name, {_OR_PLAIN}"
            )


def _column_texts(
    name: str, lines: Iterator[Line], reading: Reading, changes: Counter[str]
) -> Iterator[Document]:
    """A column is named by its header; or by its number, in a table that has no header."""
    text = reading.text_column or _USUAL_COLUMN
    wanted = {"--text-column": text} | ({"--group-by": reading.group_by} if reading.group_by else {})
    table = read_table(name, lines, Columns(dict.fromkeys(wanted, ()), list(wanted.values())))
    places: list[int] = []
    for number, fields in table.rows():
        places = places or _places(f"{name}, line {number}", wanted, table.header, fields, reading)
        changes[f"rows read from column {text!r}"] += 1
        yield Document(number, fields[places[0]], fields[places[1]] if reading.group_by else "")


def _places(
    where: str, wanted: dict[str, str], header: list[str], first: list[str], reading: Reading
) -> list[int]:
    if not (reading.text_column or _USUAL_COLUMN in map(str.casefold, header or first)):
        raise InputError(
            f"{where}: this is a table, and no column is named text (it has {some_of(header or first)}); "
            f"give --text-column its name, or its number if there is no header, {_OR_PLAIN}"
        )
    # Without a header that has them all, the first row shows which name is the wrong one.
    return [place_of(where, column, header or first, flag) for flag, column in wanted.items()]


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
