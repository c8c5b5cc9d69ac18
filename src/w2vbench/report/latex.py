"""The tables for a paper: few enough columns for its page, and all that a reviewer needs in the notes."""

from collections.abc import Iterable

from w2vbench.files.writing import slug
from w2vbench.report.escaping import as_latex_text
from w2vbench.report.overview import Overview
from w2vbench.report.tables import Cell, Table, all_tables


def as_latex(overview: Overview) -> str:
    tables = [table for table in all_tables(overview) if table.rows and not table.is_minor]
    names = [slug(table.title.partition(": ")[0]).replace("_", "-") for table in tables]
    labels = [name + f"-{at + 1}" * (name in names[:at]) for at, name in enumerate(names)]
    return "\n\n".join([r"% Needs \usepackage{booktabs,graphicx}.", *map(_table, tables, labels)]) + "\n"


def _table(table: Table, label: str) -> str:
    kept = [at for at, title in enumerate(table.columns) if title not in table.minor_columns]
    notes = [table.caption, *table.provenance, *table.failures, *table.notes]
    return "\n".join(
        [
            r"\begin{table*}\centering\small\setlength{\tabcolsep}{4pt}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{@{{}}{''.join('r' if table.numeric[at] else 'l' for at in kept)}@{{}}}}",
            r"\toprule",
            _line(Cell(table.columns[at]) for at in kept),
            r"\midrule",
            *(_line(row[at] for at in kept) for row in table.rows),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\par\smallskip\parbox{\linewidth}{\footnotesize",
            *(f"{as_latex_text(note)};" for note in notes[:-1]),
            f"{as_latex_text(notes[-1])}.}}",
            rf"\caption{{{as_latex_text(table.title)}.}}\label{{tab:{label}}}",
            r"\end{table*}",
        ]
    )


def _line(cells: Iterable[Cell]) -> str:
    def typeset(cell: Cell) -> str:
        needs_a_minus = (cell.value or 0) < 0
        return f"${cell.text}$" if needs_a_minus else as_latex_text(cell.text)

    return " & ".join(map(typeset, cells)) + r" \\"
