"""`w2vbench compare`: verdicts on two saved runs."""

import sys
from argparse import Namespace

from w2vbench.gate.comparison import Baseline
from w2vbench.gate.likeness import is_counterpart, results_of
from w2vbench.gate.metrics import Limits, metrics_of
from w2vbench.gate.verdicts import FAMILY_RISK, exit_status
from w2vbench.report.console import plain_console, warn
from w2vbench.report.findings import as_json, print_findings, summary
from w2vbench.store.history import History
from w2vbench.store.record import COSTS, Finding, Verdict
from w2vbench.store.saved_run import read_run


def main(arguments: Namespace) -> int:
    history = History(arguments.history)
    base_path, head_path = history.find(arguments.base), history.find(arguments.head)
    base, head = (results_of(read_run(path), path.stem) for path in (base_path, head_path))
    limits = Limits.parse(arguments.limit or [])
    limits.require_known(
        [name for result in base + head for one in result.record.rounds for name in one.quality]
    )
    # Files from elsewhere are judged by themselves, whatever history lies here.
    past = Baseline.from_history(history, arguments.base, warn).past if history.holds(base_path) else []
    baseline = Baseline(base, [result for result in past if result.run_name != head_path.stem])
    risk = FAMILY_RISK / max(1, sum(len(metrics_of(result.record)) for result in head))
    findings = [finding for result in head for finding in baseline.compare(result, limits, risk)]
    findings += [
        Finding(
            benchmark=old.record.name,
            metric=metric,
            verdict=Verdict.NOT_COMPARABLE,
            note="HEAD does not have it",
        )
        for old in base
        if not any(is_counterpart(old.record, new.record) for new in head)
        for metric in COSTS
    ]
    if arguments.json:
        print(as_json(findings))
        print(summary(findings), file=sys.stderr)
    else:
        print_findings(plain_console(), findings)
    return exit_status(findings, arguments.fail_on_inconclusive)
