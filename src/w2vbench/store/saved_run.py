"""A whole run, and its form as a pytest-benchmark JSON file."""

import json
import re
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import Field, PositiveFloat, ValidationError

from w2vbench import __version__
from w2vbench.files.finding import require_file
from w2vbench.machine import Machine
from w2vbench.messages import InputError, counted
from w2vbench.store.migrations import migrate_record
from w2vbench.store.record import Origin, Record, Saved, Skip
from w2vbench.validation import describe

SCHEMA = 1
TIMER = "child_clock"  # tells a training from an ordinary benchmark


class NewerSchemaError(InputError):
    pass


class ForeignRunError(InputError):
    """pytest-benchmark saved it, in a session without trainings."""


class SavedRun(Saved):
    name: str = "this run"  # its file's stem
    started: datetime
    platform: str
    price_per_hour: PositiveFloat | None = None
    machine: Machine
    commit: dict[str, Any]
    interrupted: bool
    warnings: list[str]
    records: list[Record]
    skips: list[Skip]
    other_benchmarks: list[dict[str, Any]] = Field(default_factory=list)  # ordinary ones, in their own format

    def model_post_init(self, context: object) -> None:
        origin = self.origin()
        for record in self.records:
            record.origin = origin

    def origin(self) -> Origin:
        machine = self.machine
        commit = str(self.commit.get("id", ""))
        software = [machine.image, machine.system, f"Python {machine.python_version}", *machine.blas]
        missing = ["the run was interrupted, so some trainings are missing"] if self.interrupted else []
        return Origin(
            name=self.name,
            platform=self.platform,
            machine=in_words(machine),
            hardware=machine.hardware(),
            started=self.started.astimezone(UTC),
            gpus=machine.gpus,
            price_per_hour=self.price_per_hour,
            commit=commit[:10] if re.fullmatch("[0-9a-f]+", commit) else None,
            software=", ".join(filter(None, software)),
            skips=self.skips,
            warnings=[*self.warnings, *missing],
        )

    @property
    def regressed(self) -> bool:
        return any(record.regressions for record in self.records) or any(skip.findings for skip in self.skips)

    @property
    def fit_for_baseline(self) -> list[Record]:
        """The records that cannot hide a regression. A gate that stopped early, as under -x, leaves some unjudged."""
        if self.interrupted or self.regressed or any(record.failed_gate for record in self.records):
            return []
        gated = [record for record in self.records if record.is_gated]
        return [record for record in gated if record.findings] or gated

    def to_json(self) -> bytes:
        document = {
            "machine_info": self.machine.model_dump(mode="json"),
            "commit_info": self.model_dump(mode="json", include={"commit"})["commit"],
            "benchmarks": [*(_benchmark(one) for one in self.records if one.rounds), *self.other_benchmarks],
            "datetime": self.started.isoformat(),
            "version": version("pytest-benchmark"),
            "w2vbench": self.own_key(failures=[one for one in self.records if not one.rounds]),
        }
        return json.dumps(document, indent=1, allow_nan=False).encode() + b"\n"

    def own_key(self, failures: list[Record]) -> dict[str, Any]:
        """Return all that pytest-benchmark's format has no place for."""
        facts = self.model_dump(
            mode="json", include={"platform", "price_per_hour", "interrupted", "warnings", "skips"}
        )
        unlisted = [record.model_dump(mode="json") for record in failures]
        return {"schema": SCHEMA, "version": __version__, **facts, "failures": unlisted}


def in_words(machine: Machine) -> str:
    memory = machine.memory_limit_gib or machine.memory_gib
    return ", ".join(
        [machine.cpu_model, counted(machine.usable_cores, "core"), f"{memory} GiB", *machine.gpus]
    )


def read_run(path: Path) -> SavedRun:
    return as_run(read_json(path), path)


def read_json(path: Path) -> Any:
    require_file(path)
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is damaged: it is not whole JSON ({error})") from error


def as_run(document: Any, path: Path, price_per_hour: float | None = None) -> SavedRun:
    """Check the document that was read from `path`. The price is for a run that was saved without one."""
    if isinstance(document, dict) and "benchmarks" in document and "w2vbench" not in document:
        raise ForeignRunError(
            f"{path} is not a run saved by w2vbench: it holds no training; choose one that does"
        )
    try:
        ours = document["w2vbench"]
        if ours["schema"] > SCHEMA:
            raise NewerSchemaError(
                f"{path} has schema {ours['schema']}, but this w2vbench reads up to {SCHEMA}; upgrade w2vbench"
            )
        benchmarks = document["benchmarks"]
        records = [{"name": one["name"]} | one["extra_info"] for one in benchmarks if is_training(one)]
        theirs = {
            "started": document["datetime"],
            "machine": document["machine_info"],
            "commit": document["commit_info"],
            "other_benchmarks": [one for one in benchmarks if not is_training(one)],
        }
        ours = ours | {"name": path.stem, "records": records + ours["failures"]}
        ours["price_per_hour"] = ours.get("price_per_hour") or price_per_hour
        run = SavedRun.model_validate(theirs | ours)
        run.records = list(map(migrate_record, run.records))
        return run
    except ValidationError as error:
        raise InputError(f"{path} is damaged: {describe(error)}") from error
    except (KeyError, TypeError) as error:
        raise InputError(f"{path} is not a run saved by w2vbench") from error


def is_training(benchmark: dict[str, Any]) -> bool:
    return bool(benchmark["options"]["timer"] == TIMER)


def timing_stats(record: Record, scale: float = 1) -> dict[str, Any]:
    """Compute the statistics of its times as pytest-benchmark does."""
    from pytest_benchmark.stats import Stats

    stats = Stats()
    for finished in record.rounds:
        stats.update(scale * finished.wall_s)
    return {**stats.as_dict(), "data": stats.data, "iterations": 1}


def _benchmark(record: Record) -> dict[str, Any]:
    return {
        "group": f"{record.setting} on {record.corpus.name}",
        "name": re.sub(r"^[^[]*::", "", record.name),
        # pytest-benchmark compares by this, and its usual value changes with pytest's root folder.
        "fullname": record.name,
        "params": {"framework": record.framework, "setting": record.setting, "corpus": record.corpus.name},
        "param": record.name.partition("[")[2].removesuffix("]"),
        "extra_info": record.model_dump(mode="json"),
        "options": {"timer": TIMER},
        "stats": timing_stats(record),
    }
