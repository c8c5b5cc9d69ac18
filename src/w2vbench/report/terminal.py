"""Leaderboards in the terminal: in brief as each race ends, and in full when the run does."""

from collections.abc import Mapping, Sequence

from rich.console import Console

from w2vbench.messages import counted, listed
from w2vbench.report import wording
from w2vbench.report.choice import summarise
from w2vbench.report.console import columns_that_fit, print_columns, print_table, say
from w2vbench.report.notes import Skipped, run_warnings, skips_of
from w2vbench.report.overview import Board, Overview
from w2vbench.report.tables import all_tables


def print_overview(console: Console, overview: Overview) -> None:
    print_evidence(console, overview)
    print_choices(console, overview)


def print_evidence(console: Console, overview: Overview) -> None:
    """Print the tables, what was left out, and who leads in what."""
    for table in all_tables(overview):
        if not table.is_minor:
            print_table(console, table)
    skips, warnings = _in_few_lines(skips_of(overview)), run_warnings(overview)
    if skips or warnings:
        console.print()
    for lines, style in (skips, "dim"), (warnings, "yellow"):
        for line in lines:
            say(console, line, style)
    has_rivals = len({record.framework for record in overview.current}) > 1
    for summary in map(summarise, overview.searches_and_boards):
        if has_rivals or summary.conclusion:
            say(console, f"\n{summary.title}, in short", "bold")
            for statement in [*summary.leaders, *summary.warnings(beside_table=True)]:
                say(console, str(statement))


def print_choices(console: Console, overview: Overview, exports: Mapping[str, str] = {}) -> None:
    """Print each choice, with its command from `exports`, which goes by the records' names."""
    for board in overview.boards:
        summary = summarise(board)
        if summary.conclusion:
            say(console, f"\nThe choice for {summary.title}", "bold")
            for note in summary.notes_of_table:
                if note.is_severe:  # its table may have scrolled away
                    say(console, f"Note: {note.text}.", "yellow")
            say(console, str(summary.conclusion))
        chosen = [summary.choice.record] if summary.choice else board.valid if len(board.records) == 1 else []
        for record in (one for one in chosen if one.name in exports):
            console.print(wording.export_hint(exports[record.name]))


def print_in_brief(console: Console, board: Board) -> None:
    """Print as much of a leaderboard as fits on one line for each record, and its choice."""
    for table in all_tables(Overview(board.records, board.records))[:1]:
        say(console, f"\n{table.title}", "bold")
        for columns in columns_that_fit(table)[:1]:
            print_columns(console, table, columns)
        for failure in table.failures:
            say(console, failure, "red")
    if conclusion := summarise(board).conclusion:
        say(console, str(conclusion))


def _in_few_lines(skips: Sequence[Skipped]) -> list[str]:
    """Give the frameworks that cannot run here one line, which has room for one reason at most."""
    absent = list(dict.fromkeys(skip.framework for skip in skips if skip.is_unavailable))
    if len(absent) < 2:
        return list(map(str, skips))
    names = [name for name in absent if not name.endswith("-gpu")]
    if on_gpu := len(absent) - len(names):
        names.append(counted(on_gpu, "GPU build"))
    others = (str(skip) for skip in skips if not skip.is_unavailable)
    return [*others, f"not run: {listed(names)}; `w2vbench doctor` says why"]
