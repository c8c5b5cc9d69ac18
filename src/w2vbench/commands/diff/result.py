"""What `diff` found, for the terminal, JSON, a job summary and a page."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from rich.console import Console

from w2vbench.messages import counted
from w2vbench.options import Options
from w2vbench.report import findings as findings_text
from w2vbench.report.console import as_text, print_table, say
from w2vbench.report.drawing import GREY, Chart, bar, bar_chart, interval_chart
from w2vbench.report.page import chart_page
from w2vbench.report.table import Column, Table, markdown_list, markdown_text
from w2vbench.stats.gate import failing
from w2vbench.stats.metric import VOCABULARY_KEPT
from w2vbench.store.record import Finding
from w2vbench.tables.columns import some_of

_SAME_COORDINATES = 0.8  # a word's cosine with itself; two seeds give under 0.5
_NEIGHBOURS_SHOWN = 3


class Move(NamedTuple):
    word: str
    changed: float  # the share of its nearest
    before: Sequence[str]
    after: Sequence[str]


@dataclass(frozen=True, repr=False)
class Difference:
    title: str
    options: Options
    findings: Sequence[Finding]
    scores: Mapping[str, tuple[float | None, float | None]]  # old and new
    lost_words: Sequence[str]
    added_words: Sequence[str]
    lost_share: float  # of all occurrences
    added_share: float
    neighbours_changed: float | None  # None if they share no word
    changes_by_word: Sequence[float]
    moved: Sequence[Move]
    cosine_with_itself: float | None

    @property
    def lost(self) -> int:
        return len(self.lost_words)

    @property
    def added(self) -> int:
        return len(self.added_words)

    @property
    def exit_status(self) -> int:
        """1 for a regression, and 2 if no score applies, since nothing then rules one out."""
        if failing(self.findings, self.options):
            return 1
        return 0 if any(one.metric != VOCABULARY_KEPT for one in self.findings) else 2

    @property
    def ok(self) -> bool:
        return not self.exit_status

    def as_json(self) -> dict[str, Any]:
        names = ("neighbours_changed", "lost", "added", "lost_share", "added_share", "cosine_with_itself")
        return {
            "ok": self.ok,
            "findings": [finding.model_dump(mode="json") for finding in self.findings],
            **{name: getattr(self, name) for name in names},
            "moved": [move._asdict() for move in self.moved],
        }

    def as_markdown(self) -> str:
        blocks = [f"### w2vbench: {markdown_text(self._conclusion)}", markdown_list(self._sentences())]
        for table in self._tables():
            blocks += findings_text.markdown_blocks(table)
        return "\n\n".join(filter(None, blocks)) + "\n"

    def as_html(self) -> str:
        return chart_page(list(self._charts()), [self._conclusion, *self._sentences()], list(self._tables()))

    def __repr__(self) -> str:
        return as_text(self._print)

    def _repr_markdown_(self) -> str:
        return self.as_markdown()

    def _print(self, console: Console) -> None:
        for table in self._tables():
            print_table(console, table)
        say(console, "\n".join(["", *self._sentences(), self._conclusion]))

    @property
    def _conclusion(self) -> str:
        if self.exit_status == 2:
            return (
                "No score applies, so a regression is not ruled out. Add questions that neither has seen, "
                "with --fname, --edges or a set of your own."
            )
        outcome = "No regression was found" if self.ok else "The new model fails"
        return f"{outcome}: {findings_text.summary(self.findings)}."

    def _sentences(self) -> Iterator[str]:
        for what, words, share in (
            ("Lost", self.lost_words, self.lost_share),
            ("Added", self.added_words, self.added_share),
        ):
            if words:
                yield f"{what}: {counted(len(words), 'word')}, {share:.1%} by frequency, such as {some_of(words[:3])}."
        if not (self.lost or self.added):
            yield "Both have the same words."
        if self.neighbours_changed is not None:
            yield f"Of a word's {self.options.top_k} nearest neighbours, {self.neighbours_changed:.0%} changed."
        if (cosine := self.cosine_with_itself) is not None:
            outcome = (
                "they share their coordinates"
                if cosine >= _SAME_COORDINATES
                else "never mix vectors of the two"
            )
            yield f"A typical word's old and new vectors have a cosine of {cosine:.2f}, so {outcome}."

    def _tables(self) -> Iterator[Table]:
        (table,) = findings_text.tables(self.findings)
        metric, *others = table.columns
        sides: list[Column[Finding]] = [
            Column("old", lambda one: self.scores.get(one.metric, (None, None))[0], "{:.3f}"),
            Column("new", lambda one: self.scores.get(one.metric, (None, None))[1], "{:.3f}"),
        ]
        yield Table(self.title, table.items, [metric, *sides, *others], notes=table.notes)
        columns: list[Column[Move]] = [
            Column("word", lambda move: move.word),
            Column("changed", lambda move: move.changed, "{:.0%}"),
            Column("near before, not after", lambda move: _only_in(move.before, move.after)),
            Column("near after, not before", lambda move: _only_in(move.after, move.before)),
        ]
        if self.moved:
            yield Table("the common words that moved most", self.moved, columns)

    def _charts(self) -> Iterator[Chart]:
        rows = {
            one.metric: (one.change, one.low, one.high)
            for one in self.findings
            if one.change is not None and one.low is not None and one.high is not None
        }
        if rows:
            yield interval_chart("The change in each score, with its 95% interval", rows, "new less old")
        if self.changes_by_word:
            words, edges = np.histogram(self.changes_by_word, np.linspace(0, 1.000001, 6))
            names = [f"{low:.0%} to {high:.0%}" for low, high in pairwise(edges)]
            bars = bar("words", names, (100 * words / words.sum()).tolist(), marker={"color": GREY})
            yield bar_chart("Words by the share of their neighbours that changed", [bars], "% of the words")


def _only_in(neighbours: Sequence[str], others: Sequence[str]) -> str:
    return ", ".join([word for word in neighbours if word not in others][:_NEIGHBOURS_SHOWN])
