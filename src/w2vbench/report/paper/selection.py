"""The tables that --table, --show and --rename ask for."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from w2vbench.files.writing import slug
from w2vbench.messages import unknown_name
from w2vbench.options import PaperOptions
from w2vbench.report.overview import Overview
from w2vbench.report.paper.columns import Column, columns_of_board, columns_of_search
from w2vbench.report.paper.names import Names
from w2vbench.report.paper.rankings import leaderboard, time_to_quality
from w2vbench.report.paper.scaling import by_corpus_size, by_workers
from w2vbench.report.paper.table import PaperTable


def paper_tables(overview: Overview, options: PaperOptions) -> list[PaperTable]:
    names = Names(options.rename)
    tables: list[PaperTable] = []
    offered: dict[str, Column] = {}
    for search in overview.searches:
        offered |= (columns := columns_of_search(search, names))
        tables += time_to_quality(search, columns, options.show, names)
    for board in overview.boards:
        offered |= (columns := columns_of_board(board, names))
        tables += leaderboard(board, columns, options.show, names)
        tables += [*by_workers(board, names), *by_corpus_size(overview, board, names)]

    labelled = _by_unique_label(tables)
    wanted = [label.removeprefix("tab:") for label in options.table]
    _require_known("column in --show", options.show, offered)
    _require_known("table", wanted, labelled)
    _require_known("name in --rename", names.given, _renamable(overview, tables, offered))
    return [labelled[label] for label in dict.fromkeys(wanted or labelled)]


def _by_unique_label(tables: Sequence[PaperTable]) -> dict[str, PaperTable]:
    slugs = [slug(table.label).replace("_", "-") for table in tables]
    labels = [one + f"-{slugs[: at + 1].count(one)}" * (one in slugs[:at]) for at, one in enumerate(slugs)]
    return {label: replace(table, label=label) for label, table in zip(labels, tables, strict=True)}


def _renamable(overview: Overview, tables: Sequence[PaperTable], offered: Iterable[str]) -> list[str]:
    known = {"framework", *offered}
    known.update(name for row in overview.current for name in (row.framework, row.corpus))
    for table in tables:
        known.update(column.name for column in table.columns)
        known.update(table.board.label(row, table.unlabelled) for row in table.rows)
    return sorted(known)


def _require_known(kind: str, given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise unknown_name(kind, name, known)
