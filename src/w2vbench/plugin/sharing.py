"""pytest-benchmark's fixture, table and files, shared between trainings and ordinary benchmarks."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from pytest_benchmark.utils import safe_dumps

from w2vbench.store.record import Record, Status
from w2vbench.store.saved_run import TIMER, SavedRun, is_training


def hand_over_times(benchmark: Any, record: Record) -> None:
    """Its figures are the children's own wall times, so that starting and scoring are no part of them."""
    benchmark.group = benchmark.group or "trainings"
    benchmark.pedantic(lambda: None)
    if benchmark.stats is not None:  # it keeps none under xdist or --benchmark-disable
        benchmark.stats.stats.data[:] = [finished.wall_s for finished in record.rounds]
        benchmark.stats.options["timer"] = TIMER


def keep_extra_info(benchmark: Any, record: Record) -> None:
    """A key that the record has too gets a prefix."""
    assert record.model_extra is not None
    for key, value in as_plain_json(benchmark.extra_info).items():
        record.model_extra[f"user_{key}" if key in Record.model_fields else key] = value


def as_plain_json(value: object) -> Any:
    return json.loads(safe_dumps(value, skipkeys=True), parse_constant=lambda _: None)


def set_apart(theirs: Any, records: Mapping[str, Record]) -> list[Any]:
    """Return the ordinary benchmarks. It goes on to judge those alone, and its table ranks no failed training."""
    ordinary = []
    for benchmark in list(theirs.benchmarks):
        if not is_training(described := benchmark.as_dict(stats=False)):
            ordinary.append(benchmark)
            continue
        for compared in theirs.compared_mapping.values():
            compared.pop(benchmark.fullname, None)
        if not ((record := _record_of(described, records)) and record.status is Status.OK):
            theirs.benchmarks.remove(benchmark)
    if records and not ordinary:
        theirs.compare_fail = None  # or it would insist on a baseline of its own
    return [benchmark for benchmark in ordinary if benchmark and not benchmark.has_error]


def checks_any(theirs: Any, benchmarks: Sequence[Any]) -> bool:
    """Whether --benchmark-compare-fail has a baseline for one of them."""
    known = {name for compared in theirs.compared_mapping.values() for name in compared}
    return bool(theirs.compare_fail) and any(benchmark.fullname in known for benchmark in benchmarks)


def add_trainings(document: dict[str, Any], runs: Sequence[SavedRun]) -> None:
    """Make a file that pytest-benchmark is about to write a saved run of ours as well."""
    records = {record.name: record for run in runs for record in run.records}
    for benchmark in filter(is_training, document["benchmarks"]):
        if record := _record_of(benchmark, records):
            benchmark["extra_info"] = records.pop(record.name).model_dump(mode="json")
    # Its own description of the machine stays, since it compares by that.
    facts = runs[0].model_dump(mode="json", include={"machine", "started"})
    document["w2vbench"] = runs[0].own_key(failures=list(records.values())) | facts


def _record_of(benchmark: Mapping[str, Any], records: Mapping[str, Record]) -> Record | None:
    return records.get(benchmark["fullname"]) or records.get(benchmark["name"])
