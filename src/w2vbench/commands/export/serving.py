"""What serving the vectors costs at each precision, and what each one keeps of their quality."""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from w2vbench.commands.export.fresh import NEAREST, OwnQuestions
from w2vbench.files.writing import atomic_write, scratch_path, writing_to
from w2vbench.frameworks.contract import Command
from w2vbench.options import Precision
from w2vbench.quality.answers import Answers
from w2vbench.quality.models import Model, sample_of, shares_kept
from w2vbench.quality.neighbours import Search
from w2vbench.quality.precision import PRECISIONS, as_floats, quantised
from w2vbench.quality.score import Score
from w2vbench.quality.vectors import Vectors, unit_rows
from w2vbench.report.drawing import line, line_chart
from w2vbench.report.page import chart_page
from w2vbench.report.table import Column, Table
from w2vbench.report.wording import score_in_words
from w2vbench.run.run import Run
from w2vbench.stats.comparison import Comparison
from w2vbench.stats.metric import Metric
from w2vbench.stats.models import RISK, mean_of, paired_scores
from w2vbench.store.journal import OUTPUT_ADVICE

_MOST_WORDS_JUDGED = 100_000  # the commonest
_WORDS_WATCHED = 1_000
_LEAST_NEIGHBOURS_KEPT = 0.9


@dataclass(frozen=True)
class Cost:
    precision: Precision
    bytes: int
    load_s: float
    memory_mib: float
    query_ms: float
    neighbours_kept: float
    score: float | None
    is_level: bool  # with float32, in its score and its neighbours


@dataclass(frozen=True)
class Serving:
    costs: Sequence[Cost]
    score: str | None
    chart: Path

    @property
    def smallest_level(self) -> Precision:
        return [cost.precision for cost in self.costs if cost.is_level][-1]

    def as_json(self) -> dict[str, Any]:
        return {
            "smallest_level": self.smallest_level,
            "score": self.score,
            "costs": list(map(asdict, self.costs)),
        }

    def table(self) -> Table:
        columns: list[Column[Cost]] = [
            Column("precision", lambda cost: cost.precision),
            Column("file MB", lambda cost: cost.bytes / 1e6, "{:,.2f}"),
            Column("load s", lambda cost: cost.load_s, "{:.3f}"),
            Column("MiB", lambda cost: cost.memory_mib, "{:,.1f}"),
            Column("query ms", lambda cost: cost.query_ms, "{:,.2f}"),
            Column("neighbours kept", lambda cost: cost.neighbours_kept, "{:.0%}"),
            Column(self.score or "score", lambda cost: cost.score, "{:.3f}"),
        ]
        return Table(
            "what serving costs, with scores on the training data", self.costs, columns, can_split=True
        )

    @property
    def advice(self) -> str:
        return f"The smallest precision that is level with float32 is {self.smallest_level}."

    def as_html(self) -> str:
        def chart(title: str, unit: str, figures: Sequence[float | None]) -> Any:
            sizes = [round(cost.bytes / 1e6, 3) for cost in self.costs]
            names = [cost.precision for cost in self.costs]
            labels = {
                "mode": "lines+markers+text",
                "text": names,
                "textposition": [*["top center"] * (len(self.costs) - 1), "middle right"],
                "cliponaxis": False,
            }
            drawn = line_chart(
                title, [line(unit, sizes, figures, **labels)], "MB on disk", unit, rangemode="tozero"
            )
            drawn.layout["showlegend"] = False
            return drawn

        charts = [
            chart("Neighbours kept against size", "share kept", [cost.neighbours_kept for cost in self.costs])
        ]
        if self.score:
            name = score_in_words(self.score)
            charts.append(chart(f"Quality against size: {name}", name, [cost.score for cost in self.costs]))
        return chart_page(charts, [self.advice], [self.table()])


def measure_serving(run: Run, model: Model, questions: OwnQuestions) -> Serving | None:
    """Try every precision. A model that serves lists of its own has none."""
    vectors = model.answers.vectors
    if not vectors or model.answers.lists is not None:
        return None
    resources = _resources(run, vectors)
    judged = vectors.commonest(_MOST_WORDS_JUDGED)
    units = unit_rows(judged.matrix)
    watched = sample_of(judged.words, _WORDS_WATCHED)
    lists = {}
    scores = {}
    for precision in PRECISIONS:
        run.progress.show(f"scoring the vectors as {precision}")
        stored = Vectors(judged.words, as_floats(quantised(units, precision), units.shape[1]))
        lists[precision] = Search.by_cosine(stored).lists(watched, NEAREST)
        scores[precision] = questions.scores(Answers(stored))
    metric = questions.main_score(scores["float32"])
    costs = []
    for precision, measured in zip(PRECISIONS, resources, strict=True):
        kept = fmean(shares_kept(lists["float32"], lists[precision]).values())
        score, is_level = _score_and_verdict(metric, scores["float32"], scores[precision])
        is_level &= kept >= _LEAST_NEIGHBOURS_KEPT
        costs.append(Cost(precision, **measured, neighbours_kept=kept, score=score, is_level=is_level))
    serving = Serving(costs, metric.name if metric else None, run.folder.path / "serving.html")
    with atomic_write(serving.chart) as file:
        file.write(serving.as_html().encode(errors="replace"))
    return serving


def _score_and_verdict(
    metric: Metric | None, exact: Mapping[str, Score], rounded: Mapping[str, Score]
) -> tuple[float | None, bool]:
    if not (metric and rounded.keys() >= set(metric.sets)):
        return None, not metric
    before, after = (mean_of([scores[name] for name in metric.sets]) for scores in (exact, rounded))
    return after.value, Comparison(metric, paired_scores(before, after), RISK).is_within_limit


def _resources(run: Run, vectors: Vectors) -> list[dict[str, Any]]:
    """Write each precision, and have a child load it and search it."""
    units = unit_rows(vectors.matrix)
    with writing_to(run.folder.path, OUTPUT_ADVICE), scratch_path(run.folder.path, ".serving-") as folder:
        folder.mkdir(mode=0o700)
        files = [folder / f"{precision}.npy" for precision in PRECISIONS]
        for precision, file in zip(PRECISIONS, files, strict=True):
            np.save(file, quantised(units, precision))
        argv = [sys.executable, "-m", "w2vbench.measure.serving", "costs", *(file.name for file in files)]
        run.run_untimed("measuring what serving costs", Command(argv), folder)
        costs = json.loads((folder / "costs").read_bytes())
        return [cost | {"bytes": file.stat().st_size} for cost, file in zip(costs, files, strict=True)]
