"""From an estimate to a verdict. A change must be both large and significant."""

from collections.abc import Iterable

from w2vbench.gate.estimates import Estimate, as_share
from w2vbench.store.record import COSTS, Finding, Verdict

# The chance that any comparison of a run reports a regression that is not there.
FAMILY_RISK = 0.01


def judge(benchmark: str, metric: str, estimate: Estimate, limit: float, risk: float, unit: str) -> Finding:
    margin = estimate.margin(risk)
    change, low, high = (estimate.change + offset for offset in (0, -margin, margin))
    if metric in COSTS:
        change, low, high = map(as_share, (change, low, high))
    note = None
    if abs(change) > limit and not low <= 0 <= high:
        verdict = Verdict.REGRESSED if (change > 0) == (metric in COSTS) else Verdict.IMPROVED
    elif -limit <= low and high <= limit:
        verdict = Verdict.UNCHANGED
    else:
        verdict, note = Verdict.INCONCLUSIVE, _what_would_tell(estimate, abs(change), limit, risk, unit)
    return Finding(
        benchmark=benchmark, metric=metric, change=change, low=low, high=high, verdict=verdict, note=note
    )


def _what_would_tell(estimate: Estimate, size: float, limit: float, risk: float, unit: str) -> str:
    room = size if size > limit else limit - size
    for rounds in (5, 10, 20, 50, 100):
        more = rounds / estimate.rounds
        if (
            more > 1
            and Estimate(0, estimate.variance / more, estimate.degrees * more, rounds).margin(risk) < room
        ):
            return f"about {rounds} {unit} would tell"
    return f"at this noise, even 100 {unit} may not tell; use a wider --limit or a larger corpus"


def exit_status(findings: Iterable[Finding], fail_on_inconclusive: bool = False) -> int:
    verdicts = {finding.verdict for finding in findings}
    if Verdict.REGRESSED in verdicts or (fail_on_inconclusive and Verdict.INCONCLUSIVE in verdicts):
        return 1
    return 0 if verdicts - {Verdict.NOT_COMPARABLE} else 2
