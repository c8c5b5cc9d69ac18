"""Classify sentences or ids that have labels by the mean of their words' vectors."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vbench.messages import InputError, quoted
from w2vbench.prose import words_of_prose
from w2vbench.quality.label_files import FORM, read_labelled
from w2vbench.quality.linear import Counts, Features, Probe, f1_of, fit_and_predict, odds_of_each_label, split
from w2vbench.quality.set_files import Row
from w2vbench.quality.vectors import Case, Matrix, RowOf

_BETWEEN_LABELS = re.compile(" *[|;,] *")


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

    @property
    def words(self) -> list[str]:
        return [token for example in self.test for token in example.tokens]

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

    def texts(self, examples: Sequence[Example]) -> list[str]:
        return [" ".join(example.tokens) for example in examples]

    def embed(self, examples: Sequence[Example], word_vectors: Callable[[Example], Matrix]) -> Matrix:
        sentences = map(word_vectors, examples)
        return np.stack([words.sum(axis=0) / max(1, int(words.any(axis=1).sum())) for words in sentences])

    def outcomes(self, training: Features, test: Features) -> Counts:
        def has_label(examples: Sequence[Example]) -> NDArray[np.bool_]:
            return np.array([[label in one.labels for label in classes] for one in examples])

        labels = [label for example in self.training for label in example.labels]
        classes = sorted(set(labels))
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
    files = [read_labelled(path, name, encoding, columns, notes) for path in paths]
    label_of = _one_spelling({row.fields[1] for rows in files for row in rows}, case)
    if merged := len(label_of) - len(set(label_of.values())):
        notes.append(f"labels taken as another spelling of a label: {merged:,} (see --keep-case)")
    if lists := sorted(
        label for label in label_of if set(_BETWEEN_LABELS.split(label)) & (label_of.keys() - {label})
    ):
        notes.append(f"{quoted(lists[0], 40)} is read as one label; if it is several, write a row for each")
    labels = _require_labels_to_learn(name, files, label_of)
    parts: Sequence[Sequence[Example]] = [
        [Labelled(tuple(row.fields[0].split()), label_of[row.fields[1]]) for row in rows] for rows in files
    ]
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


def _require_labels_to_learn(name: str, files: Sequence[Sequence[Row]], label_of: dict[str, str]) -> int:
    sizes = Counter(label_of[row.fields[1]] for row in files[0])
    if len(sizes) < 2:
        raise InputError(f"{files[0][0].file} needs at least two different labels; {FORM}")
    for rows in files:
        # Such a label is a slip of the hand, or nothing to learn from.
        if rare := next((row for row in rows if sizes[label_of[row.fields[1]]] < 2), None):
            common = ", ".join(quoted(label, 20) for label, _ in sizes.most_common(5))
            advice = "fix or remove the line"
            if _BETWEEN_LABELS.search(rare.fields[1]):
                advice = f"if it is several labels, write a row for each label, or else {advice}"
            elif rare is rows[0]:
                advice += f", or if it is a header, give its titles with --columns {name}=TEXT,LABEL"
            raise InputError(
                f"{rare.place}: the label {quoted(rare.fields[1], 40)} has under two sentences "
                f"to learn from (the commonest are {common}); {advice}"
            )
    return len(sizes)


def _with_all_labels(examples: Sequence[Example]) -> list[MultiLabelled]:
    labels: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for example in examples:
        labels[example.tokens].update(example.labels)
    return [MultiLabelled(tokens, tuple(sorted(some))) for tokens, some in labels.items()]
