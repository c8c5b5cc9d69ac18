"""The table of methods, and the sentences that say which to use."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from w2vbench.alternatives.registry import ALTERNATIVES, is_floor
from w2vbench.frameworks.contract import WITH_OUTPUT
from w2vbench.messages import listed
from w2vbench.quality.score import on_all_questions
from w2vbench.report import notes, wording
from w2vbench.report.boards import Methods
from w2vbench.report.columns import SECONDS, by_key, gap_column, score_column
from w2vbench.report.table import Cell, Column, Table
from w2vbench.report.wording import Statement
from w2vbench.stats.comparison import Standing
from w2vbench.stats.methods import CLEARLY_FASTER, MethodChoice
from w2vbench.stats.ranking import RISK, Lead
from w2vbench.store.record import MEMORY, TIME, Record


def methods_table(board: Methods, in_brief: bool = False) -> Table:
    """Return a row for each method. In brief it has only the main score, and only the notes that it needs."""
    ranking = board.ranking
    main = ranking.deciding_metrics

    def against_the_best(record: Record) -> Cell:
        if record not in ranking.best_first:
            return Cell()
        if not (lead := ranking.lead_over(record, main[0])):
            return Cell("best" if ranking.best_first[1:] else "")
        gap = wording.gap(lead) if in_brief else wording.gap_with_interval(lead)
        return Cell(f"{gap}, {wording.standing_of_the_other(lead)}")

    own_sets = {name for record in board.others for name in record.scoring.sets}
    others = [name for name in board.scores if name.removesuffix("_all") in own_sets and name not in main]
    scores = {name: score_column(board, name) for name in [*main, *([] if in_brief else others)]}
    time: Column[Record] = Column(
        "time s", lambda one: one.median(TIME) if one.is_timed else None, SECONDS, "time"
    )
    columns: list[Column[Record]] = [
        Column("method", lambda record: Cell(board.label(record), record=record)),
        *(scores[name] for name in main),
        Column("against the best", against_the_best),
        time,
        Column("peak MiB", lambda record: record.median(MEMORY), "{:,.0f}", "memory"),
        Column("reach", lambda record: record.median_of(lambda one: one.reach), "{:.0%}", "reach"),
        *(replace(scores[name], is_minor=True) for name in scores if name not in main),
    ]
    gaps = [gap_column(ranking, name, scores[name]) for name in main]
    return Table(
        board.title,
        ranking.best_first if in_brief and main else [record for record in board.records if record.is_valid],
        columns,
        notes=[*_about_pretraining(board), *([] if in_brief else _explanations(board, scores))],
        failures=notes.failures(board.others, board.label),
        catalogue=by_key([*columns, *gaps]),
        can_split=True,
    )


def _about_pretraining(board: Methods) -> Iterator[str]:
    if names := [board.label(one) for one in board.others if _is_pretrained(one)]:
        yield f"the time of {listed(names)} leaves out its pretraining"


def _explanations(board: Methods, scores: Collection[str]) -> Iterator[str]:
    valid = [record for record in board.records if record.is_valid]
    if score := board.ranking.main_score:
        yield f"brackets are {1 - RISK:.0%} intervals, and level means a gap of under {score.limit:g}"
        if score.mean_of:
            yield f"{score.name} is the mean of {listed(score.mean_of)}"
    if board.trainings[1:]:
        yield f"word2vec is shown at its best, of {len(board.trainings)} trainings"
    if board.predictions:
        yield f"{WITH_OUTPUT} ranks items by word2vec's own prediction, and not by the cosine of two vectors"
    if any(one.reach is not None for record in valid for one in record.rounds):
        yield "reach is the share of the catalogue that appears in some list"
    if any(on_all_questions(name) in scores for name in board.scores):
        yield "a score that ends in _all counts every question, also those with words that the corpus lacks"
    if floors := [f"{board.label(one)} ({title_of(one)})" for one in valid if is_floor(one.method)]:
        yield f"what can be scored without learning anything is shown by {listed(floors)}"
    for record in valid:
        if chosen := [f"{name} {value:g}" for name, value in record.rounds[-1].chosen.items()]:
            yield f"{board.label(record)} chose {listed(chosen)} on the training data, which its time includes"


def which_method(board: Methods) -> Statement | None:
    """Say which method to use, and by how much it leads."""
    if not ((choice := board.choice) and (metric := board.ranking.main_score)):
        return None
    score = wording.score_in_words(metric.name)
    if choice.unbeaten_floor:
        floor, gap = choice.unbeaten_floor
        return Statement(
            "No method is ahead",
            f"none is shown to beat {title_of(floor)} on {score}; the best is at {wording.gap_with_interval(gap)}. "
            "Check that the questions and the data belong together, or add more of both.",
        )
    record = choice.record
    sentences = [f"{_against_the_rival(board, choice, score)}{_on_speed(choice)}."]
    if choice.better:
        other, gap = choice.better
        sentences.append(
            f"It is {_as_good_as(gap)} {board.label(other)}, at {wording.gap_with_interval(gap)}, and faster."
        )
    if _is_pretrained(record):
        sentences.append("That time leaves out its pretraining.")
    is_prediction = record in board.predictions
    return Statement(
        f"Use {choice.method}{' with its output matrix' if is_prediction else ''}", " ".join(sentences)
    )


def method_to_use(board: Methods, exports: Mapping[str, str]) -> Iterator[str]:
    """Yield the choice, and its command from `exports`. That of plain word2vec is left to the choice of framework."""
    if choice := board.choice:
        yield str(which_method(board))
        if choice.method and choice.record not in board.trainings and choice.record.name in exports:
            yield wording.export_hint(exports[choice.record.name], choice.record.framework)


def better_by_prediction(board: Methods, record: Record, exports: Mapping[str, str]) -> Iterator[str]:
    """Say so if this training is shown to rank better by its own prediction, unless that is the chosen method."""
    row = next((one for one in board.predictions if one.name == record.name + WITH_OUTPUT), None)
    if not (row and board.choice and row.name in exports) or row is board.choice.record:
        return
    if (gap := board.ranking.gap(row, record)).low > 0:
        yield (
            f"Ranking by its own prediction scores {wording.gap_with_interval(gap)} more; "
            f"for that, write {row.framework} in place of {record.framework}."
        )


def _against_the_rival(board: Methods, choice: MethodChoice, score: str) -> str:
    who = "it" if choice.record.is_word2vec else title_of(choice.record)
    if not (choice.rival and (gap := choice.gap)):
        metric = board.ranking.main_score
        return f"{who} scores {metric and metric.median(choice.record):.3f} on {score}"
    is_word2vec = choice.record.is_word2vec
    rival = f"the best other method, {board.label(choice.rival)}," if is_word2vec else "the best word2vec"
    if gap.low <= 0:
        return f"{who} is {_as_good_as(gap)} {rival} on {score}, at {wording.gap_with_interval(gap)}"
    if choice.beats_all_rivals and not is_word2vec:
        rival = "every word2vec here"
    return f"{who} beats {rival} on {score} by {gap.change:.3f} ({gap.low:.3f} to {gap.high:.3f})"


def _as_good_as(gap: Lead) -> str:
    return "level with" if gap.verdict is Standing.LEVEL else "not told apart from"


def _on_speed(choice: MethodChoice) -> str:
    ratio = choice.times_as_fast
    if not ratio or max(ratio, 1 / ratio) < CLEARLY_FASTER:
        return ""
    fastest = "the fastest other" if choice.record.is_word2vec else "the fastest word2vec"
    times = f"{float(f'{max(ratio, 1 / ratio):.2g}'):,g} times"
    return (
        f", and is {times} as fast as {fastest}" if ratio > 1 else f", but takes {times} as long as {fastest}"
    )


def title_of(record: Record) -> str:
    """Name a method as a sentence does."""
    return ALTERNATIVES[record.method].title if record.method in ALTERNATIVES else record.method


def _is_pretrained(record: Record) -> bool:
    return record.method in ALTERNATIVES and ALTERNATIVES[record.method].is_pretrained
