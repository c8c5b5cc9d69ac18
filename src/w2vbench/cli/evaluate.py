"""`w2vbench evaluate`: score any vector file."""

import json
from argparse import Namespace
from dataclasses import fields
from typing import Any

from rich import box
from rich.table import Table

from w2vbench.errors import InputError
from w2vbench.quality.evaluation import Evaluation, SetFiles
from w2vbench.quality.score import Score
from w2vbench.quality.validity import non_finite_fault
from w2vbench.quality.vector_files import read_vectors
from w2vbench.report.console import plain_console, print_table, status_on_stderr, warn


def main(arguments: Namespace) -> int:
    if arguments.analogy_limit < 4:
        raise InputError(f"--analogy-limit should be at least 4, but is {arguments.analogy_limit}")
    files = SetFiles(
        **{one.name: value for one in fields(SetFiles) if (value := getattr(arguments, one.name))}
    )
    with status_on_stderr() as status:
        evaluation = Evaluation.standard(arguments.analogy_limit).with_files(files, status.show)
        for account in evaluation.accounts:
            status.say(account)
        status.show(f"reading {arguments.vectors.name}")
        vectors = read_vectors(arguments.vectors, files.encoding)
        if fault := non_finite_fault(vectors):
            raise InputError(f"{arguments.vectors}: {fault}; train again with a lower learning rate")
        status.show(f"scoring {len(vectors.words):,} vectors")
        scores = evaluation.score(vectors)
    if arguments.json:
        print(json.dumps({name: _as_json(score) for name, score in scores.items()}, indent=2))
    else:
        _print(scores)
    if all(score.value is None for score in scores.values()):
        warn(
            "nothing was scored, since the sets have too few of these words; "
            "bring your own with --word-pairs, --analogies or --classify"
        )
    return 0


def _as_json(score: Score) -> dict[str, Any]:
    low, high = score.interval or (None, None)
    plain: dict[str, Any] = {"score": score.value, "coverage": score.coverage, "low": low, "high": high}
    if score.floor is not None:
        plain["floor"] = score.floor
    if score.sections:
        plain["sections"] = {name: _as_json(part) for name, part in score.sections.items()}
    return plain


def _print(scores: dict[str, Score]) -> None:
    has_floors = any(score.floor is not None for score in scores.values())
    table = Table("set", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title in ("score", "95% interval", "coverage", "items", *["random vectors"] * has_floors):
        table.add_column(title, justify="right")
    for name, whole in scores.items():
        sections = {} if whole.value is None else whole.sections
        for label, score in [(name, whole), *((f"  {key}", part) for key, part in sections.items())]:
            table.add_row(
                label,
                "not applicable" if score.value is None else f"{score.value:.3f}",
                "{:.3f} to {:.3f}".format(*score.interval) if score.interval else "",
                f"{score.coverage:.0%}",
                f"{score.covered:,} of {score.total:,}",
                *([] if score.floor is None else [f"{score.floor:.3f}"]),
            )
    console = plain_console()
    print_table(console, table)
    console.print(
        "Case is ignored; of words that differ only in case, the first in the file counts.", style="dim"
    )
    if has_floors:
        console.print(
            "A probe's first score is accuracy for --classify, and chunk F1 for --tag.", style="dim"
        )
