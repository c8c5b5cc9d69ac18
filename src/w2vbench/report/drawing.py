"""The look of every chart. Charts are Plotly's plain dictionaries, which cost far less to build than its objects."""

import html
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from w2vbench.store.record import MEMORY, TIME

Trace = dict[str, Any]
Point = tuple[float, float]  # seconds, and a score

GREY = "#888"
GUIDE = {"mode": "lines", "hoverinfo": "skip", "line": {"color": GREY, "width": 1, "dash": "dot"}}
UNITS = {TIME: "seconds", MEMORY: "peak MiB"}

# Okabe and Ito's colours, which colour-blind readers can tell apart. Grey stands for their black in dark mode.
_COLOURS = {
    "gensim": "#0072B2",
    "originalc": "#009E73",
    "tensorflow": "#E69F00",
    "spark": "#D55E00",
    "dl4j": "#CC79A7",
    "fasttext": "#56B4E9",
    "pytorch": "#D9C928",
    "paddle": "#8C564B",
    "triton": "#76B900",
    "simd": "#882255",
    "floret": "#6F5BD0",
    "buffalo": "#667080",
}
_OTHER_COLOURS = ("#F0308C", "#17D1C4", "#B040F0", "#5F6B00")  # each is far from all of the above
_DASHES = ("solid", "dash", "longdash", "dashdot")  # dots are for guides
_SYMBOLS = ("circle", "square", "diamond", "triangle-up")
_PATTERNS = ("", "/", ".", "x")
_BAR_PX = 24
_FRAME_PX = 110
_LINES_PX = 360


@dataclass(frozen=True)
class Chart:
    title: str
    data: list[Trace]
    layout: dict[str, Any]


def colour(framework: str) -> str:
    """Return a colour that is the same in every chart and every report. Another build of a framework shares it."""
    family = _family(framework)
    return _COLOURS.get(family) or _OTHER_COLOURS[zlib.crc32(family.encode()) % len(_OTHER_COLOURS)]


def text(words: str) -> str:
    """Escape a label, in which Plotly would read tags and links."""
    return html.escape(words, quote=False)


def bar(name: str, categories: Sequence[str], values: Sequence[float | None], **more: object) -> Trace:
    along = {"y": list(map(text, categories)), "x": list(values), "orientation": "h"}
    return {"type": "bar", "name": text(name), **along, "xhoverformat": ".4~r", **more}


def line(name: str, x: Sequence[object], y: Sequence[float | None], **more: object) -> Trace:
    along = {
        "x": list(x),
        "y": list(y),
        "mode": "lines+markers",
        "xhoverformat": ".4~r",
        "yhoverformat": ".4~r",
    }
    return {"type": "scatter", "name": text(name), **along, **more}


def frontier(points: Sequence[Point], margins: Sequence[float] = ()) -> list[Point]:
    """Return the points that no faster one matches, fastest first. A gain within a point's margin is no gain."""
    with_margins = zip(points, margins or [0] * len(points), strict=True)
    best: list[Point] = []
    for (seconds, score), margin in sorted(with_margins, key=lambda one: (one[0][0], -one[0][1])):
        if not best or score - margin > best[-1][1]:
            best.append((seconds, score))
    return best


def frontier_line(name: str, points: Sequence[Point], margins: Sequence[float] = ()) -> Trace:
    """Draw the frontier as steps. It goes on to the slowest point, so that it shows even where one beats all."""
    times, scores = zip(*frontier(points, margins), strict=True)
    steps = GUIDE | {"line": {"color": GREY, "width": 1.5, "shape": "hv"}}
    return line(name, [*times, max(points)[0]], [*scores, scores[-1]], **steps)


def coloured(traces: Sequence[tuple[str, Trace]]) -> list[Trace]:
    """Give each trace its framework's colour. A dash or a pattern stands for the rest of its name, for all alike."""
    rests = [trace["name"].removeprefix(text(_family(framework))) for framework, trace in traces]
    variants = list(dict.fromkeys(sorted(rests, key=bool)))
    for (framework, trace), rest in zip(traces, rests, strict=True):
        shade = colour(framework)
        variant = variants.index(rest) % len(_DASHES)
        if trace["type"] == "bar":
            trace["marker"] = {"color": shade, "pattern": {"shape": _PATTERNS[variant]}}
        else:
            trace["line"] = {"color": shade, "dash": _DASHES[variant]}
            trace["marker"] = {"color": shade, "symbol": _SYMBOLS[variant], "size": 8}
    return [trace for _, trace in traces]


def _family(framework: str) -> str:
    return framework.removesuffix("-gpu").removesuffix("-iter")


def bar_chart(title: str, traces: list[Trace], unit: str, mode: str = "group") -> Chart:
    categories = len({category for trace in traces for category in trace["y"]})
    thickness = _BAR_PX + (10 * (len(traces) - 1) if mode == "group" else 0)
    names = {"type": "category", "autorange": "reversed", "ticklabelstandoff": 6, "automargin": True}
    layout = _layout(traces, _axis(unit), names)
    height = _FRAME_PX + thickness * categories + 10 * len(traces)
    return Chart(title, traces, layout | {"barmode": mode, "height": height})


def interval_chart(title: str, rows: Mapping[str, tuple[float, float, float]], unit: str) -> Chart:
    """Draw each row's figure with the two ends of its interval."""
    figures, lows, highs = map(np.array, zip(*rows.values(), strict=True))
    ends = {"array": (highs - figures).tolist(), "arrayminus": (figures - lows).tolist(), "color": GREY}
    names = list(map(text, rows))
    dots = {
        "type": "scatter",
        "name": "",
        "mode": "markers",
        "x": figures.tolist(),
        "y": names,
        "error_x": ends,
    }
    chart = bar_chart(title, [dots | {"xhoverformat": "+.3f", "marker": {"size": 9}}], unit)
    chart.layout["xaxis"] |= {"zeroline": True, "zerolinecolor": GREY, "rangemode": "tozero"}
    return chart


def line_chart(title: str, traces: list[Trace], x_unit: str, y_unit: str, **x_axis: object) -> Chart:
    layout = _layout(traces, _axis(x_unit) | x_axis, _axis(y_unit))
    return Chart(title, traces, layout | {"height": _LINES_PX + 8 * len(traces), "showlegend": True})


def from_zero(chart: Chart) -> Chart:
    chart.layout["yaxis"]["rangemode"] = "tozero"
    return chart


def _axis(unit: str) -> dict[str, Any]:
    return {
        "title": {"text": text(unit), "standoff": 8},
        "automargin": True,
        "gridcolor": "rgba(136,136,136,0.27)",
        "zeroline": False,
    }


def _layout(traces: Sequence[Trace], x_axis: dict[str, Any], y_axis: dict[str, Any]) -> dict[str, Any]:
    return {
        "xaxis": x_axis,
        "yaxis": y_axis,
        "showlegend": len(traces) > 1,
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1,
            "yanchor": "bottom",
            "traceorder": "normal",
            "maxheight": 0.7,
        },
        "margin": {"l": 8, "r": 16, "t": 12, "b": 8},
        "hoverlabel": {"namelength": -1},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
    }
