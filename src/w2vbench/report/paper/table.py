"""One table of a paper, with its caption, its baselines and its notes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from w2vbench.report.overview import Board
from w2vbench.report.paper import captions
from w2vbench.report.paper.columns import Column, Figure
from w2vbench.report.paper.names import Names
from w2vbench.report.rows import Row


class Line(NamedTuple):
    name: str
    figures: list[Figure]


@dataclass(frozen=True)
class PaperTable:
    """Its sentences have no full stops."""

    label: str
    title: str
    board: Board
    rows: Sequence[Row]
    columns: Sequence[Column]
    names: Names
    remarks: Sequence[str] = ()
    unlabelled: str = ""  # a setting that the rows' names leave out

    @property
    def caption(self) -> list[str]:
        marks = captions.marks(self.rows, self.columns, self.board.ranking.limits)
        return [self.title[0].upper() + self.title[1:], captions.rounds(self.rows), *marks]

    @property
    def heading(self) -> str:
        return self.names.of("framework", "Implementation")

    @property
    def lines(self) -> list[Line]:
        return [
            Line(
                self.names.row(self.board, row, self.unlabelled),
                [column.figures.get(row, Figure()) for column in self.columns],
            )
            for row in self.rows
        ]

    @property
    def baselines(self) -> list[Line]:
        """What can be scored without training."""
        floors: dict[str, dict[str, float]] = {}
        for record in (row.record for row in reversed(self.rows) if row.record):
            floors.setdefault("Random vectors", {}).update(record.floors)
            for score, by_way in record.counting_floors.items():
                for way, value in by_way.items():
                    floors.setdefault(way.removeprefix("the ").capitalize(), {})[score] = value
        shown = [column.name for column in self.columns]
        return [
            Line(way, [Figure(f"{scores[name]:.3f}" if name in scores else "") for name in shown])
            for way, scores in floors.items()
            if scores.keys() & set(shown)
        ]

    @property
    def notes(self) -> list[str]:
        metrics = list(dict.fromkeys(column.metric for column in self.columns if column.metric))
        return [
            *self.remarks,
            *dict.fromkeys(note for column in self.columns for note in column.notes),
            *captions.pairing(self.rows, self.columns),
            *captions.coverage(self.rows, metrics, self.names),
            *captions.doubts(self.board, metrics, self.names),
            *captions.set_up(self.board, self.rows, self.names),
        ]
