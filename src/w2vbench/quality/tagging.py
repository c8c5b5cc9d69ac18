"""Read words with an IOB tag each, and tag them by their own vectors and their two neighbours'."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from w2vbench.messages import InputError, counted, quoted
from w2vbench.quality.linear import Counts, Features, Probe, f1_of, fit_and_predict, split
from w2vbench.quality.set_files import Row, SetFile, varies_most
from w2vbench.quality.vectors import Case, Matrix, RowOf
from w2vbench.tables.columns import Columns
from w2vbench.tables.dialect import split_line

_TAG = re.compile(r"O|[BIES](-[^\s,]+)?")
_FORM = "write a word first and its tag last on each line, and a blank line after each sentence"
_COLUMNS = Columns({"WORD": ["words?|tokens?|form"], "TAG": ["ner(_tags?)?|iob", "tags?|labels?"]})

Chunk = tuple[str, int, int]  # its type, and its first and last word


class Tagged(NamedTuple):
    words: tuple[str, ...]
    tags: tuple[str, ...]


class Tagging(Probe[Tagged]):
    endings = ("", "_precision", "_recall")

    @property
    def words(self) -> list[str]:
        return [word for sentence in self.test for word in sentence.words]

    def rows(self, example: Tagged, row_of: RowOf) -> list[int]:
        return [row_of[word] for word in example.words]

    def texts(self, examples: Sequence[Tagged]) -> list[str]:
        return [word for sentence in examples for word in sentence.words]

    def embed(self, examples: Sequence[Tagged], word_vectors: Callable[[Tagged], Matrix]) -> Matrix:
        return np.concatenate(list(map(word_vectors, examples)))

    def outcomes(self, training: Features, test: Features) -> Counts:
        tags = [tag for sentence in self.training for tag in sentence.tags]
        predicted = iter(
            fit_and_predict(_in_windows(training, self.training), tags, _in_windows(test, self.test))
        )
        return np.array(
            [count_chunks(list(islice(predicted, len(one.tags))), one.tags) for one in self.test], float
        )

    def metrics(self, totals: Counts) -> dict[str, float]:
        hits, claimed, true = totals
        values = f1_of(hits, claimed, true), hits / max(claimed, 1), hits / max(true, 1)
        return dict(zip(self.endings, map(float, values), strict=True))


def _in_windows(words: Features, sentences: Sequence[Tagged]) -> Features:
    """Put each word's vector between those of its two neighbours in the sentence."""
    from scipy.sparse import diags_array, hstack

    is_followed = np.ones(words.shape[0], np.float32)
    is_followed[np.cumsum([len(one.words) for one in sentences]) - 1] = 0
    next_word = diags_array(is_followed[:-1], offsets=1, shape=(words.shape[0],) * 2).tocsr()
    parts = [next_word.T @ words, words, next_word @ words]
    return np.hstack(parts) if isinstance(words, np.ndarray) else hstack(parts, format="csr")


def count_chunks(predicted: Sequence[str], tags: Sequence[str]) -> tuple[int, int, int]:
    """Count the chunks that are right, those that were predicted, and those that there are."""
    claimed = _chunks(predicted)
    true = _chunks(tags)
    return len(claimed & true), len(claimed), len(true)


def _chunks(tags: Sequence[str]) -> set[Chunk]:
    """Return the chunks that the tags mark. As in CoNLL's scorer, an I with nothing to continue starts one."""
    chunks: list[Chunk] = []
    open_type = None
    for at, tag in enumerate(tags):
        place, _, kind = tag.partition("-")
        if place in "IE" and kind == open_type:
            chunks[-1] = (kind, chunks[-1][1], at)
        elif place != "O":
            chunks.append((kind, at, at))
        open_type = kind if place in "BI" else None
    return set(chunks)


def read_tagging(
    paths: Sequence[Path],
    name: str,
    encoding: str | None,
    columns: Sequence[str] = (),
    case: Case = Case.EXACT_FIRST,
) -> Tagging:
    notes: list[str] = []
    parts = [_read(path, encoding, _COLUMNS.for_file(name, columns), notes) for path in paths]
    training, test = split(paths, parts, lambda one: one.words, lambda one: bool(_chunks(one.tags)))
    if len({tag for sentence in training for tag in sentence.tags}) < 2:
        raise InputError(f"{paths[0]} has only one tag, so there is nothing to learn; {_FORM}")
    if not (chunks := sum(len(_chunks(sentence.tags)) for sentence in test)):
        raise InputError(f"{paths[-1]} has no chunk to test on; add sentences with B- and I- tags")
    summary = f"{len(training):,} sentences to learn from, {len(test):,} with {chunks:,} chunks to test on"
    return Tagging(name, training, test, "; ".join([summary, *dict.fromkeys(notes)]), case)


