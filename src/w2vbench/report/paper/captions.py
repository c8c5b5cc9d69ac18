"""The sentences above and below a table: what was trained, how it was measured, and what to doubt."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial

from w2vbench.gate.metrics import Limits
from w2vbench.messages import listed
from w2vbench.ranking.leads import Standing
from w2vbench.report import wording
from w2vbench.report.cautions import cautions_about
from w2vbench.report.overview import Board, grouped
from w2vbench.report.paper.columns import Column
from w2vbench.report.paper.names import Names
from w2vbench.report.rows import Row
from w2vbench.store.record import COSTS, TIME, Record, Status, Timing

_SETTINGS = {
    "epochs": "epochs",
    "size": "dimensions",
    "window": "window",
    "min_count": "minimum count",
    "negative": "negative samples",
    "ns_exponent": "sampling exponent",
    "sample": "subsampling threshold",
    "alpha": "learning rate",
    "workers": "threads",
    "batch_size": "batch size",
}
_TIMINGS = {
    Timing.TURNS: "in short turns on the same CPU, so that all met the same noise",
    Timing.WHOLE_RUNS: "one after another, in rotating order",
    Timing.ALONE: "one after another",
}
_FAILURES = {
    Status.BELOW_THRESHOLD: "scored under the required minimum",
    Status.DIVERGED: "diverged",
    Status.WRONG_VOCABULARY: "trained another vocabulary",
    Status.BAD_OUTPUT: "wrote no usable vectors",
    Status.CRASHED: "crashed",
    Status.TIMED_OUT: "ran past the time limit",
}


def subject(rows: Sequence[Row], names: Names) -> str:
    """Such as `CBOW with negative sampling on news.txt (500,000 tokens, vocabulary of 9,000)`."""
    objectives = listed(list(dict.fromkeys(map(objective, rows))))
    corpora = [row.record.corpus for row in rows if row.record]
    text = f"{objectives} on {names.corpus(rows[0].corpus)}"
    if not corpora:
        return text
    return f"{text} ({corpora[0].tokens:,} tokens, vocabulary of {_span(one.vocabulary for one in corpora)})"


def objective(row: Row) -> str:
    return wording.OBJECTIVES_IN_WORDS[row.record.settings.objective] if row.record else "word2vec"


def rounds(rows: Sequence[Row]) -> str:
    counts = [len(row.samples[TIME]) for row in rows]
    return (
        f"Figures are medians of {_span(counts)} rounds" if max(counts) > 1 else "Figures are from one round"
    )


def marks(rows: Sequence[Row], columns: Sequence[Column], limits: Limits) -> Iterator[str]:
    marked = [(one.metric, figure.standing) for one in columns for figure in one.figures.values()]
    metrics = dict.fromkeys(metric for metric, standing in marked if metric and standing)
    margins = dict.fromkeys(
        f"{100 * limits.of(name):g}% in {name}" if name in COSTS else f"{limits.of(name):g} in score"
        for name in metrics
    )
    if margins:
        yield f"Bold marks the best, and those shown to be level with it (within {listed(list(margins))})"
    if any(standing is Standing.UNKNOWN for _, standing in marked):
        yield "† marks those that the data cannot tell from the best"
    if any(row not in column.figures for column in columns for row in rows):
        yield "A dash marks a figure that was not measured"


def pairing(rows: Sequence[Row], columns: Sequence[Column]) -> Iterator[str]:
    is_compared = any(one.standing or one.interval for column in columns for one in column.figures.values())
    if is_compared and any(row.samples[TIME][1:] for row in rows):
        yield "Rows are compared round by round, so the comparisons need not follow the medians"


def failures(rows: Iterable[Row], board: Board, names: Names) -> Iterator[str]:
    for row in rows:
        if row.record and row.record.has_failed:
            yield f"Left out: {names.row(board, row)}, which {_FAILURES[row.record.status]}"


def doubts(board: Board, metrics: Collection[str], names: Names) -> Iterator[str]:
    """Only about what the table shows."""
    cautions = cautions_about(board, partial(names.row, board), names.score)
    yield from (f"Note that {one.fact}" for one in cautions if one.metric in (None, *metrics))
    if TIME in metrics and not all(row.is_timed for row in board.ranked):
        yield "Times are left out for trainings that ran side by side"
    if board.rows[0].scorer and set(board.scores) & set(metrics):
        yield f"Scoring: {board.rows[0].scorer}"


def coverage(rows: Sequence[Row], scores: Iterable[str], names: Names) -> Iterator[str]:
    known = [row.record.coverage for row in rows if row.record]
    shares = (
        f"{_span(round(100 * one[name]) for one in known if name in one)}% of {names.score(name)}"
        for name in scores
        if any(one.get(name, 1) < 0.995 for one in known)
    )
    if partly := list(shares):
        yield f"The vocabulary covers {listed(partly)}"


def set_up(board: Board, rows: Sequence[Row], names: Names) -> Iterator[str]:
    """What a reviewer needs to repeat it."""
    if settings := list(_shared_settings(rows)):
        yield f"Settings: {', '.join(settings)}"
    by_framework = grouped((row.record for row in rows if row.record), lambda record: record.framework)
    if known := list(filter(None, (_implementation(records, names) for records in by_framework))):
        yield f"Versions: {'; '.join(known)}"
    timed = [row.record for row in rows if row.record and row.is_timed]
    if timed[1:]:
        yield f"Trainings ran {_either(_TIMINGS[record.timing] for record in timed)}"
    for row, *_ in grouped(rows, lambda row: row.origin.place):
        yield f"Machine{f' {row.origin.platform}' * (len(board.places) > 1)}: {row.origin.machine}"


def _shared_settings(rows: Sequence[Row]) -> Iterator[str]:
    for name, words in _SETTINGS.items():
        value, *others = {row.settings.get(name) for row in rows}
        if others or value is None or (name, value) == ("negative", 0):  # the caption names the objective
            continue
        yield "no subsampling" if (name, value) == ("sample", 0) else f"{words} {value}"


def _implementation(records: Sequence[Record], names: Names) -> str:
    remarks = [
        f"{_SETTINGS.get(name, name)}: {_either(record.details.get(name) for record in records)}"
        for name in dict.fromkeys(name for record in records for name in record.details)
    ]
    if ignored := dict.fromkeys(_SETTINGS.get(name, name) for record in records for name in record.ignored):
        remarks.append(f"ignores the {listed(list(ignored))}")
    version = _either(record.framework_version for record in records)
    facts = " ".join(filter(None, [version, f"({', '.join(remarks)})" * bool(remarks)]))
    return facts and f"{names.framework(records[0].framework)} {facts}"


def _either(texts: Iterable[str | None]) -> str:
    return " or ".join(dict.fromkeys(filter(None, texts)))


def _span(values: Iterable[int]) -> str:
    low, *more = sorted(set(values))
    return f"{low:,} to {more[-1]:,}" if more else f"{low:,}"
