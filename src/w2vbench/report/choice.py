"""The choice: which framework to use, and why."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import chain

from w2vbench.frameworks.tensor_libraries import OUR_OWN
from w2vbench.messages import counted, listed
from w2vbench.report import wording
from w2vbench.report.notes import counting_against, did_no_work
from w2vbench.report.overview import Board
from w2vbench.report.wording import Statement
from w2vbench.stats.comparison import Standing
from w2vbench.stats.learning import is_known_to_learn
from w2vbench.stats.ranking import Lead, Ranking, Standings
from w2vbench.store.record import MEMORY, TIME, TRAINING_TIME, Record, Round, Timing

_CLEARLY_LONGER = 1.25  # medians of phases get no verdict here, so their gap must be well beyond the noise
_MOST_RIVALS = 2
_CLOSE_LEAD = 0.3  # turns have made a trainer whose threads contend 20% faster


class Why(Enum):
    NO_SCORE = "{fastest}, and no score tells them apart"
    ONLY_ONE_TRAINED = "no other is known to have trained"
    BEST_QUALITY = "its quality is ahead of every other's"
    MAY_BE_LEVEL = "{fastest} of those whose quality may be level with the best"
    LEVEL = "{fastest} of those whose quality is level with the best"


class WholeRuns(Enum):
    """What they say of a close lead that was measured in turns."""

    MISSING = "Whole runs have not confirmed this close lead"
    CONFIRM = "Whole runs confirm its lead"
    SAME_ORDER = "Whole runs gave the same order, but do not prove it"
    LEVEL = "That is from whole runs"
    OTHER_ORDER = "Whole runs gave the other order than turns"
    OVERRULE = "That is from whole runs; in turns the order was the other"


class IfMemoryIsShort(Enum):
    SAME_CHOICE = auto()
    USE_OTHER = auto()
    OTHER_MAY_NEED_LESS = auto()
    OTHER_SCORES_LOWER = auto()


@dataclass(frozen=True)
class Alternative:
    """Another record that may suit some jobs better, with its figure and that of the chosen one."""

    name: str
    figure: float
    chosen_figure: float


@dataclass(frozen=True)
class Choice:
    """The fastest of the records whose quality is level with the best, and the facts behind it."""

    record: Record
    name: str
    why: Why
    quality_lead: Lead | None  # the best one's over it
    time_lead: Lead | None  # between it and its rival, whichever of them leads
    unproved_leads: Sequence[Lead]  # its own in time, over those of its quality
    for_a_longer_job: Alternative | None  # in seconds of training
    for_little_memory: tuple[IfMemoryIsShort, Alternative] | None  # in MiB
    scope: str  # the cores, GPU and corpus size that were tried
    # The leader in turns and the next, if turns may have decided between them.
    close_pair: tuple[Record, ...] = ()
    whole_runs: WholeRuns | None = None
    lead_in_whole_runs: Lead | None = None

    @property
    def rival(self) -> str | None:
        lead = self.time_lead
        return None if lead is None else lead.leader if lead.other == self.name else lead.other

    @property
    def statement(self) -> Statement:
        why = self.why.value.format(
            fastest="it had the shortest time" if self.unproved_leads else "it is the fastest"
        )
        parts = self._on_quality(), self._on_time(), self._on_memory(), self._on_evidence()
        return Statement(f"Use {self.name}", " ".join([f"{why}.", *chain(*parts)]))

    def __str__(self) -> str:
        return str(self.statement)

    def _on_quality(self) -> Iterator[str]:
        if self.why is Why.MAY_BE_LEVEL and (lead := self.quality_lead):
            yield f"Its {wording.score_in_words(lead.metric)} may be up to {-lead.low:.3f} below that of {lead.leader}."
        if note := counting_against(self.record):
            yield f"{wording.capitalised(note.text)}."

    def _on_evidence(self) -> Iterator[str]:
        if self.record.details.get("trainer") == OUR_OWN:
            yield f"Its trainer is {OUR_OWN}, since {self.record.framework} has no word2vec."
        yield f"This {'rests on one round, and ' if len(self.record.rounds) == 1 else ''}holds for {self.scope}."

    def _on_time(self) -> Iterator[str]:
        if lead := self.time_lead:
            if lead.verdict is Standing.LEVEL:
                yield f"Its time is level with that of {self.rival}."
            elif lead.leader != self.name:
                which = "the fastest" if lead.verdict is Standing.AHEAD else "which may be faster"
                yield f"It takes {wording.gap_with_interval(lead)} the time of {self.rival}, {which}."
            elif lead.verdict is Standing.AHEAD:
                yield f"The next, {self.rival}, takes {wording.gap_with_interval(lead)} its time."
        if self.unproved_leads:
            yield _not_yet_known(self.unproved_leads)
        if self.whole_runs and (whole := self.lead_in_whole_runs) and whole is not self.time_lead:
            gap = f"{whole.other} took {wording.gap_with_interval(whole)} the time of {whole.leader}"
            yield f"{self.whole_runs.value}: {gap}."
        elif self.whole_runs:
            yield f"{self.whole_runs.value}."
        if other := self.for_a_longer_job:
            yield (
                f"On a longer job {other.name} may be faster, "
                f"since its training phase takes {other.figure:,.1f} s against {other.chosen_figure:,.1f}."
            )

    def _on_memory(self) -> Iterator[str]:
        if not self.for_little_memory:
            return
        advice, other = self.for_little_memory
        least, own = f"{other.figure:,.0f}", f"{other.chosen_figure:,.0f}"
        yield {
            IfMemoryIsShort.SAME_CHOICE: f"If memory is short, the choice is the same, at {own} MiB.",
            IfMemoryIsShort.USE_OTHER: f"If memory is short, use {other.name}: {least} MiB against {own}.",
            IfMemoryIsShort.OTHER_MAY_NEED_LESS: f"It needs {own} MiB, and {other.name} may need less.",
            IfMemoryIsShort.OTHER_SCORES_LOWER: f"It needs {own} MiB; {other.name} needs {least}, but scores lower.",
        }[advice]


def _not_yet_known(leads: Sequence[Lead]) -> str:
    """Name the rivals that may be as fast, with the gaps of the nearest."""
    named, more = leads[:_MOST_RIVALS], leads[_MOST_RIVALS:]
    who, they = [lead.other for lead in named], "they" if named[1:] else "it"
    if more:
        who, they = [*who, counted(len(more), "other")], "the nearest"
    gaps = listed(list(map(wording.gap_with_interval, named)))
    verb = "are" if named[1:] else "is"
    return f"It is not yet known whether {listed(who)} {verb} as fast: {they} took {gaps} its time."


def choose(board: Board) -> Choice | None:
    """Choose among a board's records. Return None if no candidate has a time that means anything."""
    ranking = board.ranking
    honest = list(filter(is_candidate, ranking.records))
    by_quality = ranking.among(honest, ranking.main_score.name) if ranking.main_score else None
    good = [record for record in honest if _verdict(by_quality, record) is not Standing.AHEAD]
    if not (by_time := ranking.among(good, TIME)):
        return None
    chosen, pair = by_time.leader, _close_pair(by_time)
    if len(good) == 1:  # with no rival of its quality, the question is what that quality costs
        by_time = ranking.among(honest, TIME) or by_time
    time_lead = by_time.leads.get(chosen) or next(iter(by_time.leads.values()), None)
    whole = _lead_in_whole_runs(board, pair) if pair else None
    whole_runs = _what_whole_runs_say(whole, board.label(chosen)) if pair else None
    if whole_runs in (WholeRuns.LEVEL, WholeRuns.OVERRULE):
        chosen, time_lead = pair[1] if whole_runs is WholeRuns.OVERRULE else chosen, whole
    elif time_lead and whole_runs is WholeRuns.OTHER_ORDER:
        time_lead = replace(time_lead, verdict=Standing.UNKNOWN)
    elif time_lead and whole_runs is WholeRuns.CONFIRM and time_lead.verdict is Standing.UNKNOWN:
        time_lead = whole
    name, further = board.label(chosen), list(by_time.leads.values())[1:] if good[1:] else []
    leads = [lead for lead in (time_lead, *further) if lead and lead.leader == name]
    return Choice(
        record=chosen,
        name=name,
        why=_why(by_quality, chosen, good),
        quality_lead=by_quality.leads.get(chosen) if by_quality else None,
        time_lead=time_lead,
        unproved_leads=[lead for lead in leads if lead.verdict is Standing.UNKNOWN],
        for_a_longer_job=_for_a_longer_job(board, chosen, good),
        for_little_memory=_for_little_memory(ranking, chosen, good, honest),
        scope=_scope(board.valid),
        close_pair=pair,
        whole_runs=whole_runs,
        lead_in_whole_runs=whole,
    )


