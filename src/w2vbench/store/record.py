"""The result of one framework under one setting. What is unknown is None, never 0 or NaN."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from statistics import median
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from w2vbench.alternatives.registry import ALTERNATIVES
from w2vbench.frameworks.contract import WORD2VEC
from w2vbench.masking import masked_words
from w2vbench.options import TOP_K
from w2vbench.quality.classifying import Classification
from w2vbench.quality.tagging import Tagging
from w2vbench.settings import Settings

# The metrics that are not scores. A gate judges the first two, and the others follow from a round's times.
RESOURCES = TIME, MEMORY = "time", "memory"
COST = "cost"
TRAINING_TIME = "training time"
CPU_TIME = "CPU time"
TURN_S = 0.05  # how long a training of a race runs, while the others are paused
NOT_TIMED = 1e-9  # as the seconds of a round of which only scores are known
SCORER_OF_2017 = 0  # as a version of the scoring rules


# A figure beyond these bounds comes from a damaged file, and would overflow the statistics.
Amount = Annotated[float, Field(ge=1e-9, le=1e12)]
Fraction = Annotated[float, Field(ge=-2, le=2)]


class Status(StrEnum):
    OK = "ok"
    BELOW_THRESHOLD = "below_threshold"
    DIVERGED = "diverged"
    WRONG_VOCABULARY = "wrong_vocabulary"
    BAD_OUTPUT = "bad_output"
    CRASHED = "crashed"
    TIMED_OUT = "timed_out"


class Timing(StrEnum):
    TURNS = "turns"
    WHOLE_RUNS = "whole_runs"  # in rotating order
    ALONE = "alone"


class Saved(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class CorpusFacts(Saved):
    """The text that was trained on, without the held-out part. Of a 2017 report's, only the name is known."""

    name: str
    sha256: str | None
    tokens: int | None
    vocabulary: int | None
    holdout: float
    reading: list[str] = []  # the flags that it was read with
    part_of: str | None = None  # the hash of the whole, in the scaling suite

    @property
    def id(self) -> str:
        return self.sha256 or self.name


class ScoringRules(Saved):
    version: int
    analogy_limit: int
    sets: dict[str, str] = {}  # a hash of each set that is not a standard one
    top_k: int = TOP_K  # the length of the list for hit_rate and ndcg


class Prediction(Saved):
    """The scores of word2vec's own prediction, which needs its output matrix."""

    quality: dict[str, Fraction | None]
    intervals: dict[str, tuple[Fraction, Fraction]]
    influences: dict[str, str]
    reach: Fraction | None


class Round(Saved):
    """One child that ran to its end."""

    seed: int
    wall_s: Amount
    cpu_s: float | None = None
    peak_rss_mib: float | None = None
    peak_memory_mib: Amount | None
    mean_memory_mib: float | None = None
    memory_over_time_mib: list[float] = []  # at even steps from start to exit
    gpu: str | None = None
    peak_gpu_memory_mib: float | None = None
    other_load_cores: float | None = None
    # The machine's own speed just after the round; see measure/yardstick.py.
    own_write_ns: float | None = None
    shared_write_ns: float | None = None
    phases_s: dict[str, float | None]
    quality: dict[str, Fraction | None]
    intervals: dict[str, tuple[Fraction, Fraction]] = {}  # 95%, from the size of each set
    analogy_sections: dict[str, dict[str, Fraction | None]] = {}
    heat: str | None = None  # the round's id, the same for all who trained in it together
    turn_s: float | None = None  # None for a whole run
    paced: bool = False  # turns were dealt so that all would end together
    shared_files_mib: float | None = None  # the part of the peak that other programs map too
    influences: dict[str, str] = {}  # by score; see quality/score.py
    vectors_sha256: str | None = None
    reach: Fraction | None = None  # the share of the catalogue that its lists hold
    prediction: Prediction | None = None
    chosen: dict[str, float] = {}  # the parameters that it chose on the training data

    @property
    def whole_scores(self) -> list[str]:
        """The names of the scores, without the halves of analogy sets."""
        halves = {f"{name}_{half}" for name in self.analogy_sections for half in ("semantic", "syntactic")}
        return [name for name in self.quality if name not in halves]


