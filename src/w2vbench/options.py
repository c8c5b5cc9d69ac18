"""A run's flags, other than the training settings, as checked values."""

import re
from argparse import Namespace
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from w2vbench.corpus.formats import Reading
from w2vbench.errors import InputError
from w2vbench.files.validation import describe
from w2vbench.flags import ANALOGY_LIMIT, TIME_BUDGET_S
from w2vbench.frameworks.contract import AdapterOptions
from w2vbench.machine.gpus import gpu_names
from w2vbench.quality.evaluation import SetFiles
from w2vbench.results.output_folder import OutputFolder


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
    encoding: str | None = None
    text_column: str | None = None
    group_by: str | None = None
    separator: str | None = None
    tokenize: bool = False
    plain_text: bool = False
    word_pairs: list[Path] = []
    download_word_pairs: bool = False
    analogies: list[Path] = []
    classify: list[Path] = []
    classify_split: list[list[Path]] = []
    tag: list[Path] = []
    tag_split: list[list[Path]] = []
    rounds: int = Field(default=3, ge=1, le=10_000)
    seed: int = Field(default=1, ge=0, le=1_000_000_000)  # with the rounds added, it fits a C int
    train_timeout: float | None = Field(default=None, gt=0)
    holdout: float = Field(default=0.02, ge=0, le=0.5)
    min_quality: list[str] = []
    analogy_limit: int = Field(default=ANALOGY_LIMIT, ge=4)
    output_dir: Path = Path("persistent")
    platform: str = Field(default="local", min_length=1)
    price_per_hour: float | None = Field(default=None, gt=0)
    target: list[str] = []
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

    @property
    def reading(self) -> Reading:
        return Reading(**self._flags_of(Reading))

    @property
    def set_files(self) -> SetFiles:
        return SetFiles(**self._flags_of(SetFiles))

    def for_frameworks(self) -> AdapterOptions:
        return AdapterOptions(has_gpu=bool(gpu_names()), **self._flags_of(AdapterOptions))

    def _flags_of(self, shape: type) -> dict[str, Any]:
        return self.model_dump(include={field.name for field in fields(shape)})


def read_options(flags: Namespace) -> RunOptions:
    try:
        return RunOptions.model_validate(given_flags(flags, RunOptions))
    except ValidationError as error:
        raise InputError(describe(error, lambda name: "--" + name.split(".")[0].replace("_", "-"))) from error


def given_flags(flags: Namespace, model: type[BaseModel]) -> dict[str, Any]:
    return {name: value for name in model.model_fields if (value := getattr(flags, name, None)) is not None}
