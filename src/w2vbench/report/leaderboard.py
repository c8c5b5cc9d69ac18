"""The leaderboard that ends a run: one table per setting."""

from collections.abc import Iterator, Sequence
from statistics import median

from rich import box
from rich.console import Console
from rich.table import Table

from w2vbench.report.console import print_table
from w2vbench.report.wording import figure, headline_scores
from w2vbench.results.record import Record, Status
from w2vbench.results.saved_run import SavedRun


def print_leaderboards(console: Console, run: SavedRun) -> None:
    for setting in dict.fromkeys(record.setting for record in run.records):
        records = [record for record in run.records if record.setting == setting]
        valid = [record for record in records if record.status is Status.OK]
        ranked = valid if records[0].contended else sorted(valid, key=_time)
        corpus = records[0].corpus
        console.print(f"\n{setting} on {corpus.name}", style="bold", end="")
        console.print(f": {corpus.tokens:,} tokens, {corpus.vocabulary:,} words")
        values = records[0].settings.model_dump(exclude_none=True)
        console.print(", ".join(f"{name} {value}" for name, value in values.items()), style="dim")
        if ranked:
            print_table(console, _table(ranked))
        for note in _notes(ranked):
            console.print(note, style="dim")
        for record in records:
            if record.status is not Status.OK:
                console.print(f"not ranked ({record.status}): {record.message}", style="red")
    if run.skips:
        console.print()
    for reason in dict.fromkeys(skip.reason for skip in run.skips):
        settings = ", ".join(skip.setting for skip in run.skips if skip.reason == reason)
        console.print(f"skipped ({settings}): {reason}", style="dim")
    for warning in run.warnings:
        console.print(f"warning: {warning}", style="yellow")


def _time(record: Record) -> float:
    return median(finished.wall_s for finished in record.rounds)


def _table(ranked: Sequence[Record]) -> Table:
    scores = headline_scores(ranked[0].rounds[0])
    table = Table("framework", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for title in ("time s", "vs fastest", "training s", "words/s", "peak MiB", *scores):
        table.add_column(title, justify="right")
    if any(record.ignored for record in ranked):
        table.add_column("ignored")
    for record in ranked:
        times = [finished.wall_s for finished in record.rounds]
        spread = f" ({min(times):.2f}–{max(times):.2f})" if len(times) > 1 else ""
        table.add_row(
            record.framework,
            f"{_time(record):.2f}{spread}",
            "contended" if record.contended else f"{_time(record) / _time(ranked[0]):.2f}×",
            figure(record.median(lambda finished: finished.phases_s["training"]), ".2f"),
            f"{record.corpus.tokens * record.settings.epochs / _time(record):,.0f}",
            figure(record.median(lambda finished: finished.peak_memory_mib), ",.0f"),
            *(figure(record.score(name), ".3f") for name in scores),
            *filter(None, [", ".join(record.ignored)]),
        )
    return table


def _notes(ranked: Sequence[Record]) -> Iterator[str]:
    if not ranked:
        return
    first = ranked[0]
    if first.contended:
        yield "these trainings ran side by side, so their times are not ranked"
    shown = headline_scores(first.rounds[0])
    if shown:
        yield "coverage: " + ", ".join(f"{name} {first.coverage[name]:.0%}" for name in shown)
    quality = first.rounds[0].quality
    if missing := [name for name in first.rounds[0].whole_scores if quality[name] is None]:
        yield f"not applicable to this corpus: {', '.join(missing)}"
    for record in ranked:
        if gpu := record.rounds[0].gpu:
            peak = figure(record.median(lambda finished: finished.peak_gpu_memory_mib), ",.0f")
            yield f"{record.framework}: {peak} MiB at most on the {gpu}"
        if record.details:
            yield f"{record.framework}: " + ", ".join(
                f"{key} = {value}" for key, value in record.details.items()
            )
