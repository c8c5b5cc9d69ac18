"""A report as a file, in the format that its name asks for. Users' names and labels stay text in each."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from w2vbench.files.writing import atomic_write
from w2vbench.messages import InputError, without_control_codes
from w2vbench.options import Options
from w2vbench.report.columns import flat_fields, verdict_fields
from w2vbench.report.history import steps_of
from w2vbench.report.notes import run_warnings, skips_of
from w2vbench.report.overview import Overview
from w2vbench.report.page import as_html
from w2vbench.report.paper import PaperTable, paper_tables
from w2vbench.report.summary import summarise
from w2vbench.report.table import Cell, markdown_list, markdown_table, markdown_text, one_line
from w2vbench.report.tables import all_tables
from w2vbench.stats.comparison import Standing

_JSON_FIELDS = ("benchmark", "metric", "leader", "other", "change", "low", "high", "verdict", "note")
_FIGURES_IN_HALF_A_PAGE = 3
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "×": r"$\times$",
    "±": r"$\pm$",
    "≥": r"$\geq$",
    "†": r"$\dagger$",
    # After the `\\` that ends a row, these would be read as its arguments.
    "[": "{[}",
    "*": "{*}",
} | {special: "\\" + special for special in "&%$#_{}"}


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
            yield f"    {one_line(command)}"  # an indented block, which nothing in the command can close
    if lines := [*skips_of(overview), *run_warnings(overview)]:
        yield "### Skips and warnings"
        yield markdown_list(lines)


def as_json(overview: Overview) -> str:
    leads = (lead for board in overview.searches_and_boards for lead in board.ranking.verdicts)
    return (
        json.dumps([{name: getattr(lead, name) for name in _JSON_FIELDS} for lead in leads], indent=2) + "\n"
    )


def flat_records(overview: Overview) -> list[dict[str, object]]:
    """Return the fields of every record of every run. Only the latest are ranked, so only they have verdicts."""
    verdicts = {one: verdict_fields(board.ranking, one) for board in overview.boards for one in board.valid}
    return [flat_fields(one, overview.scoring(one)) | verdicts.get(one, {}) for one in overview.everything]


def as_csv(overview: Overview) -> str:
    records = flat_records(overview)
    names = list(dict.fromkeys(name for fields in records for name in fields))
    names.sort(key=lambda name: name == "ns_exponent")  # last, so that the released columns keep their places
    lines: list[Iterable[object]] = [names, *(map(fields.get, names) for fields in records)]
    csv.writer(text := io.StringIO()).writerows(map(_csv_value, line) for line in lines)
    return text.getvalue()


def _csv_value(value: object) -> object:
    """Quote text that a spreadsheet would take for a formula."""
    if not isinstance(value, str):
        return value
    return without_control_codes(f"'{value}" if re.match(r"\s*[=+@-]|[\t\r]", value) else value)


def as_latex(overview: Overview, flags: Options | None = None) -> str:
    tables = map(_latex_table, paper_tables(overview, flags))
    return "\n\n".join([r"% Needs \usepackage{booktabs,graphicx}.", *tables]) + "\n"


def _latex_table(paper: PaperTable) -> str:
    def sentences(lines: Iterable[object]) -> str:
        return "\n".join(f"{_latex_text(str(line))}." for line in lines)

    kind = "table" if len(paper.table.columns) - 1 <= _FIGURES_IN_HALF_A_PAGE else "table*"
    return "\n".join(
        [
            rf"\begin{{{kind}}}\centering",
            rf"\caption{{{sentences(paper.caption)}}}\label{{tab:{paper.table.title}}}",
            r"\smallskip\small\setlength{\tabcolsep}{4.5pt}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            "\n".join(_tabular(paper)) + "}",
            rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize\sloppy {sentences(paper.table.notes)}}}",
            rf"\end{{{kind}}}",
        ]
    )


def _tabular(paper: PaperTable) -> Iterator[str]:
    names, *columns = paper.table.cells
    # Intervals get a column of their own, so that the figures before them line up.
    has_intervals = [any(cell.interval for cell in paper.table.cells[column]) for column in columns]

    def line(name: str, cells: Iterable[str]) -> str:
        return " & ".join([_latex_text(name), *cells]) + r" \\"

    def headings(texts: Sequence[str]) -> Iterator[str]:
        for text, is_wide in zip(map(_latex_text, texts), has_intervals, strict=True):
            yield rf"\multicolumn{{2}}{{c}}{{{text}}}" if is_wide else text

    layout = "".join("r@{ }l" if is_wide else "r" for is_wide in has_intervals)
    yield rf"\begin{{tabular}}{{l{layout}}}"
    yield r"\toprule"
    yield line(names.title, headings([column.title for column in columns]))
    if any(units := [column.unit for column in columns]):
        yield line("", headings(units))
    for rows in filter(None, [paper.table.rows, paper.baselines]):
        yield r"\midrule"
        yield from (line(name.text, map(_latex_figure, cells, has_intervals)) for name, *cells in rows)
    yield r"\bottomrule"
    yield r"\end{tabular}"


def _latex_figure(cell: Cell, with_interval: bool) -> str:
    def number(text: str) -> str:
        return re.sub(r"(?<!\S)[-+](?=\d)", r"$\g<0>$", _latex_text(text))

    text = number(cell.text) or "--"
    if cell.mark is Standing.LEVEL:
        text = rf"\textbf{{{text}}}"
    elif cell.mark is Standing.UNKNOWN:
        text += r"\rlap{$^\dagger$}"  # it hangs outside, so that the digits line up
    interval = cell.interval and rf"\scriptsize({number(cell.interval)})"
    return f"{text} & {interval}" if with_interval else text


def _latex_text(words: str) -> str:
    return re.sub("-(?=-)", "-{}", one_line(words).translate(str.maketrans(_LATEX))).replace("–", "--")
