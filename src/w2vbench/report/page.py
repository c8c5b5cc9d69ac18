"""The report as one HTML page that works offline."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from w2vbench import __version__
from w2vbench.messages import counted, without_control_codes
from w2vbench.report import charts
from w2vbench.report.boards import Board, grouped
from w2vbench.report.cards import Card, cards_of
from w2vbench.report.drawing import Chart
from w2vbench.report.history import HistoryStep, history_charts, steps_of
from w2vbench.report.notes import run_warnings, skips_of
from w2vbench.report.overview import Overview
from w2vbench.report.reproducing import Reproduction
from w2vbench.report.scaling import scaling_tables
from w2vbench.report.table import Table
from w2vbench.report.tables import by_machine
from w2vbench.stats.steps import FEWEST_RUNS

# A large sweep has a table for every setting, but a browser cannot draw charts for them all.
_MOST_CHARTED_BOARDS = 24
_MOST_UNFOLDED_BOARDS = 3
_SHAPES_AND_FRONTIER = (
    "A colour is a framework, and a shape is a setting or a machine; click either in the legend to hide it. The "
    "frontier steps up where more time buys a score that is higher by more than its bar, which is its 95% interval."
)


@dataclass(frozen=True)
class Section:
    title: str
    charts: Sequence[Chart]
    tables: Sequence[Table] = ()
    note: str = ""
    is_printed: bool = False  # even if the reader has not unfolded it


def sections(overview: Overview) -> list[Section]:
    """Return the sections that have charts, with the history last."""
    every = [*_latest_results(overview), _history(overview, steps_of(overview))]
    return [section for section in every if section.charts]


def _latest_results(overview: Overview) -> list[Section]:
    def of_each_board(*kinds: Callable[[Board], Iterable[Chart]]) -> list[Chart]:
        boards = overview.boards[:_MOST_CHARTED_BOARDS]
        return [chart for kind in kinds for board in boards for chart in kind(board)]

    curves = of_each_board(charts.by_workers, partial(charts.by_corpus_size, overview))
    everything = [
        Section(
            "Methods",
            [chart for board in overview.methods for chart in charts.methods(board)],
            note="Higher and further left is better. Bars are each score's own 95% interval.",
            is_printed=True,
        ),
        Section("Gaps to the leader", of_each_board(charts.gaps_to_the_leader)),
        Section(
            "Quality against time",
            list(charts.quality_against_time(overview)),
            note=_SHAPES_AND_FRONTIER,
            is_printed=True,
        ),
        Section(
            "Machines side by side",
            [*charts.machines(Board(overview.of_machines)), *of_each_board(charts.machines)],
        ),
        Section("Time by phase", of_each_board(charts.phases)),
        Section("Memory", of_each_board(charts.peak_memory, charts.memory_over_time)),
        Section("Quality", of_each_board(charts.quality, charts.analogy_sections)),
        Section("Scaling", curves, scaling_tables(overview)),
    ]
    return [section for section in everything if section.charts or section.tables]


def _history(overview: Overview, steps: Sequence[HistoryStep]) -> Section:
    boards = overview.boards[:_MOST_CHARTED_BOARDS]
    drawn = [chart for board in boards for chart in history_charts(overview, steps, board)]
    return Section("History", drawn, note=_about_the_history(overview, len(steps)))


def as_html(overview: Overview) -> str:
    warnings = run_warnings(overview)
    if (count := len(overview.boards)) > _MOST_CHARTED_BOARDS:
        warnings.append(f"only the first {_MOST_CHARTED_BOARDS} of {count} leaderboards have charts")
    cards = cards_of(overview)
    steps = steps_of(overview)
    latest = _latest_results(overview)
    history = _history(overview, steps)
    return _render(
        "page.html",
        has_charts=bool(latest or history.charts),
        places=Board(overview.current).places,
        machines=by_machine(overview.of_machines) if overview.of_machines else None,
        cards=cards,
        is_short=len(cards) <= _MOST_UNFOLDED_BOARDS,
        skips=skips_of(overview),
        warnings=warnings,
        sections=latest,
        history=history,
        steps=steps,
        entries=_reproductions(overview, cards),
        anchors={record: f"row{number}" for number, record in enumerate(overview.current, 1)},
    )


def chart_page(charts: Sequence[Chart], sentences: Iterable[str], tables: Sequence[Table] = ()) -> str:
    """Return a page in the report's style, with some sentences above some charts and tables."""
    return _render("chart.html", has_charts=bool(charts), charts=charts, sentences=sentences, tables=tables)


def _render(template: str, has_charts: bool, **values: object) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from plotly.offline import get_plotlyjs

    templates = Environment(
        loader=PackageLoader("w2vbench.report"),
        autoescape=True,
        finalize=lambda value: value if hasattr(value, "__html__") else without_control_codes(str(value)),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    plotly = get_plotlyjs() if has_charts else None
    return templates.get_template(template).render(
        version=__version__, counted=counted, plotly=plotly, **values
    )


def _reproductions(overview: Overview, cards: Sequence[Card]) -> list[tuple[str, list[Reproduction]]]:
    """Group the latest records under the titles of their cards. The parts of a corpus have none, and come last."""
    everyone = Board(overview.current)
    on_cards = {record for card in cards for record in card.records}
    parts = grouped((one for one in overview.current if one not in on_cards), lambda one: one.corpus.name)
    groups = [(card.title, card.records) for card in cards]
    groups += [(records[0].corpus.name, records) for records in parts]
    return [(title, [Reproduction(one, everyone.where(one)) for one in records]) for title, records in groups]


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
