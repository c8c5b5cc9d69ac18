"""A whole run, and its form as a pytest-benchmark JSON file."""

import json
from datetime import datetime
from importlib.metadata import version
from typing import Any

from w2vbench import __version__
from w2vbench.measure.machine import Machine
from w2vbench.results.record import Record, Saved, Skip

SCHEMA = 1


class SavedRun(Saved):
    started: datetime
    platform: str
    machine: Machine
    commit: dict[str, Any]
    interrupted: bool
    warnings: list[str]
    records: list[Record]
    skips: list[Skip]

    def to_json(self) -> bytes:
        plain = self.model_dump(mode="json")
        document = {
            "machine_info": plain["machine"],
            "commit_info": plain["commit"],
            "benchmarks": [_benchmark(record) for record in self.records if record.rounds],
            "datetime": self.started.isoformat(),
            "version": version("pytest-benchmark"),
            "w2vbench": {
                "schema": SCHEMA,
                "version": __version__,
                **{key: plain[key] for key in ("platform", "interrupted", "warnings", "skips")},
                "failures": [record for record in plain["records"] if not record["rounds"]],
            },
        }
        return json.dumps(document, indent=1, allow_nan=False).encode() + b"\n"


def _benchmark(record: Record) -> dict[str, Any]:
    from pytest_benchmark.stats import Stats

    stats = Stats()
    for finished in record.rounds:
        stats.update(finished.wall_s)
    return {
        "group": f"{record.setting} on {record.corpus.name}",
        "name": record.name,
        # pytest-benchmark compares by this, and its usual value changes with pytest's root folder.
        "fullname": record.name,
        "params": {"framework": record.framework, "setting": record.setting, "corpus": record.corpus.name},
        "param": record.name.partition("[")[2].removesuffix("]"),
        "extra_info": record.model_dump(mode="json"),
        "options": {"timer": "child_clock"},
        "stats": stats.as_dict() | {"data": stats.data, "iterations": 1},
    }
