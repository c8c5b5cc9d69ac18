"""One machine's result under the fixed recipe: a small file that anyone can contribute, and its checks."""

from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, Field, PositiveFloat, ValidationError

from w2vbench.frameworks.contract import Device
from w2vbench.machine import Machine
from w2vbench.messages import InputError
from w2vbench.options import ANALOGY_LIMIT
from w2vbench.quality.scorer import shortfalls
from w2vbench.settings import Settings
from w2vbench.store.record import (
    MEMORY,
    TIME,
    Amount,
    CorpusFacts,
    Fraction,
    Origin,
    Record,
    Round,
    Saved,
    ScoringRules,
    Status,
)
from w2vbench.store.saved_run import in_words
from w2vbench.validation import describe

# A change to any of these is a new recipe, whose times cannot stand beside those of this one.
RECIPE, ROUNDS, SETTING = 1, 3, "sg-ns"
VALUES = Settings(sg=1, negative=5, epochs=10, alpha=0.05, sample=1e-4, size=100, window=5, min_count=5)
CORPUS = CorpusFacts(
    name="wiki-sample",
    sha256="aee7f5e4bedbb765e887aff564fe383ca4b9775fb0800603d003bac5adfc9223",
    tokens=443_894,
    vocabulary=8_880,
    holdout=0.02,
)
_THRESHOLDS = {"heldout": 0.68, "wordsim353": 0.41}


class Measured(Saved):
    """One framework's rounds."""

    framework: str
    version: str | None
    device: Device
    status: Status
    busy: bool
    ignored: list[str] = Field(default_factory=list)  # of the recipe's settings
    time_s: list[Amount]
    peak_mib: list[Amount]
    scores: dict[str, list[Fraction]]

    @classmethod
    def of(cls, record: Record) -> Self:
        return cls(
            **record.model_dump(include={"framework", "device", "status", "busy", "ignored"}),
            version=record.framework_version,
            time_s=[round(one, 3) for one in record.figures(TIME)],
            peak_mib=[round(one, 1) for one in record.figures(MEMORY)],
            scores={name: [round(one, 3) for one in record.figures(name)] for name in _THRESHOLDS},
        )

    @property
    def problem(self) -> str | None:
        scores = {name: self.scores.get(name, []) for name in _THRESHOLDS}
        if self.status is not Status.OK:
            return f"it failed ({self.status})"
        if any(len(figures) != ROUNDS for figures in (self.time_s, self.peak_mib, *scores.values())):
            return f"it lacks figures for exactly {ROUNDS} rounds"
        return "; ".join(shortfalls({name: min(scores[name]) for name in scores}, _THRESHOLDS)) or None


class MachineFile(Saved):
    model_config = ConfigDict(extra="forbid")

    recipe: int
    data_sha256: str | None
    label: str = Field(min_length=1)
    measured_on: date
    price_per_hour: PositiveFloat | None
    machine: Machine
    trainings: list[Measured] = Field(min_length=1)

    @property
    def problem(self) -> str | None:
        """Why its times cannot stand beside those of other machines."""
        if self.data_sha256 != CORPUS.sha256:
            return f"its data hash is not that of recipe {RECIPE}, so it trained on another text"
        if len({one.framework for one in self.trainings}) < len(self.trainings):
            return "it has one framework twice"
        invalid = (one for one in self.trainings if one.problem)
        return next((f"the training of {one.framework} is invalid: {one.problem}" for one in invalid), None)

    def records(self, name: str) -> list[Record]:
        machine = self.machine
        started = datetime.combine(self.measured_on, time(), UTC)
        where = self.label, in_words(machine), machine.hardware()
        origin = Origin(name, *where, started, machine.gpus, self.price_per_hour, recipe=self.recipe)
        records = list(map(self._record, self.trainings))
        for record in records:
            record.origin = origin
        return records

    def _record(self, one: Measured) -> Record:
        rounds = [
            Round(
                seed=at + 1,
                heat=f"{self.label} {at}",
                wall_s=one.time_s[at],
                peak_memory_mib=one.peak_mib[at],
                phases_s={},
                quality={name: one.scores[name][at] for name in _THRESHOLDS},
            )
            for at in range(ROUNDS)
        ]
        return Record(
            **one.model_dump(include={"framework", "device", "busy", "ignored"}),
            name=one.framework,
            framework_version=one.version,
            command=[],
            setting=SETTING,
            settings=VALUES.model_copy(update={"workers": self.machine.usable_cores}),
            corpus=CORPUS,
            scoring=ScoringRules(version=1, analogy_limit=ANALOGY_LIMIT),
            thresholds=_THRESHOLDS,
            rounds=rounds,
        )


def is_machine_file(document: object) -> bool:
    return isinstance(document, dict) and "recipe" in document


def read_machine_file(document: Any, path: Path) -> list[Record]:
    """Check the document that was read from `path`, and return its records."""
    again = "write it again with `w2vbench machine`"
    if not is_machine_file(document) or document["recipe"] != RECIPE:
        raise InputError(f"{path} is refused: it is not of recipe {RECIPE}, which this w2vbench has; {again}")
    try:
        file = MachineFile.model_validate(document)
    except ValidationError as error:
        raise InputError(f"{path} is refused: {describe(error)}; {again}") from error
    if file.problem:
        raise InputError(f"{path} is refused: {file.problem}; {again}")
    return file.records(path.stem)
