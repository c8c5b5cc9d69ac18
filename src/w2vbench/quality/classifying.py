"""Read sentences or ids with labels, and classify them by the mean of their words' vectors."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vbench.files.columns import Columns
from w2vbench.files.prose import words_of_prose
from w2vbench.files.reading import Line, read_lines
from w2vbench.files.tables import Row, read_rows, read_table, require_width, without_padding
from w2vbench.messages import InputError, quoted
from w2vbench.quality.linear import Counts, Probe, f1_of, fit_and_predict, odds_of_each_label, split
from w2vbench.quality.vectors import Case, Matrix, RowOf

_FORM = "write a sentence and its label on each line, separated by a tab"
_FASTTEXT_LINE = re.compile(r"__label__(\S+)\s+(?!\s*__label__)(.*)", re.DOTALL)
_COMMENT = re.compile(r"# [^\t;,|]*")  # as above a list of nodes
_COLUMNS = Columns(
    {
        "TEXT": ["text", "sentence", "review", "document", "content", "message", "tweet", "comment"],
        "LABEL": [
            "label",
            "class",
            "category",
            "sentiment",
            "target",
            "intent",
            "topic",
            "tag",
            "y",
            "group|community",
        ],
    }
)


class Labelled(NamedTuple):
    tokens: tuple[str, ...]
    label: str

    @property
    def labels(self) -> tuple[str, ...]:
        return (self.label,)


class MultiLabelled(NamedTuple):
    tokens: tuple[str, ...]
    labels: tuple[str, ...]


Example = Labelled | MultiLabelled


class Classification(Probe[Example]):
    endings = ("", "_macro_f1")

    def rows(self, example: Example, row_of: RowOf) -> list[int]:
        """Look each token up as it stands, and failing that, without its punctuation."""
        if (item := row_of["_".join(example.tokens)]) >= 0:  # as a log's `RED MUG` is trained
            return [item]
        rows = []
        for token in example.tokens:
            words = [token] if row_of[token] >= 0 else words_of_prose(token, keep_case=True)
            found = [row_of[word] for word in words]
            # An unknown SKU-1 is one missing word, not two.
            rows += found if max(found, default=-1) >= 0 else found[:1]
        return rows

    def known_items(self, rows: Sequence[Sequence[int]]) -> list[bool]:
        return [max(some, default=-1) >= 0 for some in rows]

    def outcomes(self, features: Callable[[Example], Matrix]) -> Counts:
        def means(examples: Sequence[Example]) -> Matrix:
            sentences = map(features, examples)
            return np.stack([words.sum(axis=0) / max(1, int(words.any(axis=1).sum())) for words in sentences])

        def has_label(examples: Sequence[Example]) -> NDArray[np.bool_]:
            return np.array([[label in one.labels for label in classes] for one in examples])

        labels = [label for example in self.training for label in example.labels]
        classes, training, test = sorted(set(labels)), means(self.training), means(self.test)
        true = has_label(self.test)
        if isinstance(self.training[0], MultiLabelled):
            # As in DeepWalk, the number of an id's labels is given.
            ranks = (-odds_of_each_label(training, has_label(self.training), test)).argsort().argsort()
            claimed = ranks < true.sum(axis=1, keepdims=True)
        else:
            claimed = np.array(fit_and_predict(training, labels, test))[:, None] == np.array(classes)
        return np.stack([claimed & true, claimed, true], axis=1).astype(float)

    def metrics(self, totals: Counts) -> dict[str, float]:
        """Compute micro F1, which with one label each is accuracy, and macro F1."""
        hits, claimed, true = totals
        f1 = f1_of(hits, claimed, true)[claimed + true > 0]
        return dict(zip(self.endings, (float(hits.sum() / true.sum()), float(f1.mean())), strict=True))


def read_classification(
    paths: Sequence[Path],
    name: str,
    encoding: str | None,
    columns: Sequence[str] = (),
    case: Case = Case.EXACT_FIRST,
) -> Classification:
    notes: list[str] = []
    files = [_read_labelled(path, name, encoding, columns, notes) for path in paths]
    label_of = _one_spelling({label for rows in files for _, (_, label) in rows}, case)
    if merged := len(label_of) - len(set(label_of.values())):
        notes.append(f"labels taken as another spelling of a label: {merged:,} (see --keep-case)")
    if lists := sorted(
        label for label in label_of if set(re.split(" *[|;,] *", label)) & (label_of.keys() - {label})
    ):
        notes.append(f"{quoted(lists[0], 40)} is read as one label; if it is several, write a row for each")
    numbered = [
        {number: Labelled(tuple(text.split()), label_of[label]) for number, (text, label) in rows}
        for rows in files
    ]
    labels = _require_labels_to_learn(name, paths, numbered)
    parts: Sequence[Sequence[Example]] = [list(examples.values()) for examples in numbered]
    are_ids = all(len(example.tokens) == 1 for part in parts for example in part)
    by_text = [_with_all_labels(part) for part in parts]
    if several := sum(len(one.labels) > 1 for part in by_text for one in part):
        notes.append(
            f"{several:,} ids have several labels, so the scores are micro and macro F1"
            if are_ids
            else f"{several:,} sentences come with different labels, of which only one can be predicted"
        )
    if are_ids:  # a row that comes again tells nothing new
        parts = by_text if several else [list(dict.fromkeys(part)) for part in parts]
    training, test = split(paths, parts, lambda example: example.tokens, lambda example: example.labels[0])
    noun = "ids" if are_ids else "sentences"
    summary = f"{len(training):,} {noun} to learn {labels:,} labels from, {len(test):,} to test on"
    return Classification(name, training, test, "; ".join([summary, *dict.fromkeys(notes)]), case)


def _one_spelling(labels: set[str], case: Case) -> dict[str, str]:
    """Map each label to one spelling: `Good` to `good`, and `1.0`, as pandas writes some numbers, to `1`."""
    whole = {label: stem if (stem := label.removesuffix(".0")) in labels else label for label in labels}
    return {label: case.fold(unicodedata.normalize("NFC", one)) for label, one in whole.items()}


def _require_labels_to_learn(
    name: str, paths: Sequence[Path], numbered: Sequence[dict[int, Labelled]]
) -> int:
    sizes = Counter(example.label for example in numbered[0].values())
    if len(sizes) < 2:
        raise InputError(f"{paths[0]} needs at least two different labels; {_FORM}")
    for path, examples in zip(paths, numbered, strict=True):
        for number, example in examples.items():
            if sizes[example.label] < 2:  # a slip of the hand, or nothing to learn from
                common = ", ".join(quoted(label, 20) for label, _ in sizes.most_common(5))
                advice = "fix or remove the line"
                if number == next(iter(examples)):
                    advice += f", or if it is a header, give its titles with --columns {name}=TEXT,LABEL"
                raise InputError(
                    f"{path}, line {number}: the label {quoted(example.label, 40)} has under two sentences "
                    f"to learn from (the commonest are {common}); {advice}"
                )
    return len(sizes)


def _with_all_labels(examples: Sequence[Example]) -> list[MultiLabelled]:
    labels: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for example in examples:
        labels[example.tokens].update(example.labels)
    return [MultiLabelled(tokens, tuple(sorted(some))) for tokens, some in labels.items()]


def _read_labelled(
    path: Path, name: str, encoding: str | None, chosen: Sequence[str], notes: list[str]
) -> list[Row]:
    """Read each row's text and label, from a table or from fastText's `__label__x text`."""
    lines = read_lines(path, encoding)
    if not (filled := [(number, line) for number, line in lines if line.strip(" \t,;")]):
        raise InputError(f"{path} holds no sentences; {_FORM}")
    if filled[0][1].startswith("__label__"):
        rows = [_fasttext_row(path, line) for line in filled]
    else:
        rows = _table_rows(path, lines, _COLUMNS.for_file(name, chosen), notes)
    for number, (text, label) in rows:
        if not (text and label):
            raise InputError(
                f"{path}, line {number}: the {'label' if text else 'sentence'} is missing; {_FORM}"
            )
    return rows


def _fasttext_row(path: Path, line: Line) -> Row:
    if not (match := _FASTTEXT_LINE.fullmatch(line[1])):
        raise InputError(f"{path}, line {line[0]}: expected one __label__NAME and then a sentence; fix it")
    return line[0], [match[2].strip(), match[1]]


def _table_rows(path: Path, lines: list[Line], columns: Columns, notes: list[str]) -> list[Row]:
    table = read_table(str(path), dropwhile(lambda line: _COMMENT.fullmatch(line[1]), lines), columns)
    if not (rows := list(read_rows(str(path), table.lines, table.delimiter))):
        raise InputError(f"{path} holds only a header; {_FORM}")
    where, first = f"{path}, line {rows[0][0]}", without_padding(rows[0][1])
    widths = {len(without_padding(fields)) for _, fields in rows}
    if table.delimiter == " " and len(widths) > 1 and max(widths) > 2:
        raise InputError(
            f"{where}: spaces alone do not tell a text from its label; {_FORM}, or a row for each label of an id"
        )
    places = columns.find(where, table.header, first)
    width = len(table.header) or (len(first) if places or min(widths) > 2 else 2)
    if width > 2 and not places:
        raise columns.unclear(where, table.header or first)
    for number, fields in rows:
        if len(fields) == 1:
            raise InputError(f"{path}, line {number}: the label is missing; {_FORM}")
        require_width(str(path), (number, fields), width, table.delimiter)
    # Of two columns without titles, the labels' has fewer different values.
    text, label = places or sorted((0, 1), key=lambda at: -len({fields[at] for _, fields in rows}))
    if width > 2:
        notes.append(columns.summary([text, label], table.header))
    return [(number, [fields[text], fields[label]]) for number, fields in rows]