class Verdict(StrEnum):
    REGRESSED = "regressed"
    IMPROVED = "improved"
    UNCHANGED = "unchanged"
    INCONCLUSIVE = "inconclusive"
    NOT_COMPARABLE = "not_comparable"


class Finding(Saved):
    """How one metric moved. For time and memory the change is a share of the base; for a score, a difference."""

    benchmark: str
    metric: str
    change: float | None = None
    low: float | None = None
    high: float | None = None
    verdict: Verdict
    note: str | None = None
    # For the exit status, and not saved. It is inconclusive, and worse than its limit as measured.
    is_over_limit: bool = Field(default=False, exclude=True)
    # Also not saved. It is the time of a training that has a baseline, and yet could not be compared.
    leaves_time_unjudged: bool = Field(default=False, exclude=True)

    def with_note(self, note: str) -> Self:
        return self.model_copy(update={"note": "; ".join(filter(None, [self.note, note]))})


class Skip(Saved):
    """A training that was planned, but cannot run."""

    name: str
    framework: str
    setting: str
    reason: str
    is_unavailable: bool = False  # the framework cannot run on this machine, under any setting
    baseline: str | None = None  # the run in which a gate found it still measured
    findings: list[Finding] = []

    def stands_for(self, record: "Record") -> bool:
        """Tell whether this record is the training that was skipped."""
        return record.trainer == (self.framework, None) and record.setting == self.setting


@dataclass(frozen=True, eq=False)
class Origin:
    """The run that a record comes from."""

    name: str
    platform: str
    machine: str  # in words
    hardware: Mapping[str, object]
    started: datetime
    gpus: Sequence[str] = ()
    price_per_hour: float | None = None
    commit: str | None = None
    software: str | None = None
    skips: Sequence[Skip] = ()
    warnings: Sequence[str] = ()
    recipe: int | None = None  # if it is a machine's file

    @cached_property
    def place(self) -> tuple[str, str]:
        """The same for the runs of one machine."""
        return self.platform, repr(self.hardware)


