"""Analogies: a is to b as c is to what? The answer is the nearest other word to b − a + c."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from w2vbench.errors import InputError
from w2vbench.files.reading import read_lines
from w2vbench.quality.score import Score, is_applicable
from w2vbench.quality.vectors import Vectors, fold_case, unit_rows

# Blocks this small stay in the CPU's cache, and bound the memory at any vocabulary size.
_CANDIDATES_AT_ONCE, _QUESTIONS_AT_ONCE = 2_048, 32

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Analogies:
    name: str
    questions_by_section: Mapping[str, Sequence[Sequence[str]]]


def read_analogies(path: Path, name: str) -> Analogies:
    """Read four words a line, under headings such as `: capitals`."""
    sections: dict[str, list[list[str]]] = {}
    section = "all"
    for number, line in read_lines(path):
        words = line.split()
        if not words or words[0].startswith("#"):
            continue
        if words[0].startswith(":"):
            section = " ".join(words).lstrip(": ")
        elif len(words) == 4:
            sections.setdefault(section, []).append([fold_case(word) for word in words])
        else:
            raise InputError(
                f"{path}, line {number}: an analogy is four words separated by spaces, but this line has "
                f"{len(words)}; mend it, or start it with # to leave it out"
            )
    if not sections:
        raise InputError(f"{path} holds no analogies; write four words a line")
    return Analogies(name, sections)


def score_analogies(vectors: Vectors, analogies: Analogies) -> dict[str, Score]:
    """The total, and for a set that has `gram…` sections as Mikolov's does, its two halves."""
    rows = vectors.row_by_folded_word
    sections = analogies.questions_by_section
    covered = [
        (section, [rows[word] for word in question])
        for section, questions in sections.items()
        for question in questions
        if all(word in rows for word in question)
    ]
    section_of = np.array([section for section, _ in covered], dtype=str)
    correct = _answer(vectors, np.array([question for _, question in covered], np.intp).reshape(-1, 4))

    def score(names: Sequence[str], parts: Mapping[str, Score]) -> Score:
        answers = correct[np.isin(section_of, names)]
        total = sum(len(sections[name]) for name in names)
        value = float(answers.mean()) if is_applicable(len(answers), total) else None
        return Score(value, len(answers), total, parts)

    scores = {analogies.name: score(list(sections), {name: score([name], {}) for name in sections})}
    if syntactic := [name for name in sections if name.startswith("gram")]:
        scores[f"{analogies.name}_semantic"] = score([n for n in sections if n not in syntactic], {})
        scores[f"{analogies.name}_syntactic"] = score(syntactic, {})
    return scores


def _answer(vectors: Vectors, questions: Rows) -> NDArray[np.bool_]:
    """Whether each question, given as four rows, is answered correctly.

    Questions share few distinct words, so each word's similarities are computed once and then only added up.
    """
    if not len(questions):
        return np.zeros(0, bool)
    folded_row = np.array([vectors.row_by_folded_word[fold_case(word)] for word in vectors.words])
    asked, positions = np.unique(questions[:, :3], return_inverse=True)
    a, b, c = positions.reshape(-1, 3).T
    asked_units = unit_rows(vectors.matrix[asked])
    best_fit = np.full(len(questions), -np.inf, np.float32)
    best_row = np.zeros(len(questions), np.intp)
    for start in range(0, len(folded_row), _CANDIDATES_AT_ONCE):
        candidates = slice(start, start + _CANDIDATES_AT_ONCE)
        plus = asked_units @ unit_rows(vectors.matrix[candidates]).T
        minus = -plus
        same_word = asked[:, None] == folded_row[candidates]
        plus[same_word] = minus[same_word] = -np.inf
        for first in range(0, len(questions), _QUESTIONS_AT_ONCE):
            some = slice(first, first + _QUESTIONS_AT_ONCE)
            fit = plus[b[some]]
            fit += minus[a[some]]
            fit += plus[c[some]]
            column = fit.argmax(axis=1)
            top = fit[np.arange(len(fit)), column]
            better = top > best_fit[some]
            best_fit[some][better] = top[better]
            best_row[some][better] = start + column[better]
    correct: NDArray[np.bool_] = (folded_row[best_row] == questions[:, 3]) & np.isfinite(best_fit)
    return correct
