"""Put the answer, the tables and the charts on one page."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

from w2vbench import __version__
from w2vbench.errors import without_control_codes
from w2vbench.report.answer import answers
from w2vbench.report.html import charts, history, ratios, trends
from w2vbench.report.html.drawing import Chart
from w2vbench.report.notes import skips_and_warnings
from w2vbench.report.overview import Board, Overview
from w2vbench.report.steps import steps_of
from w2vbench.report.tables import Table, rankings, scaling_tables

# A large sweep has a table for every setting, but a browser cannot draw charts for them all.
_MOST_CHARTED_BOARDS = 24


@dataclass(frozen=True)
class Section:
    title: str
    charts: list[Chart]
    tables: list[Table] = field(default_factory=list)


def sections(overview: Overview) -> list[Section]:
    """Those that have anything to show."""

    def of_each_board(*kinds: Callable[[Board], Iterable[Chart]]) -> list[Chart]:
        return [
            chart
            for kind in kinds
            for board in overview.boards[:_MOST_CHARTED_BOARDS]
            for chart in kind(board)
        ]

    curves = of_each_board(trends.by_workers, partial(trends.by_corpus_size, overview))
    everything = [
        Section("Gaps to the leader", of_each_board(ratios.gaps_to_the_leader)),
        Section("Quality against time", list(trends.quality_against_time(overview))),
        Section("Machines side by side", of_each_board(charts.machines)),
        Section("Time by phase", of_each_board(charts.phases)),
        Section("Memory", of_each_board(charts.peak_memory, charts.memory_over_time)),
        Section("Quality", of_each_board(charts.quality, charts.analogy_sections)),
        Section("Scaling", curves, scaling_tables(overview)),
        Section("History", of_each_board(partial(history.history, overview))),
    ]
    return [section for section in everything if section.charts or section.tables]


def as_html(overview: Overview) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from plotly.offline import get_plotlyjs

    templates = Environment(
        loader=PackageLoader("w2vbench.report.html"),
        autoescape=True,
        finalize=lambda value: without_control_codes(value) if type(value) is str else value,  # not Markup
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    skips, warnings = skips_and_warnings(overview)
    if len(overview.boards) > _MOST_CHARTED_BOARDS:
        warnings.append(
            f"only the first {_MOST_CHARTED_BOARDS} of {len(overview.boards)} leaderboards have charts"
        )
    return templates.get_template("page.html").render(
        version=__version__,
        overview=overview,
        places=Board(overview.current),
        answers=answers(overview),
        rankings=rankings(overview),
        steps=steps_of(overview),
        skips=skips,
        warnings=warnings,
        sections=sections(overview),
        plotly=get_plotlyjs(),
    )
