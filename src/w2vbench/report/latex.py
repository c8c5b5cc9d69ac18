"""A paper's tables, typeset for booktabs."""

import re
from collections.abc import Iterable, Iterator, Sequence

from w2vbench.options import PaperOptions
from w2vbench.ranking.leads import Standing
from w2vbench.report.escaping import as_latex_text
from w2vbench.report.overview import Overview
from w2vbench.report.paper.columns import Column, Figure
from w2vbench.report.paper.selection import paper_tables
from w2vbench.report.paper.table import Line, PaperTable

_FIGURES_IN_HALF_A_PAGE = 3


def as_latex(overview: Overview, options: PaperOptions | None = None) -> str:
    tables = paper_tables(overview, options or PaperOptions())
    return "\n\n".join([r"% Needs \usepackage{booktabs,graphicx}.", *map(_table, tables)]) + "\n"


def _table(table: PaperTable) -> str:
    kind = "table" if len(table.columns) <= _FIGURES_IN_HALF_A_PAGE else "table*"
    return "\n".join(
        [
            rf"\begin{{{kind}}}\centering",
            rf"\caption{{{_sentences(table.caption)}}}\label{{tab:{table.label}}}",
            r"\smallskip\small\setlength{\tabcolsep}{4.5pt}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            "\n".join(_tabular(table)) + "}",
            rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize\sloppy {_sentences(table.notes)}}}",
            rf"\end{{{kind}}}",
        ]
    )


def _sentences(sentences: Iterable[str]) -> str:
    return "\n".join(f"{as_latex_text(sentence)}." for sentence in sentences)


def _tabular(table: PaperTable) -> Iterator[str]:
    """Intervals get a column of their own, so that the figures before them line up."""
    columns = table.columns
    layout = "".join("r@{ }l" if column.has_intervals else "r" for column in columns)
    yield rf"\begin{{tabular}}{{l{layout}}}"
    yield r"\toprule"
    yield _row(table.heading, (_heading(column.title, column) for column in columns))
    if any(column.unit for column in columns):
        yield _row("", (_heading(column.unit, column) for column in columns))
    for lines in filter(None, [table.lines, table.baselines]):
        yield r"\midrule"
        yield from (_line(line, columns) for line in lines)
    yield r"\bottomrule"
    yield r"\end{tabular}"


def _row(name: str, cells: Iterable[str]) -> str:
    return " & ".join([as_latex_text(name), *cells]) + r" \\"


def _heading(words: str, column: Column) -> str:
    text = as_latex_text(words)
    return rf"\multicolumn{{2}}{{c}}{{{text}}}" if column.has_intervals else text


def _line(line: Line, columns: Sequence[Column]) -> str:
    return _row(line.name, map(_figure, line.figures, columns))


def _figure(figure: Figure, column: Column) -> str:
    text = _number(figure.text) or "--"
    if figure.standing is Standing.LEVEL:
        text = rf"\textbf{{{text}}}"
    elif figure.standing is Standing.UNKNOWN:
        text += r"\rlap{$^\dagger$}"  # it hangs outside, so that the digits line up
    interval = figure.interval and rf"\scriptsize({_number(figure.interval)})"
    return f"{text} & {interval}" if column.has_intervals else text


def _number(text: str) -> str:
    return re.sub(r"(?<!\S)[-+](?=\d)", r"$\g<0>$", as_latex_text(text))
