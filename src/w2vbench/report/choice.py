"""What to use, and why: the fastest of those whose quality is level with the best."""

from collections.abc import Iterator
from dataclasses import dataclass

from w2vbench.ranking.contestant import MEAN_SCORE, Contestant
from w2vbench.ranking.leads import Standing
from w2vbench.ranking.standings import Ranking, Standings
from w2vbench.report import wording
from w2vbench.report.cautions import did_no_work
from w2vbench.report.overview import Board
from w2vbench.store.record import MEMORY, TIME

_CLEARLY_LONGER = 1.25  # medians of phases get no verdict, so their gap must be well beyond the noise


@dataclass(frozen=True)
class _Shortlist:
    ranking: Ranking
    candidates: list[Contestant]  # those that did the work
    by_quality: Standings | None
    good_enough: list[Contestant]  # those whose quality is not shown to be behind
    chosen: Contestant


def choose(board: Board) -> Contestant | None:
    shortlist = _shortlist(board)
    return shortlist.chosen if shortlist else None


def choice(board: Board) -> str | None:
    """In a few sentences, or None where there is nothing to choose between."""
    if len(board.ranked) < 2 or not (shortlist := _shortlist(board)):
        return None
    parts = _why, _against_the_next, _for_a_longer_job, _for_little_memory
    return " ".join(sentence for part in parts for sentence in part(shortlist))


def _shortlist(board: Board) -> _Shortlist | None:
    ranking = board.ranking
    candidates = [one for row, one in board.contestants.items() if not did_no_work(row)]
    best = ranking.among(candidates, ranking.main_score) if ranking.main_score else None
    good_enough = [one for one in candidates if not (best and _is_behind(one, best))]
    fastest = ranking.among(good_enough, TIME)
    return _Shortlist(ranking, candidates, best, good_enough, fastest.leader) if fastest else None


def _why(shortlist: _Shortlist) -> Iterator[str]:
    chosen, best = shortlist.chosen, shortlist.by_quality
    if not best:
        yield f"Use {chosen.name}: it is the fastest, and no score tells them apart."
    elif not best.leads:
        yield f"Use {chosen.name}: no other is known to have trained."
    elif len(shortlist.good_enough) == 1:
        yield f"Use {chosen.name}: its quality is ahead of every other's."
    elif (lead := best.leads.get(chosen)) and lead.verdict is Standing.UNKNOWN:
        score = "mean score" if lead.metric == MEAN_SCORE else lead.metric
        yield f"Use {chosen.name}: it is the fastest of those whose quality may be level with the best."
        yield f"Its {score} may be up to {-lead.low:.3f} below that of {lead.leader}."
    else:
        yield f"Use {chosen.name}: it is the fastest of those whose quality is level with the best."


def _against_the_next(shortlist: _Shortlist) -> Iterator[str]:
    chosen, good = shortlist.chosen, shortlist.good_enough
    # With no rival of its quality, the question is what that quality costs.
    fastest = shortlist.ranking.among(good if good[1:] else shortlist.candidates, TIME)
    if not (fastest and fastest.leads):
        return
    lead = fastest.leads.get(chosen) or next(iter(fastest.leads.values()))
    figures = wording.gap_with_interval(lead)
    if lead.verdict is Standing.AHEAD and lead.other == chosen.name:
        yield f"It takes {figures} the time of {lead.leader}, the fastest."
    elif lead.verdict is Standing.AHEAD:
        yield f"The next, {lead.other}, takes {figures} its time."
    else:
        rival = lead.leader if lead.other == chosen.name else lead.other
        yield (
            f"Its time is level with that of {rival}."
            if lead.verdict is Standing.LEVEL
            else f"It is not yet known whether {rival} is as fast."
        )


def _for_a_longer_job(shortlist: _Shortlist) -> Iterator[str]:
    """A short job can be won by starting quickly."""
    training_s = {
        one: seconds
        for one in shortlist.good_enough
        if one.record and (seconds := one.record.median(lambda finished: finished.phases_s.get("training")))
    }
    if own := training_s.get(shortlist.chosen):
        rival = min(training_s, key=training_s.__getitem__)
        if own > _CLEARLY_LONGER * training_s[rival]:
            yield (
                f"On a longer job {rival.name} may be faster, "
                f"since its training phase takes {training_s[rival]:,.1f} s against {own:,.1f}."
            )


def _for_little_memory(shortlist: _Shortlist) -> Iterator[str]:
    ranking, chosen = shortlist.ranking, shortlist.chosen
    leanest = ranking.among(shortlist.good_enough, MEMORY)
    if not leanest or (own := ranking.figure(chosen, MEMORY)) is None:
        return
    if (lead := leanest.leads.get(chosen)) and lead.verdict is Standing.AHEAD:
        least = ranking.figure(leanest.leader, MEMORY)
        yield f"If memory is short, use {lead.leader}: {least:,.0f} MiB against {own:,.0f}."
    elif lead and lead.verdict is Standing.UNKNOWN:
        yield f"It needs {own:,.0f} MiB, and {lead.leader} may need less."
    elif (of_all := ranking.among(shortlist.candidates, MEMORY)) and _is_behind(chosen, of_all):
        least = ranking.figure(of_all.leader, MEMORY)
        yield f"It needs {own:,.0f} MiB; {of_all.leader.name} needs {least:,.0f}, but scores lower."
    else:
        yield f"It is also the choice if memory is short, at {own:,.0f} MiB."


def _is_behind(contestant: Contestant, standings: Standings) -> bool:
    lead = standings.leads.get(contestant)
    return lead is not None and lead.verdict is Standing.AHEAD
