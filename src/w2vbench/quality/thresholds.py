"""The lowest scores that a training may have."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from w2vbench.errors import InputError
from w2vbench.files.validation import read_toml

HELDOUT_FLOOR = 0.53


class SettingThresholds(BaseModel):
    """Scores by name, and under `frameworks` the exceptions for a known fault of one of them."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, float]

    frameworks: dict[str, dict[str, float]] = {}

    def of(self, framework: str) -> dict[str, float]:
        return self.__pydantic_extra__ | self.frameworks.get(framework, {})


def read_thresholds(path: Path) -> dict[str, dict[str, SettingThresholds]]:
    """By corpus, then by named setting."""
    return read_toml(path, dict[str, dict[str, SettingThresholds]])


def parse_minimums(words: Iterable[str], flag: str) -> dict[str, float]:
    minimums = {}
    for word in words:
        name, _, text = word.rpartition("=")
        try:
            minimums[name] = float(text)
        except ValueError:
            minimums[name] = math.nan
        if not name or not -1 <= minimums[name] <= 1:
            raise InputError(f"cannot use {flag} {word}; write a score and a fraction, such as heldout=0.6")
    return minimums


def shortfalls(scores: Mapping[str, float | None], thresholds: Mapping[str, float]) -> list[str]:
    return [
        f"{name} is {'undefined' if score is None else f'{score:.3f}'}, under its threshold of {minimum:g}"
        for name, minimum in thresholds.items()
        if (score := scores[name]) is None or score < minimum
    ]
