"""A table as LaTeX. Users' names and labels stay text."""

import re
from collections.abc import Iterable, Iterator, Sequence

from w2vbench.report.table import Cell, Table, one_line
from w2vbench.stats.comparison import Standing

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


def latex_table(table: Table) -> str:
    def sentences(lines: Iterable[object]) -> str:
        return "\n".join(f"{_latex_text(str(line))}." for line in lines)

    kind = "table" if len(table.columns) - 1 <= _FIGURES_IN_HALF_A_PAGE else "table*"
    return "\n".join(
        [
            rf"\begin{{{kind}}}\centering",
            rf"\caption{{{sentences(table.caption.splitlines())}}}\label{{tab:{table.title}}}",
            r"\smallskip\small\setlength{\tabcolsep}{4.5pt}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            "\n".join(_tabular(table)) + "}",
            rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize\sloppy {sentences(table.notes)}}}",
            rf"\end{{{kind}}}",
        ]
    )


def _tabular(table: Table) -> Iterator[str]:
    names, *columns = table.cells
    # Intervals get a column of their own, so that the figures before them line up.
    has_intervals = [any(cell.interval for cell in table.cells[column]) for column in columns]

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
    for rows in filter(None, [table.rows, table.baselines]):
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
