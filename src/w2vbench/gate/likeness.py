"""Only like is compared with like. A new framework version, host name or Python release is still like."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from w2vbench.machine import Machine
from w2vbench.quality.score import score_names
from w2vbench.store.record import COSTS, TIME, Record
from w2vbench.store.saved_run import SavedRun


@dataclass(frozen=True)
class Result:
    """A record, with where it was made."""

    record: Record
    machine: Machine
    run_name: str


def results_of(run: SavedRun, run_name: str) -> list[Result]:
    return [Result(record, run.machine, run_name) for record in run.records]


def is_counterpart(base: Record, head: Record) -> bool:
    """Whether one would be expected to compare with the other, like or not."""
    same_name = base.setting.partition("+")[0] == head.setting.partition("+")[0]
    same_source = (base.framework, base.own_test) == (head.framework, head.own_test)
    return same_source and (same_name or base.settings == head.settings)


def differences(base: Result, head: Result, metric: str) -> list[str]:
    """What keeps this metric from being compared."""
    found = list(changed(_work(base.record), _work(head.record)))
    if metric in COSTS:
        found += changed(_hardware(base), _hardware(head))
    else:
        found += changed(_scoring(base.record, metric), _scoring(head.record, metric), "scoring ")
    if metric == TIME and (base.record.contended or head.record.contended):
        found.append("timed beside other trainings, under -n")
    return found


def _work(record: Record) -> dict[str, Any]:
    return {"corpus": record.corpus.sha256[:12], **record.settings.model_dump(), **record.details}


def _scoring(record: Record, metric: str) -> dict[str, Any]:
    sets = record.scoring.sets
    own_set = next((sets[name] for name in sets if metric in score_names(name)), None)
    return record.scoring.model_dump(exclude={"sets"}) | {"set": own_set}


def _hardware(result: Result) -> dict[str, Any]:
    return result.machine.hardware() | (
        {"gpus": result.machine.gpus} if result.record.device == "gpu" else {}
    )


def changed(before: Mapping[str, Any], after: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    return (
        f"{prefix}{name} {before.get(name, 'unset')} → {after.get(name, 'unset')}"
        for name in {**before, **after}
        if before.get(name) != after.get(name)
    )
