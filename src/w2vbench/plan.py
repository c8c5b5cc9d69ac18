"""From a run's flags to what it will train. Everything is checked here, before anything trains."""

import re
from argparse import Namespace
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from w2vbench.corpus.prepared import PreparedCorpus
from w2vbench.corpus.sources import CorpusSource, built_in_corpus, users_corpus
from w2vbench.errors import InputError
from w2vbench.files.validation import describe
from w2vbench.files.writing import slug
from w2vbench.flags import ANALOGY_LIMIT, TIME_BUDGET_S
from w2vbench.frameworks.contract import Framework, Options
from w2vbench.frameworks.registry import choose_frameworks, why_unavailable
from w2vbench.measure.gpu import gpu_names
from w2vbench.measure.machine import usable_cores
from w2vbench.quality.scorer import Scorer
from w2vbench.quality.thresholds import SettingThresholds, parse_minimums, read_thresholds
from w2vbench.results.output_folder import OutputFolder
from w2vbench.runner.training import Task
from w2vbench.settings import NamedSetting, Settings, choose_settings


def _looks_like(pattern: str, example: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"cannot read {text!r}; write it like {example}")
        return text

    return AfterValidator(check)


class RunOptions(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    frameworks: list[str] = []
    add_framework: list[Path] = []
    settings: list[str] = []
    corpus: str | None = None
    fname: Path | None = None
    rounds: int = Field(default=3, ge=1, le=10_000)
    seed: int = Field(default=1, ge=0, le=1_000_000_000)  # with the rounds added, it fits a C int
    train_timeout: float | None = Field(default=None, gt=0)
    holdout: float = Field(default=0.02, ge=0, le=0.5)
    min_quality: list[str] = []
    analogy_limit: int = Field(default=ANALOGY_LIMIT, ge=4)
    output_dir: Path = Path("persistent")
    platform: str = Field(default="local", min_length=1)
    limit: list[str] = []
    time_budget: float = Field(default=TIME_BUDGET_S, gt=0)
    originalc_binary: Path | None = None
    jvm_heap: Annotated[str, _looks_like(r"[1-9]\d*[mMgG]", "512m or 4g")] | None = None
    spark_master: Annotated[str, _looks_like(r"local.*|yarn|\w+://.+", "spark://HOST:7077")] | None = None
    spark_partitions: int | None = Field(default=None, ge=1)
    spark_conf: list[Annotated[str, _looks_like(r"[\w.-]+=.*", "spark.executor.cores=4")]] = []
    spark_stage: Annotated[str, _looks_like(r"\w+://.+", "hdfs:///tmp or file:///shared")] | None = None

    @property
    def output(self) -> OutputFolder:
        return OutputFolder(self.output_dir.expanduser().absolute())

    def for_frameworks(self) -> Options:
        flags = self.model_dump(include={field.name for field in fields(Options)})
        return Options(has_gpu=bool(gpu_names()), **flags)


@dataclass(frozen=True)
class Entry:
    """One framework under one setting."""

    id: str
    framework: Framework
    setting: NamedSetting

    @property
    def skip_reason(self) -> str | None:
        name, objectives = self.framework.name, self.framework.objectives
        if problem := why_unavailable(self.framework):
            return f"{name} cannot run: {problem}"
        if self.setting.values.objective in objectives:
            return None
        model, loss = objectives[0].split("-")
        flags = f"--sg {int(model == 'sg')} --negative {0 if loss == 'hs' else 5}"
        return (
            f"{name} has only {', '.join(objectives)}; include it with --settings {objectives[0]}, or {flags}"
        )


@dataclass(frozen=True)
class Plan:
    options: RunOptions
    corpus: CorpusSource
    settings: list[NamedSetting]
    entries: list[Entry]
    minimums: dict[str, float]
    thresholds_by_setting: dict[str, SettingThresholds]

    def task(
        self, entry: Entry, corpus: PreparedCorpus, scorer: Scorer, thresholds: dict[str, float]
    ) -> Task:
        seed, timeout_s = self.options.seed, self.options.train_timeout
        return Task(entry.id, entry.framework, entry.setting, corpus, scorer, thresholds, seed, timeout_s)

    def named_thresholds(self, entry: Entry) -> dict[str, float]:
        known = self.thresholds_by_setting.get(entry.setting.name)
        return known.of(entry.framework.family) if known and entry.setting.learns_as_named else {}


def read_options(flags: Namespace) -> RunOptions:
    try:
        return RunOptions.model_validate(_given(flags, RunOptions))
    except ValidationError as error:
        raise InputError(describe(error, lambda name: "--" + name.split(".")[0].replace("_", "-"))) from error


def make_plan(flags: Namespace, benchmarks_folder: Path) -> Plan:
    options = read_options(flags)
    corpus = _choose_corpus(options)
    settings = choose_settings(
        benchmarks_folder / "settings.toml", options.settings, _given(flags, Settings), usable_cores()
    )
    frameworks = choose_frameworks(options.frameworks, options.add_framework, options.for_frameworks())
    # Setting by setting, so that the rows of one table are trained close in time and meet the same noise.
    entries = [
        Entry(f"{framework.name}-{setting.label}-{slug(corpus.name)}", framework, setting)
        for setting in settings
        for framework in frameworks
    ]
    thresholds = read_thresholds(benchmarks_folder / "thresholds.toml") if corpus.built_in else {}
    return Plan(
        options,
        corpus,
        settings,
        entries,
        parse_minimums(options.min_quality),
        thresholds.get(corpus.name, {}),
    )


def _given(flags: Namespace, model: type[BaseModel]) -> dict[str, Any]:
    return {name: value for name in model.model_fields if (value := getattr(flags, name, None)) is not None}


def _choose_corpus(options: RunOptions) -> CorpusSource:
    if options.fname and options.corpus:
        raise InputError("--fname and --corpus each choose the corpus; give only one of them")
    if options.fname:
        return users_corpus(options.fname.expanduser().absolute())
    return built_in_corpus(options.corpus or "wiki-sample")
