"""Saved runs for your own analysis. Both functions take what `w2vbench report` takes.

>>> load_runs("persistent").groupby("framework").time_s.median()
>>> charts("persistent")["Memory"][0].show()
"""

import warnings
from pathlib import Path

import pandas as pd
from plotly.graph_objects import Figure

from w2vbench.report.drawing import Chart, text
from w2vbench.report.exports import flat_records
from w2vbench.report.overview import Overview
from w2vbench.report.page import sections
from w2vbench.store.loading import load_records

__all__ = ["charts", "load_runs"]


def load_runs(*paths: str | Path) -> pd.DataFrame:
    """Return one row for each training of each run, with the columns of the CSV export."""
    runs = pd.DataFrame(flat_records(_overview(paths)))
    return runs.assign(started=pd.to_datetime(runs["started"], utc=True))


def charts(*paths: str | Path) -> dict[str, list[Figure]]:
    """Return the report's charts, by the title of their section."""
    return {one.title: list(map(_figure, one.charts)) for one in sections(_overview(paths))}


def _overview(paths: tuple[str | Path, ...]) -> Overview:
    named = [Path(path).expanduser() for path in paths or ["persistent"]]
    return Overview.of_records(load_records(named, warnings.warn))


def _figure(chart: Chart) -> Figure:
    title = {"text": text(chart.title), "y": 1, "yanchor": "top", "pad": {"t": 10}}
    return Figure(chart.data, chart.layout).update_layout(
        title=title, margin_t=80, height=chart.layout["height"] + 70
    )