def _read(path: Path, encoding: str | None, columns: Columns, notes: list[str]) -> list[Tagged]:
    file = SetFile(path, encoding, columns, _split, screen=iter)
    sentences = list(_sentences(file))
    if not (rows := [row for sentence in sentences for row in sentence]):
        raise InputError(f"{path} holds no sentences; {_FORM}")
    where = rows[0].place
    first = rows[0].fields
    places = columns.find(where, file.header, first) or _by_content([row.fields for row in rows])
    if not places:
        raise columns.unclear(where, file.header or first)
    if len(first) > 2:
        notes.append(columns.summary([at % len(first) for at in places], file.header))
    if not file.delimiter:
        sentences = [_as_rows_of_words(row, places) for row in rows]
    pairs = ([_word_and_tag(row, places, columns) for row in one] for one in sentences if one)
    return [Tagged(*zip(*sentence, strict=True)) for sentence in pairs]


def _sentences(file: SetFile) -> Iterator[list[Row]]:
    """Yield the rows between blank lines."""
    sentence: list[Row] = []
    for row in file.rows:
        starts_a_document = row.fields[0] == "-DOCSTART-"
        if sentence and (starts_a_document or row.number != sentence[-1].number + 1):
            yield sentence
            sentence = []
        # Inside a sentence, `#` is a word.
        is_comment = not sentence and re.match("#( |$)", row.fields[0]) and not _TAG.fullmatch(row.fields[-1])
        if not (starts_a_document or (is_comment and file.delimiter)):
            sentence.append(row)
    yield sentence


def _as_rows_of_words(row: Row, places: Sequence[int]) -> list[Row]:
    """Unfold a record of JSON or Parquet, which is a whole sentence."""
    word, tag = (at % len(row.fields) for at in places)
    words, tags = (row.lists.get(at, row.fields[at].split()) for at in (word, tag))
    if len(words) != len(tags) or not (row.lists or words[1:]):
        raise InputError(
            f"{row.place}: {counted(len(words), 'word')} and {counted(len(tags), 'tag')}; "
            "write a sentence in each record, as a list of its words and a list of their tags"
        )
    return [
        replace(row, fields=[{word: pair[0], tag: pair[1]}.get(at, "") for at in range(len(row.fields))])
        for pair in zip(words, tags, strict=True)
    ]


def _split(line: str, delimiter: str) -> list[str]:
    if line.rstrip().endswith('"') and delimiter in line:  # no tag ends in a quote
        return split_line(line, delimiter)
    # Quotes are words here, and so is any other space.
    *fields, last = re.split(" *\t+ *" if "\t" in line.strip() else " +", line.strip(" \t"))
    return [*fields, last.strip()]


def _by_content(rows: Sequence[Sequence[str]]) -> list[int] | None:
    """Guess the columns. CoNLL has the word first and the tag last; some files number their words in front."""
    if (width := len(rows[0])) <= 2:
        return [0, -1]
    textual = [
        at for at in range(width - 1) if not all("".join(row[at : at + 1]).isdecimal() for row in rows)
    ]
    if textual[:1] == [0] and varies_most(rows, [0], [at for at in textual[1:] if _differs(rows, at)]):
        return [0, -1]
    return [1, -1] if width == 3 and textual == [1] else None


def _differs(rows: Sequence[Sequence[str]], at: int) -> bool:
    """Return whether a column mostly differs from the first. A lemma, or a copy of the word, does not."""
    return 2 * sum("".join(row[at : at + 1]).lower() != row[0].lower() for row in rows) > len(rows)


def _word_and_tag(row: Row, places: Sequence[int], columns: Columns) -> tuple[str, str]:
    fields = row.fields
    word, tag = places
    if len(fields) <= max(1, word, tag):
        raise InputError(f"{row.place}: the tag is missing; {_FORM}")
    if not _TAG.fullmatch(fields[tag]):
        advice = f"{_FORM}, or name their columns with {columns.flag}"
        if row.lists and fields[tag].isdecimal():
            advice = "save the tags' names in place of their numbers"
        raise InputError(f"{row.place}: {quoted(fields[tag], 40)} is not O, B-TYPE or I-TYPE; {advice}")
    return fields[word], fields[tag]
