"""`w2vbench evaluate`: score any vector file."""

import json
import sys
from argparse import Namespace
from typing import Any

from rich import box
from rich.table import Table

from w2vbench.errors import InputError
from w2vbench.quality.evaluation import Evaluation
from w2vbench.quality.score import Score
from w2vbench.quality.validity import non_finite_fault
from w2vbench.quality.vector_files import read_vectors
from w2vbench.report.console import StatusLine, plain_console, print_table


def main(arguments: Namespace) -> int:
    if arguments.analogy_limit < 4:
        raise InputError(f"--analogy-limit should be at least 4, but is {arguments.analogy_limit}")
    evaluation = Evaluation.standard(arguments.analogy_limit).with_files(
        arguments.analogies, arguments.word_pairs
    )
    status = StatusLine(plain_console(sys.stderr))
    try:
        status.show(f"reading and scoring {arguments.vectors.name}")
        vectors = read_vectors(arguments.vectors)
        if fault := non_finite_fault(vectors):
            raise InputError(f"{arguments.vectors}: {fault}; train again with a lower learning rate")
        scores = evaluation.score(vectors)
    finally:
        status.clear()
    if arguments.json:
        print(json.dumps({name: _as_json(score) for name, score in scores.items()}, indent=2))
    else:
        _print(scores)
    return 0


def _as_json(score: Score) -> dict[str, Any]:
    sections = {name: _as_json(part) for name, part in score.sections.items()}
    return {"score": score.value, "coverage": score.coverage} | ({"sections": sections} if sections else {})


def _print(scores: dict[str, Score]) -> None:
    table = Table("set", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title in ("score", "coverage", "items"):
        table.add_column(title, justify="right")
    for name, whole in scores.items():
        for label, score in [(name, whole), *((f"  {key}", part) for key, part in whole.sections.items())]:
            value = "not applicable" if score.value is None else f"{score.value:.3f}"
            table.add_row(label, value, f"{score.coverage:.0%}", f"{score.covered:,} of {score.total:,}")
    console = plain_console()
    print_table(console, table)
    console.print(
        "Case is ignored; of words that differ only in case, the first in the file counts.", style="dim"
    )
