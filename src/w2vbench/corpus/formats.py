"""Find the text in a corpus: plain text, a table, JSON Lines, Parquet, CoNLL-U or a dump of Wikipedia."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from xml.etree.ElementTree import ParseError

from w2vbench.corpus.reading import Block, Facts, Reading
from w2vbench.files.finding import unpacked_name
from w2vbench.files.reading import LONGEST_LINE, decode_blocks, lines_in
from w2vbench.files.unpacking import Unpacked
from w2vbench.messages import InputError, Progress, quoted
from w2vbench.prose import words_of_prose
from w2vbench.tables.columns import column_index
from w2vbench.tables.kinds import kind_by_name, kind_of

_BOM = rb"(\xef\xbb\xbf)?"
_STARTS = {
    "wiki": _BOM + rb"\s*(<\?xml[^>]*>\s*)?<mediawiki[\s>]",
    "extracted": _BOM + rb'<doc id="[^\n]*>\r?\n',
    "conllu": _BOM
    + rb"(#.*\n|\r?\n)*1(-\d+)?(\t[^\t\n]+){2}\t([A-Z]+|_)(\t[^\t\n]+){2}\t(\d+|_)(\t[^\t\n]+){3}\n",
}
TAG = re.compile(r"</(?!s>)[a-zA-Z][\w:-]*>|(?i:<\?xml|<!doctype html)")
_FEWEST_TAGS, _CHARACTERS_FOR_A_TAG = 100, 2_000  # in a file that is taken for markup, wherever those are
_CONLLU_COLUMNS = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
_BLOCK_CHARACTERS = 1 << 16


def format_by_name(name: str) -> str | None:
    return "conllu" if unpacked_name(name).suffix.lower() == ".conllu" else kind_by_name(name)


def format_of(file: Unpacked, reading: Reading) -> str:
    if (kind := kind_of(file)) == "parquet" or reading.needs_a_table:
        return "table"
    if reading.plain_text or reading.skipped_fields:
        return "text"
    if kind:
        return "table"
    by_content = (kind for kind, start in _STARTS.items() if file.starts_with(start))
    return format_by_name(file.name) or next(by_content, "table" if reading.text_column else "text")


def text_of(
    source: Path, files: Iterable[Unpacked], reading: Reading, facts: Facts, progress: Progress
) -> Iterator[Block]:
    """Yield the text of these files in blocks. A block ends inside a line only if that is very long."""
    for kind, alike in groupby(files, lambda file: format_of(file, reading)):
        if kind == "table":
            from w2vbench.corpus.events import table_text  # only tables need DuckDB

            yield from _in_blocks(str(source), table_text(source, alike, reading, facts, progress))
        elif kind in ("wiki", "conllu"):
            read = _wiki_articles if kind == "wiki" else _conllu_sentences
            for file in alike:
                yield from _in_blocks(file.name, read(file, reading, facts.changes))
        else:
            for file in alike:
                blocks = _plain_text(file, kind, reading, facts.changes)
                yield from blocks if reading.plain_text else _refusing_markup(blocks)


def _refusing_markup(blocks: Iterable[Block]) -> Iterator[Block]:
    """Pass a file's blocks on, and refuse it at its end if it was full of tags."""
    tags = characters = 0
    first = ""
    for name, number, block in blocks:
        characters += len(block)
        for tag in TAG.finditer(block) if "</" in block else ():
            tags += 1
            first = (
                first
                or f"{name}, line {number + block.count(chr(10), 0, tag.start())}: {markup_problem(tag[0])}"
            )
        yield name, number, block
    if tags >= max(_FEWEST_TAGS, characters / _CHARACTERS_FOR_A_TAG):
        raise InputError(f"{first}, or if the tags are words, add --plain-text")


def markup_problem(tag: str) -> str:
    return f"it is full of markup, such as {quoted(tag)}; extract the text first"


def _plain_text(file: Unpacked, kind: str, reading: Reading, changes: Counter[str]) -> Iterator[Block]:
    number = 0
    block = "\n"
    gap = rf"\s{re.escape(reading.separator or '')}"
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
    waiting = []
    size = 0
    for piece in pieces:
        if "\0" in piece:
            raise InputError(f"{name}: its text has a NUL character; remove that")
        waiting.append(piece.replace("\r\n", "\n").replace("\r", "\n"))
        if (size := size + len(piece)) > _BLOCK_CHARACTERS:
            yield name, 0, "".join(waiting)
            waiting = []
            size = 0
    yield name, 0, "".join(waiting)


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
        self._dump = dump
        self._page_size = 0

    def read(self, size: int) -> bytes:
        piece = self._dump.stream.read(size)
        self._page_size = 0 if b"</page>" in piece else self._page_size + size
        if self._page_size > LONGEST_LINE:
            raise InputError(
                f"{self._dump.name} has a page of over {LONGEST_LINE >> 20} MiB; use a dump without history"
            )
        return piece