class Record(Saved):
    """One training. Two are the same only if they are one object, so that a record can be a key."""

    model_config = ConfigDict(extra="allow")  # the keys that a test put into `benchmark.extra_info`
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    _origin: Origin  # not a field, since the run is saved around its records

    name: str
    framework: str
    method: str = WORD2VEC
    framework_version: str | None
    dependencies: dict[str, str] = {}  # the versions of the packages that it stands on
    runtime: str | None = None  # such as Java and its version
    device: str
    command: Annotated[list[str], AfterValidator(masked_words)]  # no command is stored but through this
    code_sha256: str | None = None  # of the code that the command runs, whichever folder that lies in
    commit: str | None = None  # of the trainer's repository, if it had no uncommitted changes
    details: dict[str, str] = {}
    parameters: dict[str, str] = {}  # the trainer's own settings
    setting: str
    settings: Settings
    ignored: list[str]
    fixed_ns_exponent: float | None = None  # the framework's own, if it takes none
    corpus: CorpusFacts
    scoring: ScoringRules
    scoring_flags: list[str] = []  # that added sets, with the names of their files
    coverage: dict[str, float] = {}
    chance: dict[str, float] = {}  # what random vectors, or mere frequency, score
    thresholds: dict[str, float]
    target: dict[str, float] = {}  # the scores that a search was after, if this is one of its tries
    status: Status = Status.OK
    message: str | None = None
    log: str | None = None  # relative to the output folder
    busy: bool = False  # other programs slowed some round
    contended: bool = False  # it ran beside other trainings, so its time means nothing
    timing: Timing = Timing.ALONE
    why_whole_runs: str | None = None
    budgeted: bool = False  # its verdicts so far decided how many rounds it got
    limits: dict[str, float] = {}  # as --limit gave them
    rounds: list[Round] = []
    baseline: str | None = None
    findings: list[Finding] = []
    failed_gate: bool = False  # its findings failed its test
    confirming_rounds: list[Round] = []  # whole runs with further seeds, which check a close lead in time

    @property
    def is_word2vec(self) -> bool:
        return self.method == WORD2VEC

    @property
    def is_gated(self) -> bool:
        """Whether a gate judges it. Our alternatives are only there to compare with."""
        return self.method not in ALTERNATIVES

    @property
    def probes(self) -> list[str]:
        """The names of the scores of --classify and --tag."""
        names = self.rounds[0].quality if self.rounds else {}
        families = (
            [name + ending for ending in kind.endings] for name in names for kind in (Classification, Tagging)
        )
        return [name for family in families if all(one in names for one in family) for name in family]

    @property
    def is_learning_waived(self) -> bool:
        """Whether the user vouches for its learning, with --min-quality heldout=0."""
        return self.thresholds.get("heldout", 1) <= 0

    @property
    def origin(self) -> Origin:
        return self._origin

    @origin.setter
    def origin(self, origin: Origin) -> None:
        self._origin = origin

    @property
    def own_test(self) -> str | None:
        """The id of a user's own test, whose name, unlike the suite's, does not say what it trains."""
        return self.name if "::" in self.name else None

    @property
    def trainer(self) -> tuple[str, str | None]:
        """Who trained. A framework in a user's own test is followed apart from the same one elsewhere."""
        return self.framework, self.own_test

    @property
    def work(self) -> dict[str, Any]:
        """What it was asked to train. Two records did the same work if these are equal."""
        return {"corpus": self.corpus.id, **vars(self.settings), **self.parameters}

    @property
    def known_epochs(self) -> int | None:
        """The epochs that it trained, or None if it ignores that setting."""
        return None if "epochs" in self.ignored else self.settings.epochs

    @property
    def named_setting(self) -> str:
        """Its setting's name, without the values that flags changed."""
        return self.setting.partition("+")[0]

    @property
    def is_from_2017(self) -> bool:
        return self.scoring.version == SCORER_OF_2017

    @property
    def is_valid(self) -> bool:
        return self.status is Status.OK

    @property
    def is_timed(self) -> bool:
        """Whether its time means anything."""
        return self.is_valid and not self.contended

    @property
    def has_failed(self) -> bool:
        """Whether it is invalid, other than as a try that learned too little for its target."""
        return not self.is_valid and not (self.target and self.status is Status.BELOW_THRESHOLD)

    @property
    def reaches_target(self) -> bool:
        scores = ((self.median(name), least) for name, least in self.target.items())
        return self.is_valid and all(score is not None and score >= least for score, least in scores)

    @property
    def regressions(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.verdict is Verdict.REGRESSED]

    @property
    def scores(self) -> list[str]:
        """The names of the scores that apply to it. The half of an analogy set is among them only as a target."""
        if not self.rounds:
            return []
        known = (name for name in self.rounds[0].whole_scores if self.rounds[0].quality[name] is not None)
        return list(dict.fromkeys([*known, *self.target]))

    def figures(self, metric: str) -> list[float]:
        """Return a metric's figure in each round that has one."""
        if metric == COST:
            price = self.origin.price_per_hour
            return [price * one.wall_s / 3600 for one in self.rounds] if price and self.is_timed else []
        return [figure for one in self.rounds if (figure := _figure(one, metric)) is not None]

    def median(self, metric: str) -> float | None:
        return median(figures) if (figures := self.figures(metric)) else None

    def median_of(self, figure: Callable[[Round], float | None]) -> float | None:
        known = [value for value in map(figure, self.rounds) if value is not None]
        return median(known) if known else None

    def margin(self, score: str) -> float | None:
        """Return half the width of a score's interval."""
        return self.median_of(
            lambda one: (ends[1] - ends[0]) / 2 if (ends := one.intervals.get(score)) else None
        )

    def section_scores(self, name: str) -> dict[str, float]:
        """Return the median of each section of an analogy set."""
        rounds = [finished.analogy_sections.get(name, {}) for finished in self.rounds]
        by_section = {
            section: [known for one in rounds if (known := one.get(section)) is not None]
            for section in rounds[0]
        }
        return {section: median(scores) for section, scores in by_section.items() if scores}


def _figure(finished: Round, metric: str) -> float | None:
    if metric == TIME:
        return finished.wall_s if finished.wall_s > NOT_TIMED else None
    if metric == CPU_TIME:
        return finished.cpu_s or None
    if metric == TRAINING_TIME:
        return finished.phases_s.get("training")
    return finished.peak_memory_mib if metric == MEMORY else finished.quality.get(metric)
