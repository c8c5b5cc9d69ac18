"""Put the answer, the tables and the charts on one page."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial

from w2vbench import __version__
from w2vbench.gate.steps import FEWEST_RUNS
from w2vbench.messages import counted, without_control_codes
from w2vbench.report.html import charts, history, ratios, trade_off, trends
from w2vbench.report.html.cards import cards, entries_to_reproduce
from w2vbench.report.html.drawing import Chart
from w2vbench.report.notes import skips_and_warnings
from w2vbench.report.overview import Board, Overview
from w2vbench.report.steps import steps_of
from w2vbench.report.table import Table
from w2vbench.report.tables import scaling_tables

# A large sweep has a table for every setting, but a browser cannot draw charts for them all.
_MOST_CHARTED_BOARDS = 24
_MOST_UNFOLDED_BOARDS = 3
_HISTORY = "History"
_SHAPES_AND_FRONTIER = (
    "Points of different shapes did different work, or ran on different machines. No training beats the frontier "
    "at its time by more than the set's own margin, which the bars show."
)


@dataclass(frozen=True)
class Section:
    title: str
    charts: list[Chart]
    tables: list[Table] = field(default_factory=list)
    note: str = ""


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
        Section(
            "Quality against time", list(trade_off.quality_against_time(overview)), note=_SHAPES_AND_FRONTIER
        ),
        Section("Machines side by side", of_each_board(charts.machines)),
        Section("Time by phase", of_each_board(charts.phases)),
        Section("Memory", of_each_board(charts.peak_memory, charts.memory_over_time)),
        Section("Quality", of_each_board(charts.quality, charts.analogy_sections)),
        Section("Scaling", curves, scaling_tables(overview)),
        Section(_HISTORY, of_each_board(partial(history.history, overview))),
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
    all_cards, steps = cards(overview), steps_of(overview)
    by_title = {section.title: section for section in sections(overview)}
    past = by_title.pop(_HISTORY, Section(_HISTORY, []))
    return templates.get_template("page.html").render(
        version=__version__,
        counted=counted,
        places=Board(overview.current),
        cards=all_cards,
        is_short=len(all_cards) <= _MOST_UNFOLDED_BOARDS,
        skips=skips,
        warnings=warnings,
        sections=list(by_title.values()),
        history=replace(past, note=_about_the_history(overview, len(steps))),
        steps=steps,
        entries=entries_to_reproduce(overview, all_cards),
        anchors={row: f"row{number}" for number, row in enumerate(overview.current, 1)},
        plotly=get_plotlyjs(),
    )


def _about_the_history(overview: Overview, steps: int) -> str:
    longest = max((len(runs) for board in overview.boards for runs in overview.history(board)), default=0)
    if not longest:
        return (
            "There is no history yet: no leaderboard's training was run twice with the same corpus, settings "
            "and machine. Run one again, and its time, memory and score are drawn here."
        )
    if longest < FEWEST_RUNS:
        return f"Steps in time, memory or a score are looked for once a benchmark has {FEWEST_RUNS} runs."
    found = f"{counted(steps, 'step')} in time, memory or a score" if steps else "No step was found"
    return f"{found}, in up to {longest:,} runs of a benchmark."
