"""What the library returns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from w2vbench.quality.score import Score
from w2vbench.report import wording
from w2vbench.report.choice import choose
from w2vbench.report.console import as_text
from w2vbench.report.findings import as_markdown, print_findings
from w2vbench.report.overview import Board, Overview
from w2vbench.report.scores import print_scores
from w2vbench.report.terminal import print_overview
from w2vbench.store.record import Finding, Record, Status


@dataclass(frozen=True, repr=False)
class Result:
    """One framework under one setting. Figures are medians over the rounds, and None where there is none."""

    record: Record  # all that is saved, round by round
    vectors: Path | None  # of the last round
    explanation: str | None  # of a failure: its message, with its log

    @property
    def ok(self) -> bool:
        return self.status is Status.OK

    @property
    def is_sound(self) -> bool:
        """It ran to its end and wrote usable vectors for exactly the corpus's words, whatever they score."""
        return self.status in (Status.OK, Status.BELOW_THRESHOLD)

    @property
    def status(self) -> Status:
        return self.record.status

    @property
    def message(self) -> str | None:
        return self.record.message

    @property
    def time_s(self) -> float | None:
        return self.record.median(lambda finished: finished.wall_s)

    @property
    def peak_mib(self) -> float | None:
        return self.record.median(lambda finished: finished.peak_memory_mib)

    @property
    def scores(self) -> dict[str, float | None]:
        return {name: self.record.score(name) for one in self.record.rounds[:1] for name in one.quality}

    def lowest(self, score: str) -> float | None:
        """The score of the worst round."""
        known = (value for one in self.record.rounds if (value := one.quality[score]) is not None)
        return min(known, default=None)

    def __repr__(self) -> str:
        record = self.record
        outcome = wording.typical_round(record) if self.ok else f"{self.status}: {self.message}"
        return f"<{record.framework} {record.setting} on {record.corpus.name}: {outcome}>"


class Leaderboard:
    """The end of a race."""

    def __init__(self, results: Sequence[Result], board: Board) -> None:
        self.results = {board.label(row): result for row, result in zip(board.rows, results, strict=True)}
        self.verdicts = board.ranking.verdicts  # on time, memory and the main score
        self.choice = chosen.name if (chosen := choose(board)) else None  # a key of `results`
        self._overview = Overview(board.rows, board.rows)

    def __repr__(self) -> str:
        return as_text(partial(print_overview, overview=self._overview))

    def _repr_markdown_(self) -> str:
        from w2vbench.report import exports

        return exports.as_markdown(self._overview)


class Findings(list[Finding]):
    """How each metric moved from the base to the head."""

    def __init__(self, findings: Iterable[Finding], facts: Iterable[str], exit_status: int) -> None:
        super().__init__(findings)
        self.facts = list(facts)  # the sides, the pairs and any warnings, in sentences
        self.exit_status = exit_status  # of `w2vbench ab`

    @property
    def ok(self) -> bool:
        return not self.exit_status

    def __repr__(self) -> str:
        return as_text(partial(print_findings, findings=self))

    def _repr_markdown_(self) -> str:
        return as_markdown(self, self.facts)


class Scores(dict[str, Score]):
    """By the name of each set."""

    def __repr__(self) -> str:
        return as_text(partial(print_scores, scores=self))