def _scope(records: Sequence[Record]) -> str:
    """Name the hardware and the size. With others, another framework may lead."""
    cores = sorted(
        {int(str(one.origin.hardware.get("usable_cores") or one.settings.workers)) for one in records}
    )
    gpus = {finished.gpu or "GPU" for one in records if one.device == "gpu" for finished in one.rounds}
    tokens = max(one.corpus.tokens or 0 for one in records)
    hardware = f"{' or '.join(map(str, cores))} core{'' if cores == [1] else 's'}"
    hardware += f" and {listed(sorted(gpus))}" if gpus else " without a GPU"
    return f"{tokens:,} tokens, on {hardware}" if tokens else hardware


def is_candidate(record: Record) -> bool:
    """Tell whether it did the work and learned."""
    return (record.is_learning_waived or is_known_to_learn(record)) and not did_no_work(record)


def _close_pair(by_time: Standings) -> tuple[Record, ...]:
    """Return the fastest and the next, if the lead is no larger than what turns can give to threads that contend."""
    if not by_time.leads:
        return ()
    (rival, lead), *_ = by_time.leads.items()
    pair = by_time.leader, rival
    took_turns = all(one.timing is Timing.TURNS for one in pair) and bool(
        _shared([one.rounds for one in pair])
    )
    has_threads = any(one.settings.workers > 1 for one in pair)
    is_close = lead.change < _CLOSE_LEAD and lead.verdict is not Standing.LEVEL
    return pair if took_turns and has_threads and is_close else ()


