"""`evaluate`: score any vector file."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import Console

from w2vbench.messages import InputError
from w2vbench.options import Options, require_known
from w2vbench.plan.questions import Examination
from w2vbench.quality.coverage import require_coverage, require_frequency_order
from w2vbench.quality.next_item import HIT_RATE
from w2vbench.quality.published_vectors import is_spark_model
from w2vbench.quality.score import Score
from w2vbench.report.console import as_text, print_table, status_on_stderr, warn
from w2vbench.report.table import Cell, Column, Table

_COLUMNS: list[Column[tuple[str, Score]]] = [
    Column("set", lambda row: row[0]),
    Column("score", lambda row: "not applicable" if row[1].value is None else row[1].value, "{:.3f}"),
    Column(
        "95% interval", lambda row: "{:.3f} to {:.3f}".format(*row[1].interval) if row[1].interval else ""
    ),
    Column("coverage", lambda row: row[1].coverage, "{:.0%}"),
    Column("items", lambda row: Cell(f"{row[1].covered:,} of {row[1].total:,}", row[1].covered)),
    Column("chance", lambda row: row[1].floor, "{:.3f}"),
]


class Scores(dict[str, Score]):
    """The scores of one vector file, by the name of each set."""

    def as_json(self) -> dict[str, Any]:
        return {name: _as_json(score) for name, score in self.items()}

    def __repr__(self) -> str:
        return as_text(partial(print_scores, scores=self))


def evaluate(vectors: str | Path, *, progress: bool = True, **keywords: object) -> Scores:
    """Score a vector file or an export on the standard sets, on your own, and on a log, a graph or a text."""
    if vectors is None:
        raise InputError("there are no vectors to score; if they are a training's, its message says why")
    require_known("evaluate", keywords)
    path = Path(vectors).expanduser()
    with status_on_stderr(progress) as status:
        examination = Examination([path], Options.read(keywords), status.show, warn)
        evaluation = examination.evaluation
        for summary in evaluation.summaries:
            status.say(summary)
        model = examination.model(path)
        if loaded := model.answers.vectors:
            require_frequency_order(path, loaded, evaluation, is_unordered=is_spark_model(path))
        scores = Scores(examination.scores(model))
    if loaded:
        require_coverage(path, loaded, evaluation, scores)
    elif not scores:
        raise InputError(f"{path} has lists and no vectors; give it a later log with --fname and --next-item")
    return scores


def _as_json(score: Score) -> dict[str, Any]:
    plain: dict[str, Any] = {name: getattr(score, name) for name in ("score", "coverage", "low", "high")}
    if score.floor is not None:
        plain["floor"] = score.floor
    if score.sections:
        plain["sections"] = {name: _as_json(part) for name, part in score.sections.items()}
    return plain


def print_scores(console: Console, scores: Mapping[str, Score]) -> None:
    rows: list[tuple[str, Score]] = []
    for name, whole in scores.items():
        sections = {} if whole.value is None else whole.sections
        rows += [(name, whole), *((f"  {key}", part) for key, part in sections.items())]
    notes = []
    if HIT_RATE not in scores:
        notes.append("The standard sets ignore case. Your own sets try the exact spelling first.")
    if any(score.floor is not None for score in scores.values()):
        notes.append("`chance` is the score of random vectors, popular items or the nodes' degrees.")
    if any(name.endswith(("_macro_f1", "_recall")) for name in scores):
        notes.append("The first score of --classify is accuracy, and that of --tag is chunk F1.")
    print_table(console, Table("", rows, _COLUMNS, notes=notes))
