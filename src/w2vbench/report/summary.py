"""A leaderboard in short: its choice, who leads in what, and who is not ranked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from w2vbench.corpus.checks import text_needed
from w2vbench.messages import Note, counted, listed
from w2vbench.report import wording
from w2vbench.report.boards import Board, Search
from w2vbench.report.choice import in_words
from w2vbench.report.notes import ignored_in_learning, warnings_about, warnings_under
from w2vbench.report.wording import Statement
from w2vbench.stats.choice import Choice, choose, is_candidate
from w2vbench.stats.comparison import Standing
from w2vbench.stats.copying import did_no_work
from w2vbench.stats.ranking import Ranking, Standings
from w2vbench.store.record import COST, MEMORY, TIME, Record

_MOST_NAMED = 4


@dataclass(frozen=True)
class Summary:
    """A board in short, as a report opens with it."""

    title: str
    choice: Choice | None  # only where there is something to choose between
    leaders: Sequence[Statement]
    unranked: Sequence[Statement]
    notes: Sequence[Note]
    notes_of_table: Sequence[Note] = ()  # these also stand under its table
    why_no_choice: Note | None = None  # there are rivals, but none is a candidate
    among_methods: bool = False  # other methods ran too

    @property
    def conclusion(self) -> Statement | None:
        if self.why_no_choice:
            return Statement("No choice", f"{self.why_no_choice}.")
        return in_words(self.choice, self.among_methods) if self.choice else None

    def warnings(self, beside_table: bool = False) -> list[Statement]:
        """Return who is not ranked, and the notes. Beside the table, leave out those that it has."""
        notes = self.notes if beside_table else [*self.notes_of_table, *self.notes]
        return [*self.unranked, *(Statement("Note", f"{note}.") for note in notes)]


def summarise(board: Board) -> Summary:
    def named(heading: str, records: Sequence[Record]) -> list[Statement]:
        return [Statement(heading, f"{listed(list(map(board.label, records)))}.")] if records else []

    leaders = list(_leaders(board.ranking))
    if isinstance(board, Search):
        untimed = [record for record in board.ranking.records if not record.is_timed]
        missed = [record for record in board.records if not record.reaches_target]
        unranked = named("Reached, but timed beside other trainings", untimed) + named("Not reached", missed)
        return Summary(board.title, None, leaders, unranked, list(warnings_about(board)))
    has_rivals = len(board.valid) > 1
    return Summary(
        board.title,
        choose(board.ranking) if has_rivals else None,
        leaders,
        unranked=named("Failed, and not ranked", [one for one in board.records if not one.is_valid]),
        notes=[wording.HELDOUT_RANKS_POORLY] if has_rivals and board.scores == ["heldout"] else [],
        notes_of_table=warnings_under(board),
        why_no_choice=_why_no_choice(board.valid) if has_rivals else None,
        among_methods=board.meets_other_methods,
    )


def _why_no_choice(records: Sequence[Record]) -> Note | None:
    if any(map(is_candidate, records)):
        return None
    if all(map(did_no_work, records)):
        return Note("all of them seem to copy a file")
    corpus = records[0].corpus
    waiver = "to choose all the same, add --min-quality heldout=0"
    if "heldout" in records[0].scores:
        return Note(
            "no score tells any of these trainings from random vectors", f"train longer, or, {waiver}"
        )
    return Note(
        f"on {corpus.name}, no score tells any of these trainings from random vectors",
        f"{text_needed(corpus.tokens or 0, corpus.holdout)}; {waiver}",
    )


def _leaders(ranking: Ranking) -> Iterator[Statement]:
    are_all_priced = all(record.origin.price_per_hour for record in ranking.records if record.is_timed)
    headings = {
        TIME: "Fastest",
        COST: "Cheapest" if are_all_priced else "Cheapest of those with a price",
        MEMORY: "Least memory",
    }
    if score := ranking.main_score:
        headings[score.name] = f"Best {wording.score_in_words(score.name)}"
    for metric, heading in headings.items():
        if standings := ranking.standings(metric):
            yield Statement(heading, _leader_and_rivals(ranking, metric, standings))


def _leader_and_rivals(ranking: Ranking, metric: str, standings: Standings) -> str:
    ignored_by_all = (
        set.intersection(*map(ignored_in_learning, standings.best_first)) if standings.leads else set()
    )

    def named(record: Record) -> str:
        ignored = sorted(ignored_in_learning(record) - ignored_by_all)
        other_work = f"; it ignores {wording.as_flags(ignored)}" if ignored else ""
        return f"{ranking.label(record)} ({_figure(ranking, metric, record)}{other_work})"

    def those(verdict: Standing, most: int) -> str:
        others = [record for record, lead in standings.leads.items() if lead.verdict is verdict]
        rest = [counted(len(others) - most, "other")] if len(others) > most else []
        return listed([*map(named, others[:most]), *rest]) if others else ""

    scale = ranking.metric(metric)
    losses = {record: scale.loss(scale.median(record) or 0) for record in standings.best_first}
    better_medians = [record for record, loss in losses.items() if loss < losses[standings.leader]]
    if better_medians and all(standings.leads[one].verdict is Standing.LEVEL for one in better_medians):
        # Naming the leader first, with the worse figure, would read as a mistake.
        tied = [
            standings.leader,
            *(one for one, lead in standings.leads.items() if lead.verdict is Standing.LEVEL),
        ]
        names = [named(one) for one in sorted(tied, key=losses.__getitem__)]
        rest = [counted(len(names) - _MOST_NAMED - 1, "other")] if names[_MOST_NAMED + 1 :] else []
        behind = those(Standing.AHEAD, 1)
        return f"{listed([*names[: _MOST_NAMED + 1], *rest])} are level{f', and ahead of {behind}' if behind else ''}."
    clauses = []
    if level := those(Standing.LEVEL, _MOST_NAMED):
        clauses.append(f", level with {level}")
    if behind := those(Standing.AHEAD, 1):
        clauses.append(f", {'and ' if level else ''}ahead of {behind}")
    if unknown := those(Standing.UNKNOWN, _MOST_NAMED):
        clauses.append(f". Its lead over {unknown} is unknown")
    if any(
        _figure(ranking, metric, one) != _figure(ranking, metric, standings.leader) for one in better_medians
    ):
        clauses.append(". The leader is found round by round, so it need not have the best median")
    return f"{named(standings.leader)}{''.join(clauses) or ', with no rival'}."


def _figure(ranking: Ranking, metric: str, record: Record) -> str:
    value = ranking.metric(metric).median(record) or 0
    if metric == COST:
        count = wording.trainings_priced(ranking.records)
        return f"{wording.money(count * value)} {'a training' if count == 1 else f'for {count:,} trainings'}"
    return ranking.metric(metric).format_figure(value)
