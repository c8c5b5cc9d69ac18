"""Training settings: the work that every framework is asked to do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from w2vbench.errors import InputError, unknown_name
from w2vbench.files.validation import describe, read_toml

Objective = Literal["sg-ns", "cbow-ns", "sg-hs", "cbow-hs"]
OBJECTIVES: tuple[Objective, ...] = get_args(Objective)

# These say how the work is done, not what is learned.
EXECUTION_SETTINGS = frozenset({"workers", "batch_size"})


class Settings(BaseModel):
    """The fields are spelled as their flags are."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    epochs: int = Field(ge=1, le=1_000_000)
    size: int = Field(ge=1, le=100_000)
    window: int = Field(ge=1, le=1_000)
    min_count: int = Field(ge=1)
    negative: int = Field(ge=0, le=1_000)
    sample: float = Field(ge=0, lt=1)  # gensim would read 1 or more as a count
    sg: int = Field(ge=0, le=1)
    alpha: float = Field(gt=0)
    workers: int = Field(default=1, ge=1, le=4_096)
    batch_size: int | None = Field(default=None, ge=1, le=10_000_000)

    @property
    def hs(self) -> int:
        return int(self.negative == 0)

    @property
    def cbow(self) -> int:
        return 1 - self.sg

    @property
    def objective(self) -> Objective:
        return OBJECTIVES[self.cbow + 2 * self.hs]


@dataclass(frozen=True)
class NamedSetting:
    name: str
    values: Settings
    overrides: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        """Such as `sg-ns+size300`, so that different work never shares a test id."""
        return "+".join([self.name, *(f"{field}{getattr(self.values, field)}" for field in self.overrides)])

    @property
    def learns_as_named(self) -> bool:
        return EXECUTION_SETTINGS.issuperset(self.overrides)


class SettingsFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    default: list[str]
    settings: dict[str, Settings]


def choose_settings(
    path: Path, names: Sequence[str] | None, flags: Mapping[str, Any], cores: int
) -> list[NamedSetting]:
    """Lay the training flags that the user gave over the settings that they named."""
    file = read_toml(path, SettingsFile)
    if not names:
        names = file.default if EXECUTION_SETTINGS.issuperset(flags) else ["classic"]
    chosen = []
    for name in dict.fromkeys(names):
        if name not in file.settings:
            raise unknown_name("setting", name, file.settings)
        named = {"workers": cores} | file.settings[name].model_dump(exclude_unset=True)
        try:
            values = Settings.model_validate({**named, **flags})
        except ValidationError as error:
            raise InputError(describe(error, "--{}".format)) from error
        overrides = tuple(field for field, value in values if value != named.get(field))
        chosen.append(NamedSetting(name, values, overrides))
    return chosen
