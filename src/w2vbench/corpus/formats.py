"""Where the text is in a corpus file: all of it, a column of a table, a field of JSON Lines, or a wiki's articles."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from w2vbench.corpus import conllu, json_lines, mediawiki, table_column
from w2vbench.corpus.events import Order, grouped_events
from w2vbench.corpus.reading import Reading
from w2vbench.files.finding import unpacked_name
from w2vbench.files.reading import Line, decode_lines
from w2vbench.files.unpacking import Unpacked
from w2vbench.messages import InputError, Progress, silent

PIECE_CHARACTERS = 1 << 20
TABLE_SUFFIXES = (".csv", ".tsv")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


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
            documents = json_lines.documents(
                file.name, decode_lines(file, reading.encoding), reading, changes
            )
        case "table":
            documents = table_column.documents(
                file.name, decode_lines(file, reading.encoding), reading, changes
            )
        case "conllu":
            return conllu.sentences(file.name, decode_lines(file, reading.encoding), reading, changes)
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
    if file.starts_with(json_lines.MARK):
        return "json"
    if file.starts_with(conllu.MARK) and not reading.group_by:
        return "conllu"
    return "table" if reading.text_column or reading.group_by else "text"


def _in_pieces(name: str, documents: Iterable[Line]) -> Iterator[Line]:
    for number, document in documents:
        if "\0" in document or (not document.isascii() and re.search("[\ud800-\udfff]", document)):
            raise InputError(f"{name}, line {number}: its text has a NUL or half of a character; remove that")
        lines = io.StringIO(document + "\n", newline="")
        while piece := lines.readline(PIECE_CHARACTERS):
            yield number, piece
