"""Find the text in a corpus: plain text, a table, JSON Lines, Parquet, CoNLL-U or a dump of Wikipedia."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from xml.etree.ElementTree import ParseError

from w2vbench.corpus.reading import Facts, Reading
from w2vbench.files.columns import column_index
from w2vbench.files.finding import unpacked_name
from w2vbench.files.prose import words_of_prose
from w2vbench.files.reading import LONGEST_LINE, decode_blocks, lines_in
from w2vbench.files.unpacking import PARQUET, Unpacked
from w2vbench.messages import InputError, Progress

Block = tuple[str, int, str]  # the name of its file, the number of its first line or 0, and some text

_SUFFIXES = {"table": (".csv", ".tsv"), "json": (".json", ".jsonl", ".ndjson"), "conllu": (".conllu",)}
_BOM = rb"(\xef\xbb\xbf)?"
_STARTS = {
    "wiki": _BOM + rb"\s*(<\?xml[^>]*>\s*)?<mediawiki[\s>]",
    "extracted": _BOM + rb'<doc id="[^\n]*>\r?\n',
    "json": _BOM + rb'\s*((\[\s*)?(\{\s*"[^"\n]*"\s*:|\[\s*"[^"\n]*"\s*[,\]])|\[\d+(, ?\d+)+\] *\r?\n)',
    "conllu": _BOM
    + rb"(#.*\n|\r?\n)*1(-\d+)?(\t[^\t\n]+){2}\t([A-Z]+|_)(\t[^\t\n]+){2}\t(\d+|_)(\t[^\t\n]+){3}\n",
}
_WITH_ROWS = ("table", "json", "parquet")
_CONLLU_COLUMNS = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
_BLOCK_CHARACTERS = 1 << 16


def format_by_name(name: str) -> str | None:
    suffix = unpacked_name(name).suffix.lower()
    return next((kind for kind, suffixes in _SUFFIXES.items() if suffix in suffixes), None)


def format_of(file: Unpacked, reading: Reading) -> str:
    if file.starts_with(PARQUET):
        return "parquet"
    if reading.plain_text or reading.skipped_fields:
        return "text"
    by_content = (kind for kind, start in _STARTS.items() if file.starts_with(start))
    kind = format_by_name(file.name) or next(by_content, None)
    if reading.group_by or reading.where:
        return "json" if kind == "json" else "table"
    return kind or ("table" if reading.text_column else "text")


def text_of(files: Iterable[Unpacked], reading: Reading, facts: Facts, progress: Progress) -> Iterator[Block]:
    """Yield the text of these files in blocks. A block ends inside a line only if that is very long."""
    if reading.group_by:
        yield from _in_blocks("the log", _table_text(files, reading, facts, progress))
    for file in files:
        if (kind := format_of(file, reading)) in _WITH_ROWS:
            yield from _in_blocks(file.name, _table_text([file], reading, facts, progress))
        elif kind in ("wiki", "conllu"):
            read = _wiki_articles if kind == "wiki" else _conllu_sentences
            yield from _in_blocks(file.name, read(file, reading, facts.changes))
        else:
            yield from _plain_text(file, kind, reading, facts.changes)


def _plain_text(file: Unpacked, kind: str, reading: Reading, changes: Counter[str]) -> Iterator[Block]:
    number, block, gap = 0, "\n", rf"\s{re.escape(reading.separator or '')}"
    for number, block in decode_blocks(file, reading.encoding, cut_lines=not reading.skipped_fields):
        kept = block
        if kind == "extracted":
            kept, tags = re.subn(r"(?m)^(<doc id=.*|</doc)>$", "", block)
            changes["WikiExtractor's tags left out"] += tags
        elif count := reading.skipped_fields:
            kept = re.sub(rf"(?m)^((?:(?!\n)[{gap}])*[^{gap}]+){{1,{count}}}", "", block)
        yield file.name, number, kept
    if not block.endswith("\n"):
        yield file.name, number, "\n"


def _in_blocks(name: str, pieces: Iterable[str]) -> Iterator[Block]:
    waiting, size = [], 0
    for piece in pieces:
        if "\0" in piece:
            raise InputError(f"{name}: its text has a NUL character; remove that")
        waiting.append(piece.replace("\r\n", "\n").replace("\r", "\n"))
        if (size := size + len(piece)) > _BLOCK_CHARACTERS:
            yield name, 0, "".join(waiting)
            waiting, size = [], 0
    yield name, 0, "".join(waiting)


def _table_text(
    files: Iterable[Unpacked], reading: Reading, facts: Facts, progress: Progress
) -> Iterator[str]:
    from w2vbench.corpus.events import table_text  # only tables need DuckDB

    return table_text(((file, format_of(file, reading)) for file in files), reading, facts, progress)


def _conllu_sentences(file: Unpacked, reading: Reading, changes: Counter[str]) -> Iterator[str]:
    """Read Universal Dependencies' format of one word a line. Ids such as 1-2 and 1.1 mark no words."""
    column = reading.text_column or "form"
    at = column_index(file.name, column, _CONLLU_COLUMNS, "--text-column")
    lines = (line.split("\t") for _, line in lines_in(decode_blocks(file, reading.encoding)))
    for is_sentence, rows in groupby(lines, lambda row: any(map(str.strip, row))):
        if is_sentence and (words := [row[at].strip() for row in rows if row[0].isdecimal() and row[at:]]):
            changes[f"CoNLL-U sentences read from column {column!r}"] += 1
            yield " ".join(words) + "\n"


def _wiki_articles(dump: Unpacked, reading: Reading, changes: Counter[str]) -> Iterator[str]:
    """Read articles as gensim's WikiCorpus does, but without its pool, which could outlive a killed run."""
    from gensim.corpora import wikicorpus

    language = re.search(rb'xml:lang="([\w-]+)"', dump.stream.peek(1024))
    # gensim's tokenizer cuts words at combining marks, and drops those of one letter or over fifteen.
    tokenize = wikicorpus.tokenize if not language or language[1] == b"en" else words_of_prose
    try:
        for _title, markup, _id in wikicorpus.extract_pages(_Pages(dump), filter_namespaces=("0",)):
            words = tokenize(wikicorpus.filter_wiki(markup))
            if len(words) >= wikicorpus.ARTICLE_MIN_WORDS:
                changes["articles stripped of markup and lower-cased"] += 1
                yield " ".join(words) + "\n"
            else:
                changes["short pages and other pages left out"] += 1
    except (ParseError, ValueError, AttributeError) as error:
        raise InputError(f"{dump.name} is not a whole MediaWiki dump ({error}); fetch it again") from error


class _Pages:
    """A dump's stream that refuses a page too large to hold."""

    def __init__(self, dump: Unpacked) -> None:
        self._dump, self._page_size = dump, 0

    def read(self, size: int) -> bytes:
        piece = self._dump.stream.read(size)
        self._page_size = 0 if b"</page>" in piece else self._page_size + size
        if self._page_size > LONGEST_LINE:
            raise InputError(
                f"{self._dump.name} has a page of over {LONGEST_LINE >> 20} MiB; use a dump without history"
            )
        return piece
