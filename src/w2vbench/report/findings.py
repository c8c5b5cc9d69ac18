"""Verdicts for the terminal, for JSON and for a pull request."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from textwrap import indent

from rich import box
from rich.console import Console
from rich.table import Table

from w2vbench.messages import without_control_codes
from w2vbench.report.console import print_table
from w2vbench.report.escaping import as_markdown_text
from w2vbench.store.record import COSTS, Finding, Verdict

_COLUMNS = ("metric", "change", "interval", "verdict")
# Two or three pairs give intervals of millions of percent, or wider than a score's whole range.
_HOPELESS_FOR_A_COST, _HOPELESS_FOR_A_SCORE = 10, 1
_REGRESSIONS_NAMED = 4
_STYLES = {Verdict.REGRESSED: "red", Verdict.IMPROVED: "green", Verdict.INCONCLUSIVE: "yellow"}


def print_findings(console: Console, findings: Sequence[Finding]) -> None:
    for benchmark, group in _by_benchmark(findings):
        table = Table(*_COLUMNS, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for finding in group:
            table.add_row(*_cells(finding), style=_STYLES.get(finding.verdict))
        console.print(f"\n{benchmark}", style="bold")
        print_table(console, table)
        for note in _notes(group):
            console.print(note, style="dim")
    console.print(f"\n{summary(findings)}")


def as_json(findings: Sequence[Finding]) -> str:
    return json.dumps([finding.model_dump(mode="json") for finding in findings], indent=2)


def as_markdown(
    findings: Sequence[Finding],
    preamble: Sequence[str],
    commands: Mapping[str, str] = {},
    again: str | None = None,
) -> str:
    """`commands` are those to run next, by what each one finds, and `again` is the one that was run."""
    lines = [
        f"### w2vbench: {as_markdown_text(summary(findings))}",
        "",
        *(f"- {as_markdown_text(line)}" for line in preamble),
    ]
    for benchmark, group in _by_benchmark(findings):
        rows = [
            _COLUMNS,
            ["---"] * len(_COLUMNS),
            *(list(map(as_markdown_text, _cells(finding))) for finding in group),
        ]
        lines += [
            "",
            f"**{as_markdown_text(benchmark)}**",
            "",
            *(f"| {' | '.join(row)} |" for row in rows),
            "",
        ]
        lines += (f"- {as_markdown_text(note)}" for note in _notes(group))
    blocks = {f"To find {aim}, run:": command for aim, command in commands.items()}
    for title, command in (blocks | ({"This was run as:": again} if again else {})).items():
        # Indented, since no text can end such a block early, and what is copied from it is unchanged.
        lines += ["", title, "", indent(without_control_codes(command), "    ")]
    return "\n".join(lines).rstrip() + "\n"


def in_one_line(finding: Finding) -> str:
    metric, change, interval, verdict = _cells(finding)
    figures = f"{change} ({interval})" if interval else None
    return f"{metric} {verdict}: " + "; ".join(filter(None, [figures, finding.note]))


def change_with_interval(finding: Finding) -> str:
    _, change, interval, _ = _cells(finding)
    return f"{change} ({interval})"


def summary(findings: Sequence[Finding]) -> str:
    counts = Counter(finding.verdict for finding in findings)
    text = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
    if set(counts) <= {Verdict.NOT_COMPARABLE}:
        return "nothing was compared" + (f" ({text})" if text else "")
    is_unsure = counts[Verdict.INCONCLUSIVE] or counts[Verdict.NOT_COMPARABLE]
    if is_unsure and not counts[Verdict.REGRESSED]:
        return f"{text} (warning: a regression is not ruled out)"
    regressed = (" ".join(_cells(one)[:2]).strip() for one in findings if one.verdict is Verdict.REGRESSED)
    worst = list(dict.fromkeys(regressed))[:_REGRESSIONS_NAMED]
    return f"{text} (regressed: {', '.join(worst)})" if worst else text


def _by_benchmark(findings: Sequence[Finding]) -> Iterator[tuple[str, list[Finding]]]:
    return ((name, list(group)) for name, group in groupby(findings, lambda finding: finding.benchmark))


def _cells(finding: Finding) -> list[str]:
    form = "+.1%" if finding.metric in COSTS else "+.3f"
    change = "" if finding.change is None else format(finding.change, form)
    interval = "" if finding.low is None else f"{finding.low:{form}} to {finding.high:{form}}"
    hopeless = _HOPELESS_FOR_A_COST if finding.metric in COSTS else _HOPELESS_FOR_A_SCORE
    if (finding.high or 0) - (finding.low or 0) > hopeless:
        interval = "too wide to tell"
    return [finding.metric, change, interval, finding.verdict]


def _notes(findings: Sequence[Finding]) -> Iterator[str]:
    for note in dict.fromkeys(finding.note for finding in findings if finding.note):
        yield f"{', '.join(finding.metric for finding in findings if finding.note == note)}: {note}"
