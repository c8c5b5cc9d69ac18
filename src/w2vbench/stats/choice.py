"""The choice: which framework to use, and the facts behind it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from w2vbench.frameworks.registry import is_our_kernel
from w2vbench.messages import listed
from w2vbench.stats.comparison import Standing
from w2vbench.stats.copying import did_no_work
from w2vbench.stats.learning import is_known_to_learn
from w2vbench.stats.ranking import Lead, Ranking, Standings
from w2vbench.store.record import MEMORY, TIME, TRAINING_TIME, Record, Timing

_CLEARLY_LONGER = 1.25  # medians of phases get no verdict here, so their gap must be well beyond the noise
_CLOSE_LEAD = 0.3  # turns have made a trainer whose threads contend 20% faster


class Why(Enum):
    NO_SCORE = auto()
    ONLY_ONE_TRAINED = auto()
    BEST_QUALITY = auto()
    MAY_BE_LEVEL = auto()
    LEVEL = auto()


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
class Outsider:
    """The choice among the other frameworks, where ours is chosen, and the verdicts between the two."""

    name: str
    time_lead: Lead
    quality_lead: Lead | None  # of whichever scores higher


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
    # It and the next, if turns may have decided between them and no whole runs have followed.
    unconfirmed_pair: tuple[Record, ...] = ()
    best_outsider: Outsider | None = None
    # They are faster than its rival, so a reader would expect one of these to be the rival.
    faster_but_worse: Sequence[str] = ()

    @property
    def rival(self) -> str | None:
        lead = self.time_lead
        return None if lead is None else lead.leader if lead.other == self.name else lead.other


def choose(ranking: Ranking) -> Choice | None:
    """Choose among the ranked records. Return None if no candidate has a time that means anything."""
    honest = list(filter(is_candidate, ranking.records))
    by_quality = _by_quality(ranking, honest)
    good = _not_behind(by_quality, honest)
    if not (by_time := ranking.among(good, TIME)):
        return None
    chosen = by_time.leader
    pair = _unconfirmed_pair(by_time)
    if len(good) == 1:  # with no rival of its quality, the question is what that quality costs
        by_time = ranking.among(honest, TIME) or by_time
    time_lead = by_time.leads.get(chosen) or next(iter(by_time.leads.values()), None)
    name = ranking.label(chosen)
    further = list(by_time.leads.values())[1:] if good[1:] else []
    leads = [lead for lead in (time_lead, *further) if lead and lead.leader == name]
    return Choice(
        record=chosen,
        name=name,
        why=_why(by_quality, chosen, good),
        quality_lead=by_quality.leads.get(chosen) if by_quality else None,
        time_lead=time_lead,
        unproved_leads=[lead for lead in leads if lead.verdict is Standing.UNKNOWN],
        for_a_longer_job=_for_a_longer_job(ranking, chosen, good),
        for_little_memory=_for_little_memory(ranking, chosen, good, honest),
        scope=_scope(ranking.records),
        unconfirmed_pair=pair,
        faster_but_worse=_passed_over(ranking, honest, good, next(iter(by_time.leads), None)),
        best_outsider=_best_outsider(ranking, chosen, honest) if is_our_kernel(chosen.framework) else None,
    )


def _by_quality(ranking: Ranking, records: Sequence[Record]) -> Standings | None:
    return ranking.among(records, ranking.main_score.name) if ranking.main_score else None


def _not_behind(by_quality: Standings | None, records: Sequence[Record]) -> list[Record]:
    return [record for record in records if _verdict(by_quality, record) is not Standing.AHEAD]


def _passed_over(
    ranking: Ranking, honest: Sequence[Record], good: Sequence[Record], rival: Record | None
) -> list[str]:
    by_time = ranking.among(honest, TIME)
    if not (by_time and rival and good[1:]):
        return []
    faster = by_time.best_first[: by_time.best_first.index(rival)]
    return [ranking.label(record) for record in faster if record not in good]


def _best_outsider(ranking: Ranking, ours: Record, honest: Sequence[Record]) -> Outsider | None:
    """Choose again by the same rule, as if our own kernels had not raced."""
    others = [record for record in honest if not is_our_kernel(record.framework)]
    if not (by_time := ranking.among(_not_behind(_by_quality(ranking, others), others), TIME)):
        return None
    pair = [ours, by_time.leader]

    def lead(standings: Standings | None) -> Lead | None:
        return next(iter(standings.leads.values()), None) if standings else None

    time_lead = lead(ranking.among(pair, TIME))
    assert time_lead  # both have a time
    return Outsider(ranking.label(by_time.leader), time_lead, lead(_by_quality(ranking, pair)))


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


def _unconfirmed_pair(by_time: Standings) -> tuple[Record, ...]:
    """Return the fastest and the next, if the lead is no larger than what turns can give to threads that contend."""
    if not by_time.leads:
        return ()
    (rival, lead), *_ = by_time.leads.items()
    pair = by_time.leader, rival
    shared_rounds = set.intersection(*({one.heat for one in record.rounds} for record in pair))
    took_turns = all(one.timing is Timing.TURNS for one in pair) and bool(shared_rounds)
    has_threads = any(one.settings.workers > 1 for one in pair)
    is_close = lead.change < _CLOSE_LEAD and lead.verdict is not Standing.LEVEL
    return pair if took_turns and has_threads and is_close and not lead.whole_runs else ()


def _why(by_quality: Standings | None, chosen: Record, good: Sequence[Record]) -> Why:
    if not by_quality:
        return Why.NO_SCORE
    if not by_quality.leads:
        return Why.ONLY_ONE_TRAINED
    if len(good) == 1:
        return Why.BEST_QUALITY
    return Why.MAY_BE_LEVEL if _verdict(by_quality, chosen) is Standing.UNKNOWN else Why.LEVEL


def _for_a_longer_job(ranking: Ranking, chosen: Record, good: Sequence[Record]) -> Alternative | None:
    """Find one whose training phase is clearly shorter. A short job can be won by starting quickly."""
    training_s = {record: seconds for record in good if (seconds := record.median(TRAINING_TIME))}
    if own := training_s.get(chosen):
        other = min(training_s, key=training_s.__getitem__)
        if own > _CLEARLY_LONGER * training_s[other]:
            return Alternative(ranking.label(other), training_s[other], own)
    return None


def _for_little_memory(
    ranking: Ranking, chosen: Record, good: Sequence[Record], honest: Sequence[Record]
) -> tuple[IfMemoryIsShort, Alternative] | None:
    own = ranking.metric(MEMORY).median(chosen)
    of_good = ranking.among(good, MEMORY)
    of_all = ranking.among(honest, MEMORY)
    if own is None or not (of_good and of_all):
        return None
    if _verdict(of_good, chosen) is Standing.AHEAD:
        advice = IfMemoryIsShort.USE_OTHER
        other = of_good.leader
    elif _verdict(of_good, chosen) is Standing.UNKNOWN:
        advice = IfMemoryIsShort.OTHER_MAY_NEED_LESS
        other = of_good.leader
    elif _verdict(of_all, chosen) is Standing.AHEAD:
        advice = IfMemoryIsShort.OTHER_SCORES_LOWER
        other = of_all.leader
    else:
        advice = IfMemoryIsShort.SAME_CHOICE
        other = chosen
    return advice, Alternative(ranking.label(other), other.median(MEMORY) or 0, own)


def _verdict(standings: Standings | None, record: Record) -> Standing | None:
    """Return the leader's verdict against this record, or None if it leads or is not ranked."""
    lead = standings.leads.get(record) if standings else None
    return lead.verdict if lead else None
