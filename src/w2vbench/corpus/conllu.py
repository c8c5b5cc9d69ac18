"""The sentences of CoNLL-U, the format of Universal Dependencies, which has a word and its annotations a line."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from w2vbench.corpus.reading import Reading
from w2vbench.files.columns import place_of
from w2vbench.files.reading import Line

MARK = rb"(\xef\xbb\xbf)?(#.*\n|\r?\n)*1(-\d+)?(\t[^\t\n]+){2}\t([A-Z]+|_)(\t[^\t\n]+){2}\t(\d+|_)(\t[^\t\n]+){3}\n"
_COLUMNS = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]


def sentences(name: str, lines: Iterable[Line], reading: Reading, changes: Counter[str]) -> Iterator[Line]:
    """Ids such as 1-2 and 1.1 mark lines that are not words."""
    column = reading.text_column or "form"
    at = place_of(name, column, _COLUMNS, "--text-column")
    for is_sentence, block in groupby(lines, lambda line: bool(line[1].strip())):
        rows = [(number, line.split("\t")) for number, line in block]
        if is_sentence and (words := [row[at] for _, row in rows if row[0].isdecimal() and at < len(row)]):
            changes[f"CoNLL-U sentences read from column {column!r}"] += 1
            yield rows[0][0], " ".join(word.strip() for word in words) + "\n"
