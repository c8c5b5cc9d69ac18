"""The report of the 2017 tool. Both of its formats are read, and the later one is written."""

import ast
import json
import shlex
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import Field, PositiveFloat, ValidationError, field_validator

from w2vbench.messages import InputError
from w2vbench.quality.links import LINK_AUC
from w2vbench.quality.next_item import HIT_RATE, NDCG
from w2vbench.settings import Settings
from w2vbench.store.record import (
    MEMORY,
    SCORER_OF_2017,
    TIME,
    CorpusFacts,
    Origin,
    Record,
    Round,
    Saved,
    ScoringRules,
)
from w2vbench.store.saved_run import SavedRun
from w2vbench.validation import describe

_SOME_TIME_IN_2017 = datetime(2017, 1, 1, tzinfo=UTC)
_FILE_BY_SCORE = {"simlex999": "EN-SIMLEX-999.txt", "wordsim353": "EN-WS-353-ALL.txt"}
_SCORE_BY_FILE = {file: score for score, file in _FILE_BY_SCORE.items()}


class Report2017(Saved):
    """Its file, in which most fields are by framework. The earlier format has no platform and no commands."""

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
        """Read the one string of the earlier format, which is written as Python's keyword arguments."""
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
        """Read NaN, which the tool wrote for a set of which it knew no pair, as None."""
        return json.loads(json.dumps(wordpairs), parse_constant=lambda _: None)

    def records(self, name: str) -> list[Record]:
        """Convert it to one record for each framework, with None for all that the tool did not note."""
        machine = " ".join(self.systeminfo.replace("CPU INFO", "").split())
        origin = Origin(name, self.platform or name, machine, {"system": machine}, _SOME_TIME_IN_2017)
        params = self.trainingparams
        corpus = PurePosixPath(str(params.get("fname") or params.get("file") or "an unnamed corpus")).name
        values: dict[str, Any] = {name: params.get(name) for name in Settings.model_fields}
        del values["ns_exponent"]  # it always had the usual one
        records = [
            Record(
                name=framework,
                framework=framework,
                framework_version=None,
                device="gpu" if framework.endswith("-gpu") else "cpu",
                command=self.command.get(framework, "").split(),
                setting="2017",
                settings=Settings.model_construct(None, **values),
                ignored=[],
                corpus=CorpusFacts(name=corpus, sha256=None, tokens=None, vocabulary=None, holdout=0),
                scoring=ScoringRules(version=SCORER_OF_2017, analogy_limit=0),
                thresholds={},
                rounds=[self._round(framework)],
            )
            for framework in self.time
        ]
        for record in records:
            record.origin = origin
        return records

    def _round(self, framework: str) -> Round:
        pairs = self.wordpairs.get(framework, [])
        scores = {_SCORE_BY_FILE.get(file, Path(file).stem): rho for file, rho in pairs if rho is not None}
        sections = {section: percent / 100 for section, percent in self.qa.get(framework, [])}
        if "total" in sections:
            scores["analogy"] = sections.pop("total")
        return Round(
            seed=0,
            wall_s=self.time[framework],
            peak_memory_mib=self.memory.get(framework),
            phases_s={},
            quality=scores,
            analogy_sections={"analogy": sections},
        )


def is_2017_report(document: object) -> bool:
    return isinstance(document, dict) and "trainingparams" in document


def read_2017_report(document: object, path: Path) -> list[Record]:
    try:
        return Report2017.model_validate(document).records(path.stem)
    except ValidationError as error:
        raise InputError(f"{path} is damaged: {describe(error)}") from error


def as_2017_report(run: SavedRun) -> bytes | None:
    """Write a run in that format, which holds one setting and has no place for a failure or a contended time."""
    records = [one for one in run.records if one.is_word2vec]
    valid = {one.framework: one for one in records if one.is_timed}
    if not valid or len({(record.setting, record.corpus.sha256) for record in records}) > 1:
        return None
    machine = run.machine
    first = records[0]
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
        "time": {name: round(record.median(TIME) or 0, 2) for name, record in valid.items()},
        "memory": {name: round(record.median(MEMORY) or 0) for name, record in valid.items()},
        "wordpairs": {name: _word_pairs(record) for name, record in valid.items()},
        "qa": {name: _analogies(record) for name, record in valid.items()},
    }
    return json.dumps(report, indent=4).encode() + b"\n"


def _word_pairs(record: Record) -> list[tuple[str, float]]:
    first = record.rounds[0]
    others = {"heldout", *first.analogy_sections, *record.probes, HIT_RATE, NDCG, LINK_AUC}
    scores = {name: record.median(name) for name in first.whole_scores if name not in others}
    by_file = {
        _FILE_BY_SCORE.get(name, f"{name}.txt"): rho for name, rho in scores.items() if rho is not None
    }
    return list(by_file.items())


def _analogies(record: Record) -> list[tuple[str, str]]:
    scores = record.section_scores("analogy") | {"total": record.median("analogy")}
    return [(section, str(100 * score)) for section, score in scores.items() if score is not None]
