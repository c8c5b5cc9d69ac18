"""The catalogue: every column that a table of records can have.

To add one to the leaderboards, add a line to `cost_columns`. With a title it is in the terminal, the Markdown
and the page. With a key and a paper title, `--show` offers it too. The CSV's fields are in `flat_fields`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from w2vbench.frameworks.contract import PHASES
from w2vbench.report import wording
from w2vbench.report.boards import Board, learning_label, measured, shown_settings
from w2vbench.report.table import Cell, Column, Format
from w2vbench.stats.comparison import Standing
from w2vbench.stats.metric import MEAN_SCORE
from w2vbench.stats.ranking import RISK, Ranking
from w2vbench.store.record import COST, MEMORY, TIME, TRAINING_TIME, Record

CONFIDENCE = f"({1 - RISK:.0%} CI)"
SECONDS = "{:,.2f}"
# What a paper calls each score, and how it explains it.
_SCORES = {
    "wordsim353": ("WS-353", "Spearman's correlation on WordSim-353"),
    "simlex999": ("SimLex-999", "Spearman's correlation"),
    "analogy": ("Analogy", "the accuracy on the questions of Mikolov et al"),
    "heldout": (
        "Held-out",
        "how often a held-out word is nearer to its true neighbour than to a random word (chance is 0.5)",
    ),
    MEAN_SCORE: ("Mean", ""),
    "hit_rate": ("Hit rate@{k}", "the share of held-out next items that are among the {k} nearest"),
    "ndcg": ("NDCG@{k}", ""),
    "link_auc": ("Link AUC", "the area under the ROC curve for held-out edges"),
    "planted_similarity": ("Planted similarity", ""),
    "planted_analogy": ("Planted analogy", ""),
}

SETTING: Column[Record] = Column("setting", lambda record: record.named_setting)
EPOCHS: Column[Record] = Column("epochs", lambda record: record.known_epochs, "{:d}", "epochs", "Epochs")
ALPHA: Column[Record] = Column(
    "alpha", lambda record: record.settings.alpha, "{:g}", "alpha", "Learning rate"
)
TOKENS: Column[Record] = Column("tokens", lambda record: record.corpus.tokens, "{:,d}", "tokens", "Tokens")
IGNORED: Column[Record] = Column("ignored", lambda record: ", ".join(record.ignored))


def score_in_a_paper(name: str, records: Sequence[Record]) -> tuple[str, str]:
    """Return what a paper calls a score, and how it explains it."""
    if name not in _SCORES:
        return name, ""
    title, note = (text.format(k=records[0].scoring.top_k) for text in _SCORES[name])
    return title, note


def by_key(columns: Iterable[Column[Any]]) -> dict[str, Column[Any]]:
    return {column.key: column for column in columns}


def name_column(board: Board, without: str = "") -> Column[Record]:
    return Column("framework", lambda record: Cell(board.label(record, without), record=record))


def cost_columns(ranking: Ranking) -> list[Column[Record]]:
    """Return the columns of time, money and memory, in a leaderboard's order, with marks from this ranking."""

    def ranked(metric: str, title: str, form: Format, key: str, unit: str, note: str) -> Column[Record]:
        judged_as = MEMORY if metric == MEMORY else TIME
        return Column(title, partial(_marked, ranking, metric), form, key, key.title(), unit, note, judged_as)

    count = wording.trainings_priced(ranking.records)
    pricing = wording.pricing(ranking.records)
    cost_title = "cost" if count == 1 else f"cost of {count:,}"
    time = ranked(TIME, "", SECONDS, "time", "(s)", "the wall time from start to exit")
    only_training = "the time without start-up, counting words and saving"
    training = ranked(TRAINING_TIME, "training s", SECONDS, "training", "(s)", only_training)
    memory = ranked(MEMORY, "peak MiB", "{:,.0f}", "memory", "(MiB)", "the peak of all processes")
    return [
        time,
        Column("time s", partial(_time_with_range, time), key="time_with_range"),
        gap_column(ranking, TIME, time, "vs fastest"),
        Column(
            "",
            partial(_range_of_times, time),
            key="time_range",
            paper_title="Range",
            unit="(s)",
            note="from the shortest round to the longest",
            metric=TIME,
        ),
        ranked(COST, cost_title, lambda cost: wording.money(count * cost), "cost", "", pricing),
        training,
        gap_column(ranking, TRAINING_TIME, training),
        Column(
            "words/s",
            lambda record: replace(training.cell(record), text="", value=_words_per_second(record)),
            "{:,.0f}",
            key="speed",
            paper_title="Speed",
            unit="(words/s)",
            note="tokens before subsampling × epochs, over the training phase",
            metric=TIME,
            is_minor=True,
        ),
        memory,
        gap_column(ranking, MEMORY, memory),
    ]


def score_column(board: Board, name: str) -> Column[Record]:
    def cell(record: Record) -> Cell | None:
        figure = _marked(board.ranking, name, record)
        return figure if figure.is_comparable else None

    paper_title, note = score_in_a_paper(name, board.records)
    margin = board.widest_margin(name)
    return Column(name, cell, "{:.3f}", name, paper_title, f"±{margin:.3f}" if margin else "", note, name)


