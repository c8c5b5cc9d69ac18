"""Read and score analogies: a is to b as c is to what? The answer is the nearest other word to b − a + c."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count, permutations
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from w2vbench.messages import InputError, quoted
from w2vbench.quality.score import Score, groups_of, influences_on_share, is_applicable, share_interval
from w2vbench.quality.set_files import Row, SetFile, as_number
from w2vbench.quality.vectors import Case, Matrix, Rows, Vectors, fold_case, unit_rows
from w2vbench.tables.columns import Columns

# Blocks this small stay in the CPU's cache, and bound the memory at any vocabulary size.
_CANDIDATES_AT_ONCE, _QUESTIONS_AT_ONCE = 2_048, 32


_EXPECTED = "four words"
_MOST_PAIRS = 500  # in one section, where each is asked about beside each other
_COLUMNS = Columns(
    {
        "WORD1": ["(word|term)[ _]?(1|a|one)"],
        "WORD2": ["(word|term)[ _]?(2|b|two)"],
        "WORD3": ["(word|term)[ _]?(3|c|three)"],
        "WORD4": ["(word|term)[ _]?(4|d|four)", "target|answer|expected"],
    }
)


@dataclass(frozen=True)
class Analogies:
    name: str
    items: Mapping[str, Sequence[Sequence[str]]]  # by section
    summary: str
    limit: int  # questions and answers come from this many of the commonest words
    case: Case = Case.IGNORED
    # For a question's last two words, the other answers that are right too.
    other_answers: Mapping[tuple[str, str], Sequence[str]] = field(default_factory=dict)

    @property
    def words(self) -> list[str]:
        return [word for section in self.items.values() for question in section for word in question]

    @property
    def content(self) -> object:
        return {
            name: [list(map(fold_case, [*one[:3], *self._answers(one)])) for one in section]
            for name, section in self.items.items()
        }

    def _answers(self, question: Sequence[str]) -> list[str]:
        return [question[3], *self.other_answers.get((question[2], question[3]), ())]

    @cached_property
    def _asked(self) -> tuple[list[str], Rows]:
        """The distinct words, and a row for each right answer: its section, its four words, and its question."""
        words: dict[str, int] = defaultdict(count().__next__)
        questions = [(at, one) for at, section in enumerate(self.items.values()) for one in section]
        asked = [
            [section, words[one[0]], words[one[1]], words[one[2]], words[answer], number]
            for number, (section, one) in enumerate(questions)
            for answer in self._answers(one)
        ]
        return list(words), np.array(asked, np.intp).reshape(-1, 6)

    def half(self, which: int) -> Self:
        """Return one half of the questions. Those with one answer stay together.

        A question may recur in another order. Where that would put it in both halves, it stays in the first's.
        """
        questions = [tuple(map(fold_case, one)) for section in self.items.values() for one in section]
        half_by_answer = {answer: at % 2 for at, answer in enumerate(sorted({one[3] for one in questions}))}
        first_half: dict[frozenset[str], int] = {}
        for one in questions:
            first_half.setdefault(frozenset(one), half_by_answer[one[3]])

        def is_kept(question: Sequence[str]) -> bool:
            words = list(map(fold_case, question))
            return half_by_answer[words[3]] == first_half[frozenset(words)] == which

        return replace(
            self, items={name: list(filter(is_kept, section)) for name, section in self.items.items()}
        )

    def score(self, vectors: Vectors) -> dict[str, Score]:
        """Score the whole set, and also its two kinds if it has `gram…` sections as Mikolov's does."""
        vectors = vectors.commonest(self.limit)
        sections = list(self.items)
        rows = vectors.row_of(self.case)
        words, asked = self._asked
        table = asked.copy()
        table[:, 1:5] = np.array([rows[word] for word in words], np.intp)[asked[:, 1:5]]
        table = table[table.min(axis=1) >= 0]
        _, firsts, question_of = np.unique(table[:, 5], return_index=True, return_inverse=True)
        covered = table[firsts]
        correct = np.bincount(question_of, _answer(vectors, table[:, 1:5], self.case)) > 0

        def score(names: Sequence[str], parts: Mapping[str, Score]) -> Score:
            among = np.isin(covered[:, 0], list(map(sections.index, names)))
            answers = correct[among]
            total = sum(len(self.items[name]) for name in names)
            if not is_applicable(len(answers), total):
                return Score(None, len(answers), total, sections=parts)
            share = float(answers.mean())
            interval = share_interval(share, _effective_sample_size(answers, expected := covered[among, 4]))
            influences = influences_on_share(groups_of(expected), answers) if parts else ()
            return Score(share, len(answers), total, interval, parts, influences=influences)

        scores = {self.name: score(sections, {name: score([name], {}) for name in sections})}
        if syntactic := [name for name in sections if name.startswith("gram")]:
            scores[f"{self.name}_semantic"] = score([name for name in sections if name not in syntactic], {})
            scores[f"{self.name}_syntactic"] = score(syntactic, {})
        return scores


def _effective_sample_size(correct: NDArray[np.bool_], answer_rows: Rows) -> float:
    """Return how many independent questions these are worth: those with one answer tend to fail together."""
    share = correct.mean()
    scatter = np.square(np.bincount(answer_rows, correct - share)).sum()
    worth = share * (1 - share) * len(correct) ** 2 / scatter if scatter else len(set(answer_rows))
    return float(min(worth, len(correct)))


