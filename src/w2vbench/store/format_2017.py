"""The report of the 2017 tool. Both of its formats are read, and the later one is written."""

import ast
import json
import shlex
from pathlib import Path
from typing import Any

from pydantic import Field, PositiveFloat, ValidationError, field_validator

from w2vbench.files.validation import describe
from w2vbench.messages import InputError
from w2vbench.store.record import Record, Saved, Status
from w2vbench.store.saved_run import SavedRun

_FILE_BY_SCORE = {"simlex999": "EN-SIMLEX-999.txt", "wordsim353": "EN-WS-353-ALL.txt"}
_SCORE_BY_FILE = {file: score for score, file in _FILE_BY_SCORE.items()}


class Report2017(Saved):
    """Most fields are by framework. The earlier format has no platform and no commands."""

    frameworks: list[str]
    systeminfo: str
    time: dict[str, PositiveFloat]
    memory: dict[str, PositiveFloat]
    wordpairs: dict[str, list[tuple[str, float | None]]]
    qa: dict[str, list[tuple[str, float]]]  # percentages
    trainingparams: dict[str, Any]
    platform: str | None = None
    command: dict[str, str] = Field(default_factory=dict)

    @field_validator("trainingparams", mode="before")
    @classmethod
    def _from_the_earlier_format(cls, params: object) -> object:
        """That has them in one string, written as Python's keyword arguments."""
        if not isinstance(params, str):
            return params
        try:
            call: Any = ast.parse(f"call({params})", mode="eval").body
            return {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
        except (SyntaxError, AttributeError) as error:
            raise ValueError("expected name=value, separated by commas") from error

    @field_validator("wordpairs", mode="before")
    @classmethod
    def _without_nan(cls, wordpairs: object) -> object:
        """It wrote NaN for a set of which it knew no pair."""
        return json.loads(json.dumps(wordpairs), parse_constant=lambda _: None)

    def scores(self, framework: str) -> dict[str, float]:
        """As fractions, under our names."""
        pairs = self.wordpairs.get(framework, [])
        scores = {_SCORE_BY_FILE.get(file, Path(file).stem): rho for file, rho in pairs if rho is not None}
        total = self.sections(framework).get("total")
        return scores | ({} if total is None else {"analogy": total})

    def sections(self, framework: str) -> dict[str, float]:
        return {section: percent / 100 for section, percent in self.qa.get(framework, [])}


def is_2017_report(document: object) -> bool:
    return isinstance(document, dict) and "trainingparams" in document


def read_2017_report(document: object, path: Path) -> Report2017:
    try:
        return Report2017.model_validate(document)
    except ValidationError as error:
        raise InputError(f"{path} is damaged: {describe(error)}") from error


def as_2017_report(run: SavedRun) -> bytes | None:
    """That format holds one setting, and has no place for a failure or a contended time."""
    valid = {one.framework: one for one in run.records if one.status is Status.OK and not one.contended}
    if not valid or len({(record.setting, record.corpus.sha256) for record in run.records}) > 1:
        return None
    machine, first = run.machine, run.records[0]
    system = (
        f"CPU INFO\nModel name:{machine.cpu_model}, Architecture:{machine.architecture}, "
        f"CPU(s):{machine.usable_cores}, MemTotal:{machine.memory_gib * 2**20:.0f} kB, "
    )
    settings = first.settings.model_dump(exclude=first.settings.unsaid)
    common = {"platform": run.platform, "frameworks": list(valid)}
    report = common | {
        "systeminfo": system + "".join(f"\nGPU INFO\nModel Name : {gpu}" for gpu in machine.gpus),
        "trainingparams": settings | common | {"fname": first.corpus.name},
        "command": {name: shlex.join(record.command) for name, record in valid.items()},
        "time": {name: record.median(lambda one: round(one.wall_s, 2)) for name, record in valid.items()},
        "memory": {
            name: record.median(lambda one: round(one.peak_memory_mib)) for name, record in valid.items()
        },
        "wordpairs": {name: _word_pairs(record) for name, record in valid.items()},
        "qa": {name: _analogies(record) for name, record in valid.items()},
    }
    return json.dumps(report, indent=4).encode() + b"\n"


def _word_pairs(record: Record) -> list[tuple[str, float]]:
    first = record.rounds[0]
    others = {"heldout", *first.analogy_sections, *record.floors}
    scores = {name: record.score(name) for name in first.whole_scores if name not in others}
    by_file = {
        _FILE_BY_SCORE.get(name, f"{name}.txt"): rho for name, rho in scores.items() if rho is not None
    }
    return list(by_file.items())


def _analogies(record: Record) -> list[tuple[str, str]]:
    scores = record.section_scores("analogy") | {"total": record.score("analogy")}
    return [(section, str(100 * score)) for section, score in scores.items() if score is not None]
