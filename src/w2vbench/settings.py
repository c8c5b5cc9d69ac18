"""Training settings: the work that every framework is asked to do."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from w2vbench.messages import InputError, unknown_name
from w2vbench.validation import describe, flag, read_toml

Objective = Literal["sg-ns", "cbow-ns", "sg-hs", "cbow-hs"]
OBJECTIVES: tuple[Objective, ...] = get_args(Objective)

# These say how the work is done, not what is learned.
EXECUTION_SETTINGS = frozenset({"workers", "batch_size"})
MOST_SETTINGS = 200
USUAL_NS_EXPONENT = 0.75
_LEAST_KEPT_OF_A_LOG = 0.6  # docs/logs-and-graphs.md has the measurements
# A basket's pairs grow with the square of its size, and a wider window scores no better.
WIDEST_FITTED_WINDOW = 49
FITTED_TO_A_LOG = frozenset({"sample"})
FITTED_TO_BASKETS = frozenset({"sample", "window"})
_ROUND_SAMPLES = [float(f"{digit}e{power}") for power in range(-9, 0) for digit in (1, 2, 5)]


class Settings(BaseModel):
    """The values of one training. The fields are spelled as their flags are."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    epochs: int = flag("N", "passes over the corpus", ..., ge=1, le=1_000_000)
    size: int = flag("N", "dimensions of a vector", ..., ge=1, le=100_000)
    window: int = flag(
        "N",
        "greatest distance to a context word (default on baskets: wide enough to span one)",
        ...,
        ge=1,
        le=1_000,
    )
    min_count: int = flag("N", "keep words that occur at least this often", ..., ge=1)
    negative: int = flag("N", "negative samples; 0 means hierarchical softmax", ..., ge=0, le=1_000)
    # gensim would read 1 or more as a count.
    sample: float = flag(
        "SHARE",
        "subsample words commoner than this; 0 turns it off (default on a log or graph: fitted to its counts)",
        ...,
        ge=0,
        lt=1,
    )
    sg: int = flag("0|1", "1 is skip-gram, 0 is CBOW", ..., ge=0, le=1)
    alpha: float = flag("RATE", "starting learning rate", ..., gt=0)
    ns_exponent: float = flag(
        "X",
        "draw negatives in proportion to word count to this power (default: 0.75)",
        USUAL_NS_EXPONENT,
        ge=-10,
        le=10,
    )
    workers: int = flag("N", "threads (default: the cores that this process may use)", 1, ge=1, le=4_096)
    batch_size: int | None = flag(
        "N", "size of a mini-batch (default: the framework's own)", ge=1, le=10_000_000
    )

    @field_validator("ns_exponent")
    @classmethod
    def _needs_negatives(cls, exponent: float, info: ValidationInfo) -> float:
        """Reset the exponent under hierarchical softmax, which draws no negatives and so does the same work."""
        return exponent if info.data.get("negative") else USUAL_NS_EXPONENT

    @property
    def hs(self) -> int:
        return int(self.negative == 0)

    @property
    def cbow(self) -> int:
        return 1 - self.sg

    @property
    def objective(self) -> Objective:
        return OBJECTIVES[self.cbow + 2 * self.hs]

    @property
    def stated(self) -> dict[str, Any]:
        """The values that commands and tables spell out."""
        unsaid = self.unsaid
        return {name: value for name, value in vars(self).items() if value is not None and name not in unsaid}

    @property
    def learning(self) -> tuple[tuple[str, object], ...]:
        """The values that decide what is learned, as opposed to how the work is done."""
        return tuple(item for item in vars(self).items() if item[0] not in EXECUTION_SETTINGS)

    @property
    def unsaid(self) -> set[str]:
        """The names that commands and tables leave out: the exponent, while it is the usual one."""
        return {"ns_exponent"} if self.ns_exponent == USUAL_NS_EXPONENT else set()