def gap_column(ranking: Ranking, name: str, of: Column[Record], title: str = "") -> Column[Record]:
    """Return the column of each record's gap to the leader in this metric, with its interval."""
    is_ratio = ranking.metric(name).is_ratio

    def cell(record: Record) -> Cell:
        standings = ranking.standings(name)
        if standings and (lead := standings.leads.get(record)):
            return Cell(wording.gap(lead), is_ratio + lead.change, wording.interval(lead))
        if standings and record is standings.leader:
            return Cell("1.00×" if is_ratio else "0", int(is_ratio), is_comparable=bool(standings.leads))
        is_contended = record.contended and not _missed_target(record)
        return Cell("contended" if is_contended else "", is_comparable=False)

    paper_title = "ratio" if is_ratio else "difference"  # it follows the title of the other column
    return Column(
        title,
        cell,
        key=f"{of.key}_gap",
        paper_title=paper_title,
        unit=CONFIDENCE,
        metric=of.metric,
        gap_of=of,
    )


def _marked(ranking: Ranking, name: str, record: Record) -> Cell:
    """Return a metric's median, marked with its verdict against the leader."""
    metric = ranking.metric(name)
    standings = ranking.standings(name)
    if _missed_target(record):  # its time is not the time to that quality
        return Cell(value=None if metric.is_time else measured(metric, record), is_comparable=False)
    if not metric.can_rank(record):
        return Cell(value=measured(metric, record), is_comparable=False)
    mark = None
    if standings and standings.leads:  # alone, it is not the best of anything
        mark = Standing.LEVEL if record is standings.leader else standings.leads[record].verdict
    return Cell(value=metric.median(record), mark=mark)


def _missed_target(record: Record) -> bool:
    return bool(record.target) and not record.reaches_target


def _range_of_times(time: Column[Record], record: Record) -> Cell:
    times = record.figures(TIME)
    median = time.cell(record)
    if len(times) < 2 or not median.text:
        return Cell()
    return Cell(f"{min(times):,.2f}–{max(times):,.2f}", is_comparable=median.is_comparable)


def _time_with_range(time: Column[Record], record: Record) -> Cell:
    median = time.cell(record)
    spread = _range_of_times(time, record).text
    text = f"{median.text} ({spread})" if spread else median.text
    return Cell(text, median.value if median.is_comparable else None)


def _words_per_second(record: Record) -> float | None:
    tokens = record.corpus.tokens
    epochs = record.known_epochs
    training_s = record.median(TRAINING_TIME)
    return tokens * epochs / training_s if tokens and epochs and training_s else None


def phase_seconds(record: Record, phase: str) -> float | None:
    return record.median_of(lambda finished: finished.phases_s.get(phase))


def flat_fields(record: Record, scoring: str, with_method: bool = False) -> dict[str, object]:
    """Return a record's line of the CSV. Figures are medians. Users' programs rely on the names and the order."""
    origin = record.origin
    times = record.figures(TIME)
    fields = {
        "run": origin.name,
        "started": None if record.is_from_2017 else origin.started.isoformat(timespec="seconds"),
        "platform": origin.platform,
        "machine": origin.machine,
        "commit": origin.commit,
        "framework": record.framework,
        "version": record.framework_version,
        "corpus": record.corpus.name,
        "corpus_sha256": record.corpus.sha256,
        "tokens": record.corpus.tokens,
        "setting": learning_label(record),
        **shown_settings(record),
        "ignored": None if record.is_from_2017 else " ".join(record.ignored),
        "status": str(record.status),
        "contended": record.contended,
        "rounds": len(times),
        "time_s": record.median(TIME),
        "time_min_s": min(times, default=None),
        "time_max_s": max(times, default=None),
        **{f"{phase}_s": phase_seconds(record, phase) for phase in PHASES},
        "cost": record.median(COST),
        "peak_memory_mib": record.median(MEMORY),
        "scorer": scoring or "w2vbench",
        **{f"parameter_{name}": value for name, value in record.parameters.items()},
    }
    scores = {f"{name}_score" if name in fields else name: record.median(name) for name in record.scores}
    last = {"method": record.method, "reach": record.median_of(lambda one: one.reach)} if with_method else {}
    return fields | scores | {name: value for name, value in last.items() if name not in scores}


def verdict_fields(ranking: Ranking, record: Record) -> dict[str, object]:
    """Return what a ranked record adds to its line of the CSV."""
    score = ranking.main_score
    fields: dict[str, object] = {
        "main_score_name": score and score.name,
        "main_score": score and score.median(record),
    }
    for prefix, metric in (TIME, TIME), (MEMORY, MEMORY), ("main_score", score.name if score else None):
        lead = ranking.lead_over(record, metric) if metric and metric in ranking.deciding_metrics else None
        for name in "leader", "change", "low", "high":
            fields[f"{prefix}_{name}"] = lead and getattr(lead, name)
        fields[f"{prefix}_verdict"] = lead and str(lead.verdict)
    return fields
