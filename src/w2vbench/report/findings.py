"""The gate's findings for the terminal, for JSON and for a pull request."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from textwrap import indent

from rich.console import Console

from w2vbench.messages import Note, without_control_codes
from w2vbench.report.console import print_table, say
from w2vbench.report.table import Cell, Column, Table, markdown_list, markdown_table, markdown_text
from w2vbench.stats.metric import Metric
from w2vbench.store.record import Finding, Verdict

# Two or three pairs give intervals of millions of percent, or wider than a score's whole range.
_HOPELESS_FOR_A_COST, _HOPELESS_FOR_A_SCORE = 10, 1
_REGRESSIONS_NAMED = 4
_STYLES = {Verdict.REGRESSED: "red", Verdict.IMPROVED: "green", Verdict.INCONCLUSIVE: "yellow"}


def tables(findings: Sequence[Finding]) -> Iterator[Table]:
    """Yield a table for each benchmark."""

    def column(title: str, text: Callable[[Finding], str]) -> Column[Finding]:
        return Column(title, lambda finding: Cell(text(finding), style=_STYLES.get(finding.verdict, "")))

    columns = [
        column("metric", lambda finding: finding.metric),
        column("change", _change),
        column("interval", _interval),
        column("verdict", lambda finding: finding.verdict),
    ]
    for benchmark, group in groupby(findings, lambda finding: finding.benchmark):
        yield Table(benchmark, own := list(group), columns, notes=list(_notes(own)))


def print_findings(console: Console, findings: Sequence[Finding]) -> None:
    for table in tables(findings):
        print_table(console, table)
    say(console, f"\n{summary(findings)}")


def as_json(findings: Sequence[Finding]) -> str:
    return json.dumps([finding.model_dump(mode="json") for finding in findings], indent=2)


def as_markdown(
    findings: Sequence[Finding],
    preamble: Sequence[str],
    commands: Mapping[str, str] = {},
    again: str | None = None,
) -> str:
    """Write a comment. `commands` are those to run next, by what each one finds, and `again` is the one that ran."""
    blocks = [f"### w2vbench: {markdown_text(summary(findings))}", markdown_list(preamble)]
    for table in tables(findings):
        blocks += markdown_blocks(table)
    titled = {f"To find {aim}, run:": command for aim, command in commands.items()}
    for title, command in (titled | ({"This was run as:": again} if again else {})).items():
        # Indented, since no text can end such a block early, and what is copied from it is unchanged.
        blocks += [title, indent(without_control_codes(command), "    ")]
    return "\n\n".join(filter(None, blocks)).rstrip() + "\n"


def markdown_blocks(table: Table) -> list[str]:
    return [f"**{markdown_text(table.title)}**", markdown_table(table), markdown_list(table.notes)]


def in_one_line(finding: Finding) -> str:
    figures = change_with_interval(finding) if _interval(finding) else None
    over = ", and over its limit" if finding.is_over_limit else ""
    return f"{finding.metric} {finding.verdict}{over}: " + "; ".join(filter(None, [figures, finding.note]))


def change_with_interval(finding: Finding) -> str:
    return f"{_change(finding)} ({_interval(finding)})"


def summary(findings: Sequence[Finding]) -> str:
    counts = Counter(finding.verdict for finding in findings)
    text = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
    if set(counts) <= {Verdict.NOT_COMPARABLE}:
        return "nothing was compared" + (f" ({text})" if text else "")
    if over := [
        f"{one.metric} {_change(one)}"
        for one in findings
        if one.is_over_limit and not counts[Verdict.REGRESSED]
    ]:
        return f"{text} (over the limit, so a regression is not ruled out: {', '.join(over[:_REGRESSIONS_NAMED])})"
    is_unsure = counts[Verdict.INCONCLUSIVE] or counts[Verdict.NOT_COMPARABLE]
    if is_unsure and not counts[Verdict.REGRESSED]:
        return f"{text} (warning: a regression is not ruled out)"
    regressed = (
        f"{one.metric} {_change(one)}".strip() for one in findings if one.verdict is Verdict.REGRESSED
    )
    worst = list(dict.fromkeys(regressed))[:_REGRESSIONS_NAMED]
    return f"{text} (regressed: {', '.join(worst)})" if worst else text


def _change(finding: Finding) -> str:
    return "" if finding.change is None else Metric.named(finding.metric).format_change(finding.change)


def _interval(finding: Finding) -> str:
    metric = Metric.named(finding.metric)
    low = finding.low
    high = finding.high
    if low is None or high is None:
        return ""
    if high - low > (_HOPELESS_FOR_A_COST if metric.is_ratio else _HOPELESS_FOR_A_SCORE):
        return "too wide to tell"
    return f"{metric.format_change(low)} to {metric.format_change(high)}"


def _notes(findings: Sequence[Finding]) -> Iterator[Note]:
    for note in dict.fromkeys(finding.note for finding in findings if finding.note):
        yield Note(f"{', '.join(finding.metric for finding in findings if finding.note == note)}: {note}")