def _lead_in_whole_runs(board: Board, pair: Sequence[Record]) -> Lead | None:
    shared = _shared([record.confirming_rounds for record in pair])
    as_whole_runs = [
        record.model_copy(
            update={
                "rounds": [one for one in record.confirming_rounds if one.heat in shared],
                "budgeted": False,
            }
        )
        for record in pair
    ]
    return Ranking(as_whole_runs, board.title, board.label).leads(TIME)[0] if shared else None


def _shared(rounds: Sequence[Sequence[Round]]) -> set[str | None]:
    """Return the ids of the rounds that all of these trained in."""
    return set.intersection(*({one.heat for one in some} for some in rounds))


def _what_whole_runs_say(whole: Lead | None, leader_in_turns: str) -> WholeRuns:
    if not whole:
        return WholeRuns.MISSING
    if whole.verdict is Standing.LEVEL:
        return WholeRuns.LEVEL
    if whole.leader == leader_in_turns:
        return WholeRuns.CONFIRM if whole.verdict is Standing.AHEAD else WholeRuns.SAME_ORDER
    return WholeRuns.OVERRULE if whole.verdict is Standing.AHEAD else WholeRuns.OTHER_ORDER


def _why(by_quality: Standings | None, chosen: Record, good: Sequence[Record]) -> Why:
    if not by_quality:
        return Why.NO_SCORE
    if not by_quality.leads:
        return Why.ONLY_ONE_TRAINED
    if len(good) == 1:
        return Why.BEST_QUALITY
    return Why.MAY_BE_LEVEL if _verdict(by_quality, chosen) is Standing.UNKNOWN else Why.LEVEL


def _for_a_longer_job(board: Board, chosen: Record, good: Sequence[Record]) -> Alternative | None:
    """Find one whose training phase is clearly shorter. A short job can be won by starting quickly."""
    training_s = {record: seconds for record in good if (seconds := record.median(TRAINING_TIME))}
    if own := training_s.get(chosen):
        other = min(training_s, key=training_s.__getitem__)
        if own > _CLEARLY_LONGER * training_s[other]:
            return Alternative(board.label(other), training_s[other], own)
    return None


def _for_little_memory(
    ranking: Ranking, chosen: Record, good: Sequence[Record], honest: Sequence[Record]
) -> tuple[IfMemoryIsShort, Alternative] | None:
    own = ranking.metric(MEMORY).median(chosen)
    of_good, of_all = ranking.among(good, MEMORY), ranking.among(honest, MEMORY)
    if own is None or not (of_good and of_all):
        return None
    if _verdict(of_good, chosen) is Standing.AHEAD:
        advice, other = IfMemoryIsShort.USE_OTHER, of_good.leader
    elif _verdict(of_good, chosen) is Standing.UNKNOWN:
        advice, other = IfMemoryIsShort.OTHER_MAY_NEED_LESS, of_good.leader
    elif _verdict(of_all, chosen) is Standing.AHEAD:
        advice, other = IfMemoryIsShort.OTHER_SCORES_LOWER, of_all.leader
    else:
        advice, other = IfMemoryIsShort.SAME_CHOICE, chosen
    return advice, Alternative(ranking.label(other), other.median(MEMORY) or 0, own)


def _verdict(standings: Standings | None, record: Record) -> Standing | None:
    """Return the leader's verdict against this record, or None if it leads or is not ranked."""
    lead = standings.leads.get(record) if standings else None
    return lead.verdict if lead else None
