"""The scores of one vector file, as a table."""

from collections.abc import Mapping

from rich import box
from rich.console import Console
from rich.table import Table

from w2vbench.quality.score import Score
from w2vbench.report.console import print_table


def print_scores(console: Console, scores: Mapping[str, Score]) -> None:
    has_floors = any(score.floor is not None for score in scores.values())
    table = Table("set", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=0)
    for title in ("score", "95% interval", "coverage", "items", *["random"] * has_floors):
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
    print_table(console, table)
    console.print("The standard sets ignore case. In your own, a word as written comes first.", style="dim")
    if has_floors:
        console.print(
            "A probe's first score is accuracy for --classify, and chunk F1 for --tag.\n"
            "Under `random` is what random vectors score.",
            style="dim",
        )
