"""Analogies: a is to b as c is to what? The answer is the nearest other word to b − a + c."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from w2vbench.quality.score import Score, groups_of, influences_on_share, is_applicable, share_interval
from w2vbench.quality.vectors import Case, Matrix, Vectors, fold_case, unit_rows

# Blocks this small stay in the CPU's cache, and bound the memory at any vocabulary size.
_CANDIDATES_AT_ONCE, _QUESTIONS_AT_ONCE = 2_048, 32

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Analogies:
    name: str
    items: Mapping[str, Sequence[Sequence[str]]]  # by section
    account: str
    limit: int  # questions and answers come from this many of the commonest words
    case: Case = Case.IGNORED

    @property
    def content(self) -> object:
        return {name: [list(map(fold_case, one)) for one in section] for name, section in self.items.items()}

    def half(self, which: int) -> Self:
        """Questions with one answer stay together."""
        answers = set(sorted({one[3] for section in self.items.values() for one in section})[which::2])
        halved = {name: [one for one in section if one[3] in answers] for name, section in self.items.items()}
        return replace(self, items=halved)

    def score(self, vectors: Vectors) -> dict[str, Score]:
        """The total, and for a set that has `gram…` sections as Mikolov's does, its two halves."""
        vectors, sections = vectors.commonest(self.limit), list(self.items)
        rows = vectors.row_of(self.case)
        asked = [
            [section, *(rows[word] for word in question)]
            for section, questions in enumerate(self.items.values())
            for question in questions
        ]
        covered = (table := np.array(asked, np.intp).reshape(-1, 5))[table.min(axis=1) >= 0]
        correct = _answer(vectors, covered[:, 1:], self.case)

        def score(names: Sequence[str], parts: Mapping[str, Score]) -> Score:
            among = np.isin(covered[:, 0], list(map(sections.index, names)))
            answers, total = correct[among], sum(len(self.items[name]) for name in names)
            if not is_applicable(len(answers), total):
                return Score(None, len(answers), total, sections=parts)
            share = float(answers.mean())
            interval = share_interval(share, _trials(answers, expected := covered[among, 4]))
            influences = influences_on_share(groups_of(expected), answers) if parts else ()
            return Score(share, len(answers), total, interval, parts, influences=influences)

        scores = {self.name: score(sections, {name: score([name], {}) for name in sections})}
        if syntactic := [name for name in sections if name.startswith("gram")]:
            scores[f"{self.name}_semantic"] = score([name for name in sections if name not in syntactic], {})
            scores[f"{self.name}_syntactic"] = score(syntactic, {})
        return scores


def _trials(correct: NDArray[np.bool_], answer_rows: Rows) -> float:
    """How many independent questions these are worth: those with one answer tend to fail together."""
    share = correct.mean()
    scatter = np.square(np.bincount(answer_rows, correct - share)).sum()
    worth = share * (1 - share) * len(correct) ** 2 / scatter if scatter else len(set(answer_rows))
    return float(min(worth, len(correct)))


def _answer(vectors: Vectors, questions: Rows, case: Case) -> NDArray[np.bool_]:
    """Whether each question, given as four rows, is answered correctly.

    Questions share few distinct words, so each word's similarities are computed once and then only added up.
    The expected answers are tried first, so that a question can be dropped as soon as any other word beats them.
    """
    if not len(questions):
        return np.zeros(0, bool)
    folded_row = _rows_stood_for(vectors.words, np.unique(questions).tolist(), case)
    asked, positions = np.unique(questions[:, :3], return_inverse=True)
    positions, asked_units = positions.reshape(-1, 3), unit_rows(vectors.matrix[asked])
    best_fit, correct = np.full(len(questions), -np.inf, np.float32), np.zeros(len(questions), bool)
    is_expected = np.isin(folded_row, questions[:, 3])
    for are_answers, rows in (True, np.flatnonzero(is_expected)), (False, np.flatnonzero(~is_expected)):
        for start in range(0, len(rows), _CANDIDATES_AT_ONCE):
            candidates = rows[start : start + _CANDIDATES_AT_ONCE]
            open_questions = np.flatnonzero(correct | are_answers)
            similarities = asked_units @ unit_rows(vectors.matrix[candidates]).T
            same_word = asked[:, None] == folded_row[candidates]
            fit, column = _best_candidates(similarities, same_word, positions[open_questions])
            better = fit > best_fit[open_questions]
            changed = open_questions[better]
            best_fit[changed] = fit[better]
            correct[changed] = folded_row[candidates[column[better]]] == questions[changed, 3]
    return correct


def _rows_stood_for(words: Sequence[str], in_the_set: Sequence[int], case: Case) -> Rows:
    """`King` counts as the set's `king`, unless the set itself tells the two apart."""
    by_folded = {case.fold(words[row]): row for row in reversed(in_the_set)}
    rows = np.array([by_folded.get(case.fold(word), row) for row, word in enumerate(words)])
    rows[in_the_set] = in_the_set
    return rows


def _best_candidates(plus: Matrix, same_word: NDArray[np.bool_], positions: Rows) -> tuple[Matrix, Rows]:
    minus = -plus
    plus[same_word] = minus[same_word] = -np.inf
    best, columns = np.empty(len(positions), np.float32), np.empty(len(positions), np.intp)
    for first in range(0, len(positions), _QUESTIONS_AT_ONCE):
        some = slice(first, first + _QUESTIONS_AT_ONCE)
        a, b, c = positions[some].T
        fit = plus[b]
        fit += minus[a]
        fit += plus[c]
        columns[some] = fit.argmax(axis=1)
        best[some] = fit[np.arange(len(fit)), columns[some]]
    return best, columns
