"""`w2vbench report`: one report from any number of saved runs."""

import gc
import sys
from argparse import Namespace
from pathlib import Path

from w2vbench.report.exports import renderer_for, write_report
from w2vbench.report.loading import load_rows
from w2vbench.report.overview import Overview


def main(arguments: Namespace) -> int:
    renderer_for(arguments.output)  # a wrong ending is found before the reading
    gc.disable()  # a long history is millions of objects, all in use, which the collector would walk again and again
    try:
        rows = load_rows(
            arguments.runs or [Path("persistent")], lambda text: print(f"warning: {text}", file=sys.stderr)
        )
        write_report(Overview.of_rows(rows), arguments.output)
    finally:
        gc.enable()
    print(f"wrote {arguments.output}", file=sys.stderr)
    return 0
