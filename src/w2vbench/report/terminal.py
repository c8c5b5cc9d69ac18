"""Results in the terminal: on one screen, or with all the evidence under --verbose."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from rich.console import Console

from w2vbench.frameworks.registry import BY_NAME
from w2vbench.messages import counted, listed
from w2vbench.report import wording
from w2vbench.report.boards import Board, Search
from w2vbench.report.console import print_table, say
from w2vbench.report.methods import better_by_prediction, method_to_use, methods_table
from w2vbench.report.notes import (
    Skipped,
    contention,
    partial_measurements,
    run_warnings,
    skips_of,
    who_ignores_what,
)
from w2vbench.report.overview import Overview
from w2vbench.report.scaling import scaling_tables
from w2vbench.report.summary import summarise
from w2vbench.report.table import Table
from w2vbench.report.tables import all_tables, in_brief
from w2vbench.store.record import Record


def print_overview(console: Console, overview: Overview, verbose: bool = False) -> None:
    print_tables(console, overview, verbose)
    print_choices(console, overview)


def print_tables(console: Console, overview: Overview, verbose: bool, has_warned: bool = False) -> None:
    """Print a table for each setting, and what was left out. If verbose, print all tables and who leads in what."""
    boards = overview.searches_and_boards
    if verbose:
        tables = [table for table in all_tables(overview) if not table.is_minor]
    else:
        tables = [*map(_brief_table, boards), *scaling_tables(overview)]
        tables += (methods_table(board, in_brief=True) for board in overview.methods)
    for table in tables:
        print_table(console, table)
    for line in _in_few_lines(skips_of(overview)):
        say(console, line, "dim")
    warnings_are_on_screen = has_warned and not verbose and len(boards) == 1
    for line in () if warnings_are_on_screen else run_warnings(overview):
        say(console, line, "yellow")
    if verbose:
        _print_leaders(console, overview)


def _print_leaders(console: Console, overview: Overview) -> None:
    has_rivals = len({record.framework for record in overview.current if record.is_word2vec}) > 1
    for summary in map(summarise, overview.searches_and_boards):
        if has_rivals or summary.conclusion:
            say(console, f"\n{summary.title}, in short", "bold")
            for statement in [*summary.leaders, *summary.warnings(beside_table=True)]:
                say(console, str(statement))


def print_in_brief(console: Console, board: Board) -> None:
    print_table(console, _brief_table(board))


def _brief_table(board: Board) -> Table:
    summary = summarise(board)
    notes = [note for note in (*summary.notes_of_table, *summary.notes) if not note.is_minor]
    caveats = [*who_ignores_what(board), *contention(board), *partial_measurements(board)]
    return replace(in_brief(board), notes=[*caveats, *notes])


def print_choices(console: Console, overview: Overview, exports: Mapping[str, str] = {}) -> None:
    """Print the method to use and then each word2vec, with their commands from `exports`, by the records' names."""
    for methods in overview.methods:
        say(console, "".join(f"\n{line}" for line in method_to_use(methods, exports)))
    for board in (boards := overview.searches_and_boards):
        summary = summarise(board)
        if summary.conclusion:
            say(console, f"\nThe choice for {summary.title}" if boards[1:] else "", "bold")
            for note in summary.notes_of_table if boards[1:] else ():
                if note.is_severe:  # its table may have scrolled away
                    say(console, f"Note: {note.text}.", "yellow")
            say(console, str(summary.conclusion))
        elif isinstance(board, Search) and len(board.records) > 1 and summary.leaders:
            say(console, f"\n{summary.leaders[0]}")
        is_alone = len(board.records) == 1 and not isinstance(board, Search)
        for record in [summary.choice.record] if summary.choice else board.valid if is_alone else []:
            if record.name in exports:
                if is_alone and board.meets_other_methods:
                    say(console, f"\nAmong word2vec, only {record.framework} was trained.")
                say(console, "\n".join(_how_to_export(record, overview, exports)))


def _how_to_export(record: Record, overview: Overview, exports: Mapping[str, str]) -> Iterator[str]:
    yield wording.export_hint(exports[record.name])
    for methods in overview.methods:
        yield from better_by_prediction(methods, record, exports)


def _in_few_lines(skips: Sequence[Skipped]) -> list[str]:
    """Give our frameworks that cannot run here one line, which has room for one reason at most."""
    absent = list(
        dict.fromkeys(one.framework for one in skips if one.is_unavailable and one.framework in BY_NAME)
    )
    if len(absent) < 2:
        return list(map(str, skips))
    names = [name for name in absent if not name.endswith("-gpu")]
    if on_gpu := len(absent) - len(names):
        names.append(counted(on_gpu, "GPU build"))
    others = (str(skip) for skip in skips if skip.framework not in absent)
    return [*others, f"not run: {listed(names)}; `w2vbench doctor` says why"]
