"""Find the text in a corpus file: plain text, a table's column, JSON Lines, CoNLL-U or a MediaWiki dump."""

import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from xml.etree.ElementTree import ParseError

from w2vbench.corpus.events import TIME_TITLE, Document, ItemTokenizer, group_events
from w2vbench.corpus.reading import OR_PLAIN, USUAL_COLUMN, Reading
from w2vbench.files.columns import Columns, column_index, some_of
from w2vbench.files.finding import unpacked_name
from w2vbench.files.prose import words_of_prose
from w2vbench.files.reading import Line, decode_lines
from w2vbench.files.tables import read_table
from w2vbench.files.unpacking import Unpacked
from w2vbench.messages import InputError, Progress

PIECE_CHARACTERS = 1 << 20
TABLE_SUFFIXES = (".csv", ".tsv")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")

# How a file of each format starts, perhaps after a byte-order mark.
_BOM = rb"(\xef\xbb\xbf)?"
_WIKI_START = _BOM + rb"\s*(<\?xml[^>]*>\s*)?<mediawiki[\s>]"
_JSON_START = _BOM + rb'\s*((\[\s*)?(\{\s*"[^"\n]*"\s*:|\[\s*"[^"\n]*"\s*[,\]])|\[\d+(, ?\d+)+\] *\r?\n)'
_CONLLU_START = (
    _BOM + rb"(#.*\n|\r?\n)*1(-\d+)?(\t[^\t\n]+){2}\t([A-Z]+|_)(\t[^\t\n]+){2}\t(\d+|_)(\t[^\t\n]+){3}\n"
)

_CONLLU_COLUMNS = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
_RECORDS_TO_FIND_A_FIELD = 10_000  # a field that none of these has is a mistake


def text_of(file: Unpacked, reading: Reading, changes: Counter[str], progress: Progress) -> Iterator[Line]:
    """Yield the lines of a file's text with their endings. A very long line comes in pieces."""
    lines = _lines(file, reading, changes, progress)
    if not reading.separator:
        return lines
    spacing = dict.fromkeys(map(ord, reading.separator), " ")
    return ((number, line.translate(spacing)) for number, line in lines)


def _lines(file: Unpacked, reading: Reading, changes: Counter[str], progress: Progress) -> Iterator[Line]:
    if reading.plain_text and reading.group_by:
        raise InputError("--group-by needs a table's columns, which --plain-text turns off; give only one")
    kind = "text" if reading.plain_text else format_by_name(file.name) or _format_by_content(file, reading)
    if kind == "text":
        return decode_lines(file, reading.encoding, PIECE_CHARACTERS)
    if kind == "wiki":
        return _in_pieces(file.name, _wiki_articles(file, changes))
    lines = decode_lines(file, reading.encoding)
    if kind == "conllu":
        return _conllu_sentences(file.name, lines, reading, changes)
    documents = (_json_documents if kind == "json" else _table_documents)(file.name, lines, reading, changes)
    if reading.group_by:
        return _in_pieces(file.name, group_events(file.name, documents, reading, changes, progress))
    return _in_pieces(file.name, ((document.number, document.text) for document in documents))


def format_by_name(name: str) -> str | None:
    suffix = unpacked_name(name).suffix.lower()
    formats = {"table": TABLE_SUFFIXES, "json": _JSON_SUFFIXES, "conllu": (".conllu",)}
    return next((kind for kind, suffixes in formats.items() if suffix in suffixes), None)


def _format_by_content(file: Unpacked, reading: Reading) -> str:
    if file.starts_with(_WIKI_START):
        return "wiki"
    if file.starts_with(_JSON_START):
        return "json"
    if file.starts_with(_CONLLU_START) and not reading.group_by:
        return "conllu"
    return "table" if reading.text_column or reading.group_by else "text"


def _in_pieces(name: str, documents: Iterable[Line]) -> Iterator[Line]:
    for number, document in documents:
        if "\0" in document or (not document.isascii() and re.search("[\ud800-\udfff]", document)):
            raise InputError(f"{name}, line {number}: its text has a NUL or half of a character; remove that")
        lines = io.StringIO(document + "\n", newline="")
        while piece := lines.readline(PIECE_CHARACTERS):
            yield number, piece


