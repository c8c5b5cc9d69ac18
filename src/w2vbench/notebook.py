"""Saved runs for your own analysis. Both functions take what `w2vbench report` takes.

>>> load_runs("persistent").groupby("framework").time_s.median()
>>> charts("persistent")["Memory"][0].show()
"""

import warnings
from pathlib import Path

import pandas as pd
from plotly.graph_objects import Figure

from w2vbench.report.exports import fields_with_verdicts
from w2vbench.report.html.drawing import Chart, text
from w2vbench.report.html.page import sections
from w2vbench.report.loading import load_rows
from w2vbench.report.overview import Overview
from w2vbench.report.rows import Row

__all__ = ["charts", "load_runs"]


def load_runs(*paths: str | Path) -> pd.DataFrame:
    """One row for each training of each run, with the columns of the CSV export."""
    runs = pd.DataFrame(fields_with_verdicts(Overview.of_rows(_rows(paths))))
    return runs.assign(started=pd.to_datetime(runs["started"], utc=True))


def charts(*paths: str | Path) -> dict[str, list[Figure]]:
    """The report's charts, by the title of their section."""
    return {one.title: list(map(_figure, one.charts)) for one in sections(Overview.of_rows(_rows(paths)))}


def _rows(paths: tuple[str | Path, ...]) -> list[Row]:
    return load_rows([Path(path).expanduser() for path in paths or ["persistent"]], warnings.warn)


def _figure(chart: Chart) -> Figure:
    title = {"text": text(chart.title), "y": 1, "yanchor": "top", "pad": {"t": 10}}
    return Figure(chart.data, chart.layout).update_layout(
        title=title, margin_t=80, height=chart.layout["height"] + 70
    )