@dataclass(frozen=True)
class NamedSetting:
    name: str
    values: Settings
    as_named: Settings | None = None  # before any flag changed it
    to_fit: frozenset[str] = field(default=frozenset(), repr=False)  # the values that the data decides

    @property
    def overrides(self) -> list[str]:
        return [name for name, value in self.values if value != getattr(self.as_named or self.values, name)]

    def changed(self, **values: object) -> "NamedSetting":
        try:
            changed = Settings.model_validate(self.values.model_dump() | values)
        except ValidationError as error:
            raise InputError(describe(error, "--{}".format)) from error
        to_fit = self.to_fit.difference(values)  # a given value is never fitted
        return (LogSetting if to_fit else NamedSetting)(
            self.name, changed, self.as_named or self.values, to_fit
        )

    @property
    def label(self) -> str:
        """Its name with its overrides, such as `sg-ns+size300`, so that different work never shares a test id."""
        return "+".join([self.name, *(f"{name}{getattr(self.values, name)}" for name in self.overrides)])

    @property
    def learns_as_named(self) -> bool:
        return self.values.learning == (self.as_named or self.values).learning


class LogSetting(NamedSetting):
    """A setting for a log or a graph, some of whose values are still to be fitted to the data."""

    def fitted(self, counts: Iterable[int], longest_line: int) -> NamedSetting:
        """Fit its values to the items' counts and to the largest session.

        The results count as the named values, so its label is known before the data is read.
        """
        fits = {
            "sample": _sample_for_a_log(self.values.sample, list(counts)),
            "window": _window_for_baskets(self.values.window, longest_line),
        }
        update = {name: fits[name] for name in self.to_fit}
        as_named = self.as_named or self.values
        return NamedSetting(
            self.name, self.values.model_copy(update=update), as_named.model_copy(update=update)
        )


def _sample_for_a_log(usual: float, counts: Sequence[int]) -> float:
    """Raise the sample until most events are kept. In a small catalogue every item is frequent."""
    choices = [usual, *(one for one in _ROUND_SAMPLES if one > usual)]
    return next(one for one in choices if share_kept(counts, one) >= _LEAST_KEPT_OF_A_LOG)


def _window_for_baskets(usual: int, largest_basket: int) -> int:
    """Widen the window until it spans a basket. It is odd, since Deeplearning4j has no even one."""
    return (
        max(usual, min((largest_basket - 1) | 1, WIDEST_FITTED_WINDOW))
        if largest_basket > usual + 1
        else usual
    )


def share_kept(counts: Iterable[int], sample: float) -> float:
    """Return the share of the tokens that word2vec's subsampling keeps, given each word's count."""
    tokens = {count: count * words for count, words in Counter(counts).items()}
    total = sum(tokens.values())
    rarities = ((sample * total / count or 1, many) for count, many in tokens.items())
    return sum(many * min(1, math.sqrt(rarity) + rarity) for rarity, many in rarities) / total


class SettingsFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    default: list[str]
    settings: dict[str, Settings]


def choose_settings(
    path: Path,
    names: Sequence[str] | None,
    flags: Mapping[str, Sequence[object]],
    cores: int,
    to_fit: frozenset[str] = frozenset(),
) -> list[NamedSetting]:
    """Lay each combination of the training flags that the user gave over each setting that they named."""
    file = read_toml(path, SettingsFile)
    if not names:
        names = file.default if EXECUTION_SETTINGS.issuperset(flags) else ["classic"]
    if (count := len(set(names)) * math.prod(map(len, flags.values()))) > MOST_SETTINGS:
        raise InputError(
            f"these flags make {count:,} combinations for each framework, and the limit is {MOST_SETTINGS}; "
            "give fewer values, or split the sweep over several runs"
        )
    chosen = {}
    for name in names:
        if name not in file.settings:
            raise unknown_name("setting", name, file.settings)
        values = Settings(**{"workers": cores} | file.settings[name].model_dump(exclude_unset=True))
        named = NamedSetting(name, values, to_fit=to_fit)
        for combination in product(*flags.values()):
            setting = named.changed(**dict(zip(flags, combination, strict=True)))
            chosen[setting.label] = setting
    return list(chosen.values())
