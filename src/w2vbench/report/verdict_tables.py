"""A ranking's verdicts, as tables."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from w2vbench.messages import listed
from w2vbench.ranking.contestant import COST
from w2vbench.ranking.leads import Lead
from w2vbench.ranking.standings import RISK, Ranking
from w2vbench.report import wording
from w2vbench.report.table import Cell, Table, cells_of
from w2vbench.store.record import TIME

_OF_THIS_MACHINE = "ratios of time may differ on another machine, or under another load"
_COLUMNS: dict[str, Callable[[Lead], Cell]] = {
    "metric": lambda lead: Cell(lead.metric),
    "leader": lambda lead: Cell(lead.leader),
    "verdict": lambda lead: Cell(lead.verdict),
    "other": lambda lead: Cell(lead.other),
    "its gap": lambda lead: Cell(wording.gap(lead.metric, lead.change), lead.change),
    "interval": lambda lead: Cell(wording.interval(lead.metric, lead.low, lead.high), lead.low),
}


def verdict_tables(ranking: Ranking, scores: Sequence[str]) -> Iterator[Table]:
    caption = (
        f"level means a gap under these limits: {ranking.limits}; "
        f"{1 - RISK:.0%} intervals, widened for the number of comparisons"
    )
    if leads := [*ranking.verdicts, *(ranking.leads(COST) if _prices_differ(ranking) else [])]:
        title = f"{ranking.title}, verdicts"
        notes = _what_would_tell(leads) + [_OF_THIS_MACHINE] * bool(ranking.leads(TIME))
        yield Table(title, caption, *cells_of(leads, _COLUMNS), notes, is_a_list=True)
    if leads := ranking.leads(*(name for name in scores if name != ranking.main_score)):
        title = f"{ranking.title}, verdicts on single sets"
        yield Table(title, caption, *cells_of(leads, _COLUMNS), _what_would_tell(leads), is_minor=True)


def _prices_differ(ranking: Ranking) -> bool:
    """At one price, the verdicts on cost are those on time."""
    priced = (one.figures for one in ranking.contestants if COST in one.figures)
    return len({f"{figures[COST][0] / figures[TIME][0]:.6g}" for figures in priced}) > 1


def _what_would_tell(leads: Sequence[Lead]) -> list[str]:
    others = defaultdict(list)
    for lead in (lead for lead in leads if lead.note):
        others[lead.metric, lead.note].append(lead.other)
    return [f"{metric} of {listed(names)}: {note}" for (metric, note), names in others.items()]
