"""Put the choice into words."""

from collections.abc import Iterator, Sequence
from itertools import chain

from w2vbench.frameworks.contract import OUR_OWN
from w2vbench.frameworks.registry import is_our_kernel
from w2vbench.messages import counted, listed
from w2vbench.report import wording
from w2vbench.report.wording import Statement
from w2vbench.stats.choice import (
    Choice,
    IfMemoryIsShort,
    Why,
)
from w2vbench.stats.comparison import Standing
from w2vbench.stats.ranking import Lead, WholeRuns

_MOST_RIVALS = 2


_WHY = {
    Why.NO_SCORE: "{fastest}, and no score tells them apart",
    Why.ONLY_ONE_TRAINED: "no other is known to have trained",
    Why.BEST_QUALITY: "its quality is ahead of every other's",
    Why.MAY_BE_LEVEL: "{fastest} of those whose quality may be level with the best",
    Why.LEVEL: "{fastest} of those whose quality is level with the best",
}
_WHAT_WHOLE_RUNS_SAY = {
    WholeRuns.CONFIRM: "Training them one after the other confirms its lead",
    WholeRuns.SAME_ORDER: "One after the other they kept this order, but that does not prove it",
    WholeRuns.LEVEL: "That is from training them one after the other",
    WholeRuns.OTHER_ORDER: "One after the other, their order was the opposite",
    WholeRuns.OVERRULE: "That is from training one after the other; in the race the order was the opposite",
}


def in_words(choice: Choice, among_methods: bool = False) -> Statement:
    """Say what to use, and why. `among_methods` says that the choice of a method comes before it."""
    why = _WHY[choice.why].format(
        fastest="it had the shortest time" if choice.unproved_leads else "it is the fastest"
    )
    parts = (
        _on_quality(choice),
        _on_time(choice),
        () if among_methods else _on_memory(choice),
        _on_evidence(choice),
    )
    return Statement(
        f"{'Among word2vec, use' if among_methods else 'Use'} {choice.name}",
        " ".join([f"{why}.", *chain(*parts)]),
    )


def _on_quality(choice: Choice) -> Iterator[str]:
    if choice.why is Why.MAY_BE_LEVEL and (lead := choice.quality_lead):
        yield f"Its {wording.score_in_words(lead.metric)} may be up to {-lead.low:.3f} below that of {lead.leader}."


def _on_evidence(choice: Choice) -> Iterator[str]:
    if is_our_kernel(choice.record.framework):
        yield from _on_the_best_outsider(choice)
    elif choice.record.details.get("trainer") == OUR_OWN:
        yield f"Its trainer is {OUR_OWN}, since {choice.record.framework} has no word2vec."
    yield f"This {'rests on one round, and ' if len(choice.record.rounds) == 1 else ''}holds for {choice.scope}."


def _on_the_best_outsider(choice: Choice) -> Iterator[str]:
    """Name the best outside framework, with its verdicts on time and on quality."""
    ours = f"Note that {choice.name} is {OUR_OWN} trainer"
    if not (outsider := choice.best_outsider):
        yield f"{ours}, and no outside framework is known to have trained beside it."
        return

    def verdict(lead: Lead) -> str:
        if lead.verdict is Standing.AHEAD:
            standing = "ahead" if lead.leader == outsider.name else "behind"
        else:
            standing = "level" if lead.verdict is Standing.LEVEL else "not told apart"
        return f"{standing} on {wording.score_in_words(lead.metric)}"

    time = outsider.time_lead
    verdicts = listed([verdict(lead) for lead in (time, outsider.quality_lead) if lead])
    yield f"{ours}. The best outside framework is {outsider.name}, which is {verdicts}."
    if outsider.name != choice.rival:  # whose time has been given
        yield f"The time of {time.other} is {wording.gap_with_interval(time)} that of {time.leader}."


def _on_time(choice: Choice) -> Iterator[str]:
    if lead := choice.time_lead:
        if lead.verdict is Standing.LEVEL:
            yield f"Its time is level with that of {choice.rival}."
        elif lead.leader != choice.name:
            which = "the fastest" if lead.verdict is Standing.AHEAD else "which may be faster"
            yield f"It takes {wording.gap_with_interval(lead)} the time of {choice.rival}, {which}."
        elif lead.verdict is Standing.AHEAD:
            yield f"The next, {choice.rival}, takes {wording.gap_with_interval(lead)} its time."
    yield from _on_those_passed_over(choice)
    if choice.unproved_leads:
        yield _not_yet_known(choice.unproved_leads)
    if choice.unconfirmed_pair:
        yield "So close a lead is not confirmed until they have also trained one after the other."
    elif lead and lead.whole_runs and (whole := lead.in_whole_runs):
        gap = f"{whole.other} took {wording.gap_with_interval(whole)} the time of {whole.leader}"
        yield f"{_WHAT_WHOLE_RUNS_SAY[lead.whole_runs]}: {gap}."
    elif lead and lead.whole_runs:
        yield f"{_WHAT_WHOLE_RUNS_SAY[lead.whole_runs]}."
    if other := choice.for_a_longer_job:
        yield (
            f"On a longer job {other.name} may be faster, "
            f"since its training phase takes {other.figure:,.1f} s against {other.chosen_figure:,.1f}."
        )


def _on_those_passed_over(choice: Choice) -> Iterator[str]:
    if passed_over := choice.faster_but_worse:
        verbs = ("are", "score") if passed_over[1:] else ("is", "scores")
        yield f"{listed(passed_over)} {verbs[0]} faster than {choice.rival}, but {verbs[1]} lower."


def _on_memory(choice: Choice) -> Iterator[str]:
    if not choice.for_little_memory:
        return
    advice, other = choice.for_little_memory
    least = f"{other.figure:,.0f}"
    own = f"{other.chosen_figure:,.0f}"
    yield {
        IfMemoryIsShort.SAME_CHOICE: f"If memory is short, the choice is the same, at {own} MiB.",
        IfMemoryIsShort.USE_OTHER: f"If memory is short, use {other.name}: {least} MiB against {own}.",
        IfMemoryIsShort.OTHER_MAY_NEED_LESS: f"It needs {own} MiB, and {other.name} may need less.",
        IfMemoryIsShort.OTHER_SCORES_LOWER: f"It needs {own} MiB; {other.name} needs {least}, but scores lower.",
    }[advice]


def _not_yet_known(leads: Sequence[Lead]) -> str:
    """Name the rivals that may be as fast, with the gaps of the nearest."""
    named = leads[:_MOST_RIVALS]
    more = leads[_MOST_RIVALS:]
    who = [lead.other for lead in named]
    they = "they" if named[1:] else "it"
    if more:
        who = [*who, counted(len(more), "other")]
        they = "the nearest"
    gaps = listed(list(map(wording.gap_with_interval, named)))
    verb = "are" if named[1:] else "is"
    return f"It is not yet known whether {listed(who)} {verb} as fast: {they} took {gaps} its time."
