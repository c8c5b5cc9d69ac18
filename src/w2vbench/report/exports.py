"""A report as a file, in the format that its name asks for. Users' names and labels stay text in each."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from operator import methodcaller
from pathlib import Path

from w2vbench.files.writing import atomic_write
from w2vbench.messages import InputError, without_control_codes
from w2vbench.options import Options
from w2vbench.report.columns import flat_fields, verdict_fields
from w2vbench.report.history import steps_of
from w2vbench.report.latex import (
    latex_table,
)
from w2vbench.report.methods import which_method
from w2vbench.report.notes import run_warnings, skips_of
from w2vbench.report.overview import Overview
from w2vbench.report.page import as_html
from w2vbench.report.paper import paper_tables
from w2vbench.report.summary import summarise
from w2vbench.report.table import Column, Table, markdown_list, markdown_table, markdown_text
from w2vbench.report.tables import all_tables

_LAST_COLUMNS = ("ns_exponent", "method", "reach")  # since programs rely on the places of the others
_LIKE_A_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
_JSON_FIELDS = ("benchmark", "metric", "leader", "other", "change", "low", "high", "verdict", "note")


def renderer_for(path: Path, paper: Options | None = None) -> Callable[[Overview], str]:
    renderers: dict[str, Callable[[Overview], str]] = {
        ".html": as_html,
        ".md": as_markdown,
        ".csv": as_csv,
        ".tex": partial(as_latex, flags=paper),
        ".json": as_json,
    }
    if (ending := path.suffix.lower()) not in renderers:
        raise InputError(f"cannot tell the format of {path}; end its name in {', '.join(renderers)}")
    given = [flag for flag in ("rename", "show", "table") if paper and getattr(paper, flag)]
    if given and ending != ".tex":
        raise InputError(f"--{given[0]} shapes LaTeX tables only; end the name of {path} in .tex")
    return renderers[ending]


def write_report(overview: Overview, path: Path, paper: Options | None = None) -> None:
    text = renderer_for(path, paper)(overview)
    with atomic_write(path) as file:
        file.write(text.encode(errors="replace"))


def as_markdown(overview: Overview) -> str:
    return "\n\n".join(filter(None, _markdown_blocks(overview))) + "\n"


def _markdown_blocks(overview: Overview) -> Iterator[str]:
    yield "## word2vec benchmark"
    for methods in overview.methods:
        if statement := which_method(methods):
            yield f"**{markdown_text(methods.title)}**"
            yield markdown_text(str(statement))
    for summary in map(summarise, overview.searches_and_boards):
        yield f"**{markdown_text(summary.title)}**"
        yield markdown_text(str(summary.conclusion or ""))
        yield markdown_list([*summary.leaders, *summary.warnings()])
    for table in all_tables(overview):
        yield f"### {markdown_text(table.title)}"
        yield markdown_text(table.caption)
        yield markdown_table(table)
        yield markdown_list([*table.failures, *table.notes, *table.provenance])
    if steps := steps_of(overview):
        yield "### Steps in the history"
    for step in steps:
        yield f"**{markdown_text(step.title)}**"
        yield markdown_text(" ".join(step.sentences))
        for purpose, command in step.commands.items():
            yield f"{markdown_text(purpose)}:"
            yield f"    {without_control_codes(command)}"  # an indented block, which nothing in the command can close
    if lines := [*skips_of(overview), *run_warnings(overview)]:
        yield "### Skips and warnings"
        yield markdown_list(lines)


def as_json(overview: Overview) -> str:
    leads = (
        lead
        for board in (*overview.searches_and_boards, *overview.methods)
        for lead in board.ranking.verdicts
    )
    return (
        json.dumps([{name: getattr(lead, name) for name in _JSON_FIELDS} for lead in leads], indent=2) + "\n"
    )


def flat_records(overview: Overview) -> list[dict[str, object]]:
    """Return the fields of every record of every run. Only the latest are ranked, so only they have verdicts."""
    verdicts = {one: verdict_fields(board.ranking, one) for board in overview.boards for one in board.valid}
    predictions = [row for board in overview.methods for row in board.predictions]
    for board in overview.methods:
        ranked = (one for one in board.ranking.best_first if one not in board.trainings)
        verdicts |= {one: verdict_fields(board.ranking, one) for one in ranked}
    return [
        flat_fields(one, overview.scoring(one), bool(overview.methods)) | verdicts.get(one, {})
        for one in (*overview.everything, *predictions)
    ]


def as_csv(overview: Overview) -> str:
    records = flat_records(overview)
    names = list(dict.fromkeys(name for fields in records for name in fields))
    names.sort(key=_LAST_COLUMNS.__contains__)
    return csv_table(Table("", records, [Column(name, methodcaller("get", name)) for name in names]))


def csv_table(table: Table) -> str:
    """Write every column, with its figures unrounded."""
    lines = ([column.value(item) for column in table.columns] for item in table.items)
    titles = [column.title for column in table.columns]
    writer = csv.writer(text := io.StringIO())
    writer.writerow(map(_csv_value, titles))
    writer.writerows(map(_csv_value, line) for line in lines)
    return text.getvalue()


def _csv_value(value: object) -> object:
    return without_control_codes(as_spreadsheet_text(value)) if isinstance(value, str) else value


def as_spreadsheet_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{text}" if _LIKE_A_FORMULA.match(text) else text


def as_latex(overview: Overview, flags: Options | None = None) -> str:
    tables = map(latex_table, paper_tables(overview, flags))
    return "\n\n".join([r"% Needs \usepackage{booktabs,graphicx}.", *tables]) + "\n"
