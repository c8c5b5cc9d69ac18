"""The TOML file that describes anyone's own command."""

import re
from collections.abc import Iterable
from string import Formatter
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from w2vbench.files.writing import slug
from w2vbench.flags import as_word
from w2vbench.frameworks.contract import WORD2VEC, Device
from w2vbench.settings import Objective, Settings

_PLACEHOLDERS = ("corpus", "output", "folder", "seed", "hs", "cbow", "words", *Settings.model_fields)
_OUR_MARKERS = {"cpu", "gpu", "benchmark", "scaling"}
_PYTEST_MARKERS = {"filterwarnings", "parametrize", "skip", "skipif", "usefixtures", "xfail"}


class FrameworkFile(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    name: str
    parameters: dict[str, list[str]] = {}
    command: list[str] = Field(min_length=1)
    objectives: list[Objective] = []
    method: str = Field(default=WORD2VEC, pattern=r"^\w[\w .+-]{0,59}$")
    build: list[str] | str | None = Field(default=None, min_length=1)  # words, or a line for the shell
    requires: list[str] = []
    version: str | None = None
    phases: dict[Literal["vocabulary", "training", "saving"], re.Pattern[str]] = {}
    device: Device = "cpu"
    batch_size: int = Field(default=256, ge=1)
    fixed_ns_exponent: float | None = Field(default=None, allow_inf_nan=False)

    @model_validator(mode="after")
    def _is_one_method(self) -> Self:
        if self.method != WORD2VEC and self.objectives:
            raise ValueError(
                f"objectives are word2vec's, and its method is {self.method}; remove one of the two keys"
            )
        if self.method == WORD2VEC and not self.objectives:
            raise ValueError(
                'objectives is missing; list them, or if it is not word2vec, write method = "NAME"'
            )
        if self.method == WORD2VEC and "words" in placeholders_in(self.command, self.parameters):
            raise ValueError(
                'word2vec has no vectors for unseen words; remove {words}, or write method = "NAME"'
            )
        return self

    @field_validator("name")
    @classmethod
    def _is_usable_in_ids(cls, name: str) -> str:
        if slug(name) != name:
            raise ValueError(
                f"use up to 60 ASCII letters and digits, joined by - _ or . (such as {slug(name)})"
            )
        if name in _OUR_MARKERS | _PYTEST_MARKERS:  # each framework's name becomes a marker
            raise ValueError("pytest gives that name a meaning of its own; choose another")
        return name

    @field_validator("parameters", mode="before")
    @classmethod
    def _as_lists_of_words(cls, parameters: object) -> object:
        def words(values: object) -> list[object]:
            listed = values if isinstance(values, list) else [values]
            return [
                str(one).lower() if isinstance(one, bool) else as_word(one) if isinstance(one, float) else one
                for one in listed
            ]

        return (
            {name: words(values) for name, values in parameters.items()}
            if isinstance(parameters, dict)
            else parameters
        )

    @field_validator("parameters")
    @classmethod
    def _are_new_placeholders(cls, parameters: dict[str, list[str]]) -> dict[str, list[str]]:
        for name, values in parameters.items():
            if name in _PLACEHOLDERS or not name.isidentifier():
                raise ValueError(
                    f"{name!r} cannot be a new placeholder; use another name of letters, digits and _"
                )
            if not values:
                raise ValueError(f"{name} has no value; give one, or a list for a sweep")
        return parameters

    @field_validator("command")
    @classmethod
    def _has_known_placeholders(cls, command: list[str], info: ValidationInfo) -> list[str]:
        if "parameters" not in info.data:  # their own error comes first
            return command
        if info.data["parameters"].keys() & placeholders_in(command[:1], info.data["parameters"]):
            raise ValueError("its program cannot be a parameter; write a file for each program")
        if unused := info.data["parameters"].keys() - placeholders_in(command, info.data["parameters"]):
            name = min(unused)
            raise ValueError(
                f"it lacks {{{name}}}, so that parameter would change nothing; add it, or remove {name}"
            )
        return command


def placeholders_in(command: Iterable[str], parameters: Iterable[str]) -> set[str]:
    allowed = [*_PLACEHOLDERS, *parameters]
    names = set()
    for number, word in enumerate(command, 1):  # not quoted, since it may be a secret
        try:
            fields = [parts[1:] for parts in Formatter().parse(word) if parts[1] is not None]
        except ValueError:
            raise ValueError(f"word {number} has a lone brace; write {{{{ and }}}} for braces") from None
        for name, specification, conversion in fields:
            if name not in allowed or specification or conversion:
                known = ", ".join(f"{{{known}}}" for known in allowed)
                raise ValueError(
                    f"word {number} has an unknown placeholder; use {known}, or {{{{ }}}} for braces, "
                    "or declare it under [parameters]"
                )
            names.add(name)
    return names
