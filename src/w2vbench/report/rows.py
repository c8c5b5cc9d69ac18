"""One training as a report sees it, whether we saved it or the 2017 tool did."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import PurePosixPath
from statistics import median

from w2vbench.corpus.sources import BUILT_IN
from w2vbench.frameworks import registry
from w2vbench.frameworks.contract import PHASES, Framework, as_flags
from w2vbench.options import ANALOGY_LIMIT
from w2vbench.quality.links import LINK_AUC
from w2vbench.report import wording
from w2vbench.settings import EXECUTION_SETTINGS, USUAL_NS_EXPONENT, Settings
from w2vbench.store.format_2017 import Report2017
from w2vbench.store.record import COSTS, MEMORY, TIME, Record, Skip, Status
from w2vbench.store.saved_run import SavedRun

_SCORER_2017 = "scored by the 2017 tool, so not comparable with w2vbench's scores"


@dataclass(frozen=True, eq=False)
class Origin:
    """The run that a row comes from."""

    name: str
    platform: str
    machine: str
    hardware: str
    started: datetime = datetime(2017, 1, 1, tzinfo=UTC)
    price_per_hour: float | None = None
    commit: str | None = None
    software: str | None = None
    skips: Sequence[Skip] = ()
    warnings: Sequence[str] = ()

    @property
    def place(self) -> tuple[str, str]:
        return self.platform, self.hardware


@dataclass(frozen=True, eq=False)
class Row:
    origin: Origin
    framework: str
    setting: str  # its label, without workers and batch size
    settings: Mapping[str, object]
    corpus: str
    scorer: str
    samples: Mapping[str, Sequence[float]]  # time, memory and each score that applies, round by round
    command: str
    record: Record | None = None  # the 2017 tool kept none
    sections_2017: Mapping[str, float] = field(default_factory=dict)

    @property
    def corpus_id(self) -> str:
        return self.record.corpus.sha256 if self.record else self.corpus

    @property
    def learning(self) -> tuple[tuple[str, str], ...]:
        """The settings that decide what is learned, as opposed to how the work is done."""
        return tuple(
            (name, str(value)) for name, value in self.settings.items() if name not in EXECUTION_SETTINGS
        )

    @property
    def ns_exponent(self) -> object:
        """Even if it is the usual one, but only where negatives are drawn."""
        return self.settings.get("ns_exponent", USUAL_NS_EXPONENT) if self.settings.get("negative") else None

    @property
    def named_setting(self) -> str:
        return self.setting.partition("+")[0]

    @property
    def adapter(self) -> type[Framework] | None:
        return next((adapter for adapter in registry.BUILT_IN if adapter.name == self.framework), None)

    @property
    def is_built_in(self) -> bool:
        return self.adapter is not None

    @property
    def is_valid(self) -> bool:
        return not self.record or self.record.status is Status.OK

    @property
    def is_timed(self) -> bool:
        return self.is_valid and not (self.record and self.record.contended)

    @property
    def scores(self) -> list[str]:
        return [name for name in self.samples if name not in COSTS]

    @property
    def seconds(self) -> float:
        return median(self.samples[TIME])

    @property
    def cost(self) -> float | None:
        price = self.origin.price_per_hour
        return price * self.seconds / 3600 if price and self.is_timed else None

    def median(self, metric: str) -> float | None:
        return median(values) if (values := self.samples.get(metric)) else None

    def fair_median(self, metric: str) -> float | None:
        """None where the figure means nothing."""
        return self.median(metric) if (self.is_timed if metric == TIME else self.is_valid) else None

    def phase_seconds(self, phase: str) -> float | None:
        return self.record.median(lambda finished: finished.phases_s.get(phase)) if self.record else None

    @property
    def has_phases(self) -> bool:
        return all(self.phase_seconds(phase) is not None for phase in PHASES)

    @property
    def sections(self) -> Mapping[str, float]:
        return self.record.section_scores("analogy") if self.record else self.sections_2017

    @property
    def rerun(self) -> str | None:
        """The w2vbench command that trains this row again. Paths are not saved, so files go by their names."""
        if not (record := self.record) or record.corpus.part_of:
            return None
        framework = {} if self.is_built_in else {"add-framework": f"{record.framework}.toml"}
        framework["frameworks"] = record.framework
        rounds = {"seed": record.rounds[0].seed, "rounds": len(record.rounds)} if record.rounds else {}
        return shlex.join(["w2vbench", "run", *as_flags(framework), *self.work_flags, *as_flags(rounds)])

    @property
    def work_flags(self) -> list[str]:
        """The flags for its corpus, settings and scoring."""
        if not (record := self.record):
            return []
        own_file = "edges" if LINK_AUC in record.scoring.sets else "fname"
        flags = {
            "corpus" if record.corpus.name.partition(":")[0] in BUILT_IN else own_file: record.corpus.name,
            **record.settings.stated,
            "holdout": record.corpus.holdout,
            **({"analogy-limit": limit} if (limit := record.scoring.analogy_limit) != ANALOGY_LIMIT else {}),
        }
        return [*as_flags(flags), *record.corpus.reading]


def rows_of_run(run: SavedRun, name: str) -> list[Row]:
    machine = run.machine
    commit = str(run.commit.get("id", ""))
    origin = Origin(
        name=name,
        platform=run.platform,
        machine=wording.machine(machine),
        hardware=repr(machine.hardware()),
        started=run.started.astimezone(UTC),
        price_per_hour=run.price_per_hour,
        commit=commit[:10] if re.fullmatch("[0-9a-f]+", commit) else None,
        software=", ".join(
            filter(None, [machine.image, machine.system, f"Python {machine.python_version}", *machine.blas])
        ),
        skips=run.skips,
        warnings=[
            *run.warnings,
            *["the run was interrupted, so some trainings are missing"] * run.interrupted,
        ],
    )
    return [_row(record, origin) for record in run.records]


def _row(record: Record, origin: Origin) -> Row:
    rounds, scoring = record.rounds, record.scoring
    samples = {TIME: [one.wall_s for one in rounds], MEMORY: [one.peak_memory_mib for one in rounds]}
    for name in wording.headline_scores(rounds[0]) + list(record.target) if rounds else []:
        samples[name] = [score for one in rounds if (score := one.quality.get(name)) is not None]
    remarks = [f"analogies among {scoring.analogy_limit:,} words"] * (scoring.analogy_limit != ANALOGY_LIMIT)
    remarks += [f"scoring rules {scoring.version}"] * (scoring.version != 1)
    return Row(
        origin,
        record.framework,
        re.sub(rf"\+({'|'.join(EXECUTION_SETTINGS)})\d+", "", record.setting),
        record.settings.stated,
        record.corpus.name,
        ", ".join(remarks),
        samples,
        shlex.join(record.command),
        record,
    )


def rows_of_2017_report(report: Report2017, name: str) -> list[Row]:
    params = report.trainingparams
    machine = " ".join(report.systeminfo.replace("CPU INFO", "").split())
    origin = Origin(name, report.platform or name, machine, hardware=machine)
    return [
        Row(
            origin,
            framework,
            "2017",
            {name: params[name] for name in Settings.model_fields if params.get(name) is not None},
            PurePosixPath(str(params.get("fname") or params.get("file") or "an unnamed corpus")).name,
            _SCORER_2017,
            {TIME: [seconds], MEMORY: [report.memory[framework]] if framework in report.memory else []}
            | {name: [score] for name, score in report.scores(framework).items()},
            report.command.get(framework, ""),
            sections_2017={
                name: score for name, score in report.sections(framework).items() if name != "total"
            },
        )
        for framework, seconds in report.time.items()
    ]