def _table_documents(
    name: str, lines: Iterator[Line], reading: Reading, changes: Counter[str]
) -> Iterator[Document]:
    """Read the texts of one column. It is named by its header, or by its number if the table has none."""
    wanted, as_tokens = reading.columns, ItemTokenizer(reading, changes).tokenize
    table = read_table(name, lines, Columns(dict.fromkeys(wanted, ()), list(wanted.values())))
    if not (first := next(rows := table.rows(), None)):
        return
    text, *others = _column_indices(f"{name}, line {first[0]}", table.header, first[1], reading)
    if reading.group_by and not reading.order_by:
        titled = [at for at, title in enumerate(table.header) if TIME_TITLE.fullmatch(title)]
        others += [at for at in titled if at not in others]
    time_column = reading.order_by or (table.header[others[1]] if others[1:] else "")
    change = f"rows read from column {wanted['--text-column']!r}"
    for number, fields in chain([first], rows):
        changes[change] += 1
        group, time, *_ = *(fields[at] for at in others), "", ""
        yield Document(number, as_tokens(fields[text], f"{name}, line {number}"), group, time, time_column)


def _column_indices(where: str, header: list[str], first: list[str], reading: Reading) -> list[int]:
    if not (reading.text_column or USUAL_COLUMN in map(str.casefold, header or first)):
        raise InputError(
            f"{where}: this is a table, and no column is named text (it has {some_of(header or first)}); "
            f"give --text-column its name, or its number if there is no header, {OR_PLAIN}"
        )
    # Without a header that has them all, the first row shows which name is the wrong one.
    return [column_index(where, column, header or first, flag) for flag, column in reading.columns.items()]


def _json_documents(
    name: str, lines: Iterable[Line], reading: Reading, changes: Counter[str]
) -> Iterator[Document]:
    """Read JSON Lines. A line is an object whose field holds text or tokens, or else just the tokens."""
    field = reading.text_column or USUAL_COLUMN
    keys: dict[str, object] = {}
    time_field, as_tokens = reading.order_by or "", ItemTokenizer(reading, changes).tokenize
    for count, (number, line) in enumerate(line for line in lines if line[1].strip()):
        try:
            value = json.loads(line, parse_int=str, parse_float=str)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{name}, line {number}: not whole JSON; write one object a line (JSON Lines), {OR_PLAIN}"
            ) from error
        record = value if isinstance(value, dict) else {field: value}
        if count < _RECORDS_TO_FIND_A_FIELD:
            keys |= record
            time_field = time_field or next(filter(TIME_TITLE.fullmatch, record), "")
        elif count == _RECORDS_TO_FIND_A_FIELD:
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


def _conllu_sentences(
    name: str, lines: Iterable[Line], reading: Reading, changes: Counter[str]
) -> Iterator[Line]:
    """Read Universal Dependencies' format of one word a line. Ids such as 1-2 and 1.1 mark no words."""
    column = reading.text_column or "form"
    at = column_index(name, column, _CONLLU_COLUMNS, "--text-column")
    for is_sentence, block in groupby(lines, lambda line: bool(line[1].strip())):
        rows = [(number, line.split("\t")) for number, line in block]
        if is_sentence and (words := [row[at] for _, row in rows if row[0].isdecimal() and at < len(row)]):
            changes[f"CoNLL-U sentences read from column {column!r}"] += 1
            yield rows[0][0], " ".join(word.strip() for word in words) + "\n"


def _wiki_articles(dump: Unpacked, changes: Counter[str]) -> Iterator[Line]:
    """Read articles as gensim's WikiCorpus does, but without its pool, which could outlive a killed run."""
    from gensim.corpora import wikicorpus

    language = re.search(rb'xml:lang="([\w-]+)"', dump.stream.peek(1024))
    # gensim's tokenizer cuts words at combining marks, and drops those of one letter or over fifteen.
    tokenize = wikicorpus.tokenize if not language or language[1] == b"en" else words_of_prose
    try:
        pages = wikicorpus.extract_pages(dump.stream, filter_namespaces=("0",))
        for number, (_title, markup, _id) in enumerate(pages, 1):
            words = tokenize(wikicorpus.filter_wiki(markup))
            if len(words) >= wikicorpus.ARTICLE_MIN_WORDS:
                changes["articles stripped of markup and lower-cased"] += 1
                yield number, " ".join(words)
            else:
                changes["short pages and other pages left out"] += 1
    except (ParseError, ValueError, AttributeError) as error:
        raise InputError(f"{dump.name} is not a whole MediaWiki dump ({error}); fetch it again") from error
