"""Sentences with a label each, classified by the mean of their words' vectors."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from w2vbench.errors import InputError, quoted
from w2vbench.files.prose import words_of_prose
from w2vbench.files.reading import Line, read_lines
from w2vbench.files.tables import DELIMITERS, Row, read_rows, require_width, split_line
from w2vbench.quality.probes.linear import Counts, Probe, f1_of, fit_and_predict, split
from w2vbench.quality.vectors import Matrix, fold_case

_FASTTEXT_LINE = re.compile(r"__label__(\S+)\s+(?!\s*__label__)(.*)", re.DOTALL)
_LABEL_HEADERS = ("label", "class", "category", "sentiment", "target", "intent", "topic", "tag", "y")
_TEXT_HEADERS = ("text", "sentence", "review", "document", "content", "message", "tweet", "comment")
_LINES_TO_HEADER = 10
_FORM = "write a sentence and its label on each line, separated by a tab"


class Labelled(NamedTuple):
    tokens: tuple[str, ...]
    label: str


class Classification(Probe[Labelled]):
    endings = ("", "_macro_f1")

    def rows(self, example: Labelled, row_of: Mapping[str, int]) -> list[int]:
        """A token is looked up as it stands, and failing that, without its punctuation."""
        rows = []
        for token in example.tokens:
            words = [token] if fold_case(token) in row_of else words_of_prose(token)
            found = [row_of.get(fold_case(word), -1) for word in words]
            # An unknown SKU-1 is one missing word, not two.
            rows += found if max(found, default=-1) >= 0 else found[:1]
        return rows

    def outcomes(self, features: Callable[[Labelled], Matrix]) -> Counts:
        def means(examples: Sequence[Labelled]) -> Matrix:
            return np.stack(
                [
                    words.sum(axis=0) / max(1, int(words.any(axis=1).sum()))
                    for words in map(features, examples)
                ]
            )

        labels = [example.label for example in self.training]
        predicted = np.array(fit_and_predict(means(self.training), labels, means(self.test)))
        classes = np.unique(labels)
        claimed, true = predicted[:, None] == classes, np.array([[one.label] for one in self.test]) == classes
        return np.stack([claimed & true, claimed, true], axis=1).astype(float)

    def metrics(self, totals: Counts) -> dict[str, float]:
        hits, claimed, true = totals
        f1 = f1_of(hits, claimed, true)[claimed + true > 0]
        return dict(zip(self.endings, (float(hits.sum() / true.sum()), float(f1.mean())), strict=True))


def read_classification(paths: Sequence[Path], name: str, encoding: str | None) -> Classification:
    numbered = [_read(path, read_lines(path, encoding)) for path in paths]
    sizes = Counter(example.label for example in numbered[0].values())
    if len(sizes) < 2:
        raise InputError(f"{paths[0]} needs at least two different labels; {_FORM}")
    for path, examples in zip(paths, numbered, strict=True):
        for number, example in examples.items():
            if sizes[example.label] < 2:  # a slip of the hand, or nothing to learn from
                common = ", ".join(quoted(label, 20) for label, _ in sizes.most_common(5))
                raise InputError(
                    f"{path}, line {number}: the label {quoted(example.label, 40)} has under two sentences "
                    f"to learn from (the commonest are {common}); mend it, or remove the line"
                )
    parts = [list(examples.values()) for examples in numbered]
    training, test = split(paths, parts, lambda example: example.tokens, lambda example: example.label)
    account = f"{len(training):,} sentences to learn {len(sizes):,} labels from, {len(test):,} to test on"
    return Classification(name, training, test, account)


def _read(path: Path, lines: list[Line]) -> dict[int, Labelled]:
    """By line."""
    if not (filled := [(number, line) for number, line in lines if line.strip(" \t,;")]):
        raise InputError(f"{path} holds no sentences; {_FORM}")
    rows = _fasttext_rows(path, filled) if filled[0][1].startswith("__label__") else _table_rows(path, lines)
    for number, (text, label) in rows:
        if not (text and label):
            raise InputError(
                f"{path}, line {number}: the {'label' if text else 'sentence'} is missing; {_FORM}"
            )
    if not rows:
        raise InputError(f"{path} holds only a header; {_FORM}")
    return {
        number: Labelled(tuple(text.split()), unicodedata.normalize("NFC", label).casefold())
        for number, (text, label) in rows
    }


def _fasttext_rows(path: Path, lines: list[Line]) -> list[Row]:
    rows = []
    for number, line in lines:
        if not (match := _FASTTEXT_LINE.fullmatch(line)):
            raise InputError(
                f"{path}, line {number}: expected one __label__NAME and then a sentence; mend it"
            )
        rows.append((number, [match[2].strip(), match[1]]))
    return rows


def _table_rows(path: Path, lines: list[Line]) -> list[Row]:
    """Each row's text and label. A header names their columns; without one, the label's has fewer values."""
    columns, delimiter, width = None, _likeliest_delimiter(lines), 2
    for position, (_, line) in enumerate(lines[:_LINES_TO_HEADER]):
        names = [name.casefold() for name in split_line(line, delimiter)]
        if columns := _named_columns(names):
            lines, width = lines[position + 1 :], max(at for at, name in enumerate(names, 1) if name)
            break
    rows = list(read_rows(str(path), lines, delimiter))
    for number, fields in rows:
        if len(fields) == 1:
            raise InputError(f"{path}, line {number}: the label is missing; {_FORM}")
        if not columns and all(len(other) > 2 and other[2] for _, other in rows):
            raise InputError(
                f"{path}, line {number}: {len(fields)} columns; add a header that names `text` and `label`"
            )
        require_width(str(path), (number, fields), width, delimiter)
    text, label = columns or sorted((0, 1), key=lambda at: -len({fields[at] for _, fields in rows}))
    return [(number, [fields[text], fields[label]]) for number, fields in rows]


def _likeliest_delimiter(lines: list[Line]) -> str:
    return max(
        DELIMITERS,
        key=lambda delimiter: sum(delimiter in line for _, line in lines) * (1 + (delimiter == "\t")),
    )


def _named_columns(names: list[str]) -> tuple[int, int] | None:
    text, label = (
        [names.index(name) for name in known if name in names] for known in (_TEXT_HEADERS, _LABEL_HEADERS)
    )
    if len(names) == 2 and label and " " not in names[1 - label[0]]:
        return 1 - label[0], label[0]
    return (text[0], label[0]) if text and label else None
