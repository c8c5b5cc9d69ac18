"""The end of a bisection: the commit to blame, or why there is none."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from w2vbench.messages import counted
from w2vbench.report.findings import change_with_interval, in_one_line
from w2vbench.store.record import Finding, Verdict

_MOST_LISTED = 10
_JSON = ("commits", "metric", "change", "low", "high", "answer", "skipped")


class Answer(StrEnum):
    COMMIT = "commit"
    RANGE = "range"  # commits that do not build or train hide which one it is
    CREEP = "creep"
    UNDECIDED = "undecided"
    NO_REGRESSION = "no_regression"


@dataclass(frozen=True, repr=False)
class Bisected:
    """`change`, `low` and `high` are measured across `commits`, as `ab` gives them."""

    answer: Answer
    ends: Sequence[Finding]  # the regression that was traced, or else all the verdicts between the ends
    titles: Mapping[str, str] = field(default_factory=dict)  # of the commits, by full hash, oldest first
    across: Finding | None = None
    skipped: Sequence[str] = ()
    profile_words: Sequence[str] = ()  # for `w2vbench profile`, to find the function that got slower

    @property
    def commits(self) -> list[str]:
        return list(self.titles)

    @property
    def metric(self) -> str | None:
        return self.across.metric if self.across else None

    @property
    def change(self) -> float | None:
        return self.across.change if self.across else None

    @property
    def low(self) -> float | None:
        return self.across.low if self.across else None

    @property
    def high(self) -> float | None:
        return self.across.high if self.across else None

    def as_json(self) -> dict[str, Any]:
        ends = [finding.model_dump(mode="json") for finding in self.ends]
        return {name: getattr(self, name) for name in _JSON} | {"ends": ends}

    def __repr__(self) -> str:
        return "\n".join(_sentences(self, self.across) if self.across else _without_a_regression(self))


def _without_a_regression(result: Bisected) -> Iterator[str]:
    if result.answer is Answer.NO_REGRESSION:
        yield "There is no regression between the two commits, so none is named."
    else:
        yield "No regression is shown between the two commits, so none is named. One is not ruled out."
    for finding in result.ends:
        yield f"  {finding.benchmark}: {in_one_line(finding)}"
    if any(finding.verdict is Verdict.INCONCLUSIVE for finding in result.ends):
        yield "Raise --time-budget, or name the one --metric that matters."


def _sentences(result: Bisected, across: Finding) -> Iterator[str]:
    (whole,), titles = result.ends, list(result.titles.values())
    commits, change = counted(len(titles), "commit"), f"{across.metric} {change_with_interval(across)}"
    yield {
        Answer.COMMIT: f"The first bad commit is {titles[0]}: {change}.",
        Answer.RANGE: f"The first bad commit is one of {commits}, which together give {change}:",
        Answer.CREEP: f"No single step was found. The regression creeps in over {commits}: {change}.",
        Answer.UNDECIDED: f"The time ran out before a step was clear. The regression is within {commits}:",
    }[result.answer]
    if result.answer in (Answer.RANGE, Answer.UNDECIDED):
        for commit, title in list(result.titles.items())[:_MOST_LISTED]:
            yield f"  {title}" + ", which does not build or train" * (commit in result.skipped)
        if titles[_MOST_LISTED:]:
            yield f"  and {len(titles) - _MOST_LISTED} more, up to {titles[-1]}"
    if across != whole:
        yield f"Between the two ends the change is {change_with_interval(whole)}."
    if result.answer is Answer.CREEP:
        yield "A lower --limit looks for smaller steps."
    elif result.answer is Answer.UNDECIDED:
        yield "The same command goes on from here; give it a larger --time-budget."
    elif _largest(across) < min(abs(whole.low or 0), abs(whole.high or 0)):
        yield "So other commits add to it. To find the next, bisect from here to the bad end."
    if result.profile_words:
        yield f"To find the function, run: w2vbench profile {shlex.join(result.profile_words)}"


def _largest(finding: Finding) -> float:
    return max(abs(finding.low or 0), abs(finding.high or 0))
