"""`w2vbench report`: one report from any number of saved runs."""

import gc
import sys
from argparse import Namespace
from pathlib import Path

from w2vbench.gate.metrics import Limits
from w2vbench.options import PaperOptions, read_options
from w2vbench.ranking.contestant import MEAN_SCORE
from w2vbench.report.console import warn
from w2vbench.report.exports import renderer_for, write_report
from w2vbench.report.loading import load_rows
from w2vbench.report.overview import Overview
from w2vbench.store.history import History


def main(arguments: Namespace) -> int:
    paper = PaperOptions.read(arguments)
    renderer_for(arguments.output, paper)  # a wrong ending is found before the reading
    options = read_options(arguments)
    limits = Limits.parse(options.limit)
    history = History(options.output.history)
    paths = [
        history.find(str(run)) if str(run).isdecimal() and not run.exists() else run for run in arguments.runs
    ]
    gc.disable()  # a long history is millions of objects, all in use, which the collector would walk again and again
    try:
        rows = load_rows(paths or [Path("persistent")], warn, options.price_per_hour)
        limits.require_known([MEAN_SCORE, *(name for row in rows for name in row.scores)])
        for record in (row.record for row in rows if row.record and limits.given):
            record.limits |= limits.given
        write_report(Overview.of_rows(rows), arguments.output, paper)
    finally:
        gc.enable()
    print(f"wrote {arguments.output}", file=sys.stderr)
    return 0