def _answer(vectors: Vectors, questions: Rows, case: Case) -> NDArray[np.bool_]:
    """Return whether each question, given as four rows, is answered correctly.

    Questions share few distinct words, so each word's similarities are computed once and then only added up.
    The expected answers are tried first, so that a question can be dropped as soon as any other word beats them.
    """
    if not len(questions):
        return np.zeros(0, bool)
    folded_row = _canonical_rows(vectors.words, np.unique(questions).tolist(), case)
    asked, positions = np.unique(questions[:, :3], return_inverse=True)
    positions = positions.reshape(-1, 3)
    asked_units = unit_rows(vectors.matrix[asked])
    best_fit = np.full(len(questions), -np.inf, np.float32)
    correct = np.zeros(len(questions), bool)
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


def _canonical_rows(words: Sequence[str], in_the_set: Sequence[int], case: Case) -> Rows:
    """Return the row that each word counts as: `King` as the set's `king`, unless the set tells the two apart."""
    by_folded = {case.fold(words[row]): row for row in reversed(in_the_set)}
    rows = np.array([by_folded.get(case.fold(word), row) for row, word in enumerate(words)])
    rows[in_the_set] = in_the_set
    return rows


def _best_candidates(plus: Matrix, same_word: NDArray[np.bool_], positions: Rows) -> tuple[Matrix, Rows]:
    minus = -plus
    plus[same_word] = minus[same_word] = -np.inf
    best = np.empty(len(positions), np.float32)
    columns = np.empty(len(positions), np.intp)
    for first in range(0, len(positions), _QUESTIONS_AT_ONCE):
        some = slice(first, first + _QUESTIONS_AT_ONCE)
        a, b, c = positions[some].T
        fit = plus[b]
        fit += minus[a]
        fit += plus[c]
        columns[some] = fit.argmax(axis=1)
        best[some] = fit[np.arange(len(fit)), columns[some]]
    return best, columns


def read_analogies(
    path: Path,
    name: str,
    limit: int,
    encoding: str | None = None,
    columns: Sequence[str] = (),
    case: Case = Case.IGNORED,
) -> Analogies:
    """Read four words a line, or two, under headings such as `: capitals`."""
    file = SetFile(path, encoding, _COLUMNS.for_file(name, columns))
    if not (body := [row for row in file.rows if not _section_of(row)]):
        raise InputError(f"{path} holds no analogies; write {_EXPECTED} a line")
    width = Counter(len(row.fields) for row in reversed(body)).most_common(1)[0][0]
    first = next(row for row in body if len(row.fields) == width)  # what comes before is a title
    if are_pairs := width == 2 and not columns:
        places = [0, 1]
    elif width >= 4:
        places = file.find_columns([row for row in body[body.index(first) :] if row.fields[3:]], _by_content)
    else:
        raise file.error(first, f"expected {_EXPECTED}, or two")
    sections: dict[str, list[list[str]]] = {}
    heading: list[Row] = []
    unreadable: list[Row] = []
    section = "all"
    for row in file.rows:
        words = [case.stored(row.fields[at]) for at in places if at < len(row.fields)]
        # Where spaces separate, a further word is no further column.
        is_too_long = len(row.fields) > width and (are_pairs or file.delimiter.isspace())
        if title := _section_of(row):
            section = title
        elif not (sections or unreadable) and row is not first:
            heading.append(row)
        elif len(words) == len(places) and all(words) and not is_too_long:
            sections.setdefault(section, []).append(words)
        else:
            unreadable.append(row)
    file.skip_heading(heading)
    file.skip_unreadable(
        unreadable, sum(map(len, sections.values())), "two words" if are_pairs else _EXPECTED
    )
    other_answers = _as_questions(path, sections) if are_pairs else {}
    summary = file.summary(sum(map(len, sections.values())), "question")
    return Analogies(name, sections, summary, limit, case, other_answers)


def _as_questions(path: Path, sections: dict[str, list[list[str]]]) -> dict[tuple[str, str], list[str]]:
    """Ask about each pair beside each other of its section, as BATS does. Return the other answers, from `a/b/c`."""
    other_answers = {}
    for section, lines in sections.items():
        if not 2 <= len(lines) <= _MOST_PAIRS:
            raise InputError(
                f"{path}: lines of two words need 2 to {_MOST_PAIRS} of one relation together, and {quoted(section)} "
                f"has {len(lines):,}; put a line such as `: plurals` above each relation, or write {_EXPECTED} a line"
            )
        pairs = []
        for word, answers in lines:
            answer, *others = [one.strip() for one in answers.split("/") if one.strip()] or [answers]
            pairs.append((word, answer))
            other_answers[word, answer] = others
        sections[section] = [[*one, *other] for one, other in permutations(dict.fromkeys(pairs), 2)]
    return other_answers


def _section_of(row: Row) -> str | None:
    return (" ".join(row.fields).lstrip(": ") or "all") if row.fields[0].startswith(":") else None


def _by_content(rows: Sequence[Sequence[str]]) -> list[int] | None:
    if len(first := rows[0]) == 4:
        return [0, 1, 2, 3]
    words = [at for at, text in enumerate(first) if as_number(text) is None]
    return words if len(words) == 4 else None
