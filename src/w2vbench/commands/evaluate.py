"""`evaluate`: score any vector file."""

from collections.abc import Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from rich.console import Console

from w2vbench.files.finding import unpacked_name
from w2vbench.messages import InputError
from w2vbench.options import Options, require_known
from w2vbench.quality.coverage import require_coverage, require_frequency_order
from w2vbench.quality.evaluation import Evaluation
from w2vbench.quality.published_vectors import is_spark_model, read_published_vectors
from w2vbench.quality.score import Score
from w2vbench.quality.vectors import non_finite_problem
from w2vbench.report.console import as_text, print_table, status_on_stderr, warn
from w2vbench.report.table import Cell, Column, Table
from w2vbench.tables.columns import chosen_columns

_COLUMNS: list[Column[tuple[str, Score]]] = [
    Column("set", lambda row: row[0]),
    Column("score", lambda row: "not applicable" if row[1].value is None else row[1].value, "{:.3f}"),
    Column(
        "95% interval", lambda row: "{:.3f} to {:.3f}".format(*row[1].interval) if row[1].interval else ""
    ),
    Column("coverage", lambda row: row[1].coverage, "{:.0%}"),
    Column("items", lambda row: Cell(f"{row[1].covered:,} of {row[1].total:,}", row[1].covered)),
    Column("random", lambda row: row[1].floor, "{:.3f}"),
]


class Scores(dict[str, Score]):
    """The scores of one vector file, by the name of each set."""

    def as_json(self) -> dict[str, Any]:
        return {name: _as_json(score) for name, score in self.items()}

    def __repr__(self) -> str:
        return as_text(partial(print_scores, scores=self))


def evaluate(vectors: str | Path, *, progress: bool = True, **keywords: object) -> Scores:
    """Score a vector file on the standard sets, and on those of `word_pairs`, `analogies`, `classify` and `tag`."""
    if vectors is None:
        raise InputError("there are no vectors to score; if they are a training's, its message says why")
    require_known("evaluate", keywords)
    options = Options.read(keywords)
    path = Path(vectors).expanduser()
    with status_on_stderr(progress) as status:
        stem = unpacked_name(path.name).stem
        of_sets = [
            one for one in options.columns if one.rpartition("=")[0] != stem or _is_a_set(stem, options)
        ]
        columns = chosen_columns([one for one in options.columns if one not in of_sets]).get(stem, [])
        evaluation = Evaluation.standard(options.analogy_limit).with_files(
            options.model_copy(update={"columns": of_sets}), status.show
        )
        for summary in evaluation.summaries:
            status.say(summary)
        status.show(f"reading {path.name}")
        words = options.words and options.words.expanduser()
        loaded = read_published_vectors(path, words, options.encoding, columns, warn, status.show)
        if problem := non_finite_problem(loaded):
            raise InputError(f"{path}: {problem}; train again with a lower learning rate")
        require_frequency_order(path, loaded, evaluation, is_unordered=is_spark_model(path))
        status.show(f"scoring {len(loaded.words):,} vectors")
        scores = Scores(evaluation.score(loaded))
    require_coverage(path, loaded, evaluation, scores)
    return scores


def _is_a_set(stem: str, options: Options) -> bool:
    """Tell whether a set has the vectors' stem, as words.csv beside words.vec does. --columns then means the set."""
    splits = [*options.classify_split, *options.tag_split]
    sets = [
        *options.word_pairs,
        *options.analogies,
        *options.classify,
        *options.tag,
        *chain.from_iterable(splits),
    ]
    return any(unpacked_name(path.name).stem == stem for path in sets)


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
    notes = ["The standard sets ignore case. In your own, a word as written comes first."]
    if any(score.floor is not None for score in scores.values()):
        notes.append("A probe's first score is accuracy for --classify, and chunk F1 for --tag.")
        notes.append("Under `random` is what random vectors score.")
    print_table(console, Table("", rows, _COLUMNS, notes=notes))
