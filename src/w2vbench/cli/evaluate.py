"""`w2vbench evaluate`: score any vector file."""

import json
from argparse import Namespace
from typing import Any

from w2vbench.library.evaluating import evaluate
from w2vbench.options import ScoringOptions, given_flags
from w2vbench.quality.score import Score
from w2vbench.report.console import plain_console, warn
from w2vbench.report.scores import print_scores


def main(arguments: Namespace) -> int:
    scores = evaluate(arguments.vectors, **given_flags(arguments, ScoringOptions))
    if arguments.json:
        print(json.dumps({name: _as_json(score) for name, score in scores.items()}, indent=2))
    else:
        print_scores(plain_console(), scores)
    if all(score.value is None for score in scores.values()):
        warn(
            "nothing was scored, since the sets have too few of these words; "
            "bring your own with --word-pairs, --analogies or --classify"
        )
    return 0


def _as_json(score: Score) -> dict[str, Any]:
    plain: dict[str, Any] = {name: getattr(score, name) for name in ("score", "coverage", "low", "high")}
    if score.floor is not None:
        plain["floor"] = score.floor
    if score.sections:
        plain["sections"] = {name: _as_json(part) for name, part in score.sections.items()}
    return plain
