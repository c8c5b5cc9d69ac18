"""The result of one framework under one setting. What is unknown is None, never 0 or NaN."""

from collections.abc import Callable
from enum import StrEnum
from statistics import median
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, PositiveFloat

from w2vbench.files.masking import masked_words
from w2vbench.settings import Settings

# The metrics that are not scores.
COSTS = TIME, MEMORY = "time", "memory"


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
    """These describe the text that was trained on, without the held-out part."""

    name: str
    sha256: str
    tokens: int
    vocabulary: int
    holdout: float
    reading: list[str] = []  # the flags that it was read with
    part_of: str | None = None  # the hash of the whole, in the scaling suite


class ScoringRules(Saved):
    version: int
    analogy_limit: int
    sets: dict[str, str] = {}  # a hash of each set that is not a standard one


class Round(Saved):
    """One child that ran to its end."""

    seed: int
    wall_s: PositiveFloat
    cpu_s: float
    peak_rss_mib: float
    peak_memory_mib: PositiveFloat
    mean_memory_mib: float | None
    memory_over_time_mib: list[float] = []  # at even steps from start to exit
    gpu: str | None = None
    peak_gpu_memory_mib: float | None = None
    other_load_cores: float
    phases_s: dict[str, float | None]
    quality: dict[str, float | None]
    intervals: dict[str, tuple[float, float]] = {}  # 95%, from the size of each set
    analogy_sections: dict[str, dict[str, float | None]] = {}
    heat: str | None = None  # the same for all who trained this round together
    turn_s: float | None = None  # None for a whole run
    paced: bool = False  # turns were dealt so that all would end together
    shared_files_mib: float | None = None  # the part of the peak that other programs map too
    influences: dict[str, str] = {}  # by score; see quality/influence.py
    vectors_sha256: str | None = None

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


class Record(Saved):
    model_config = ConfigDict(extra="allow")  # the keys that a test put into `benchmark.extra_info`

    name: str
    framework: str
    framework_version: str | None
    dependencies: dict[str, str] = {}  # the versions of the packages that it stands on
    device: str
    command: Annotated[list[str], AfterValidator(masked_words)]  # older files hold more of their secrets
    details: dict[str, str] = {}
    setting: str
    settings: Settings
    ignored: list[str]
    fixed_ns_exponent: float | None = None  # the framework's own, if it takes none
    corpus: CorpusFacts
    scoring: ScoringRules
    coverage: dict[str, float] = {}
    floors: dict[str, float] = {}  # what a probe scores on random vectors
    counting_floors: dict[
        str, dict[str, float]
    ] = {}  # by score: what each way of counting gets, with no vectors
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

    @property
    def own_test(self) -> str | None:
        """The id of a user's own test, whose name, unlike the suite's, does not say what it trains."""
        return self.name if "::" in self.name else None

    @property
    def regressions(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.verdict is Verdict.REGRESSED]

    @property
    def has_failed(self) -> bool:
        """A try that learned too little has only missed its target."""
        return self.status is not Status.OK and not (self.target and self.status is Status.BELOW_THRESHOLD)

    @property
    def reaches_target(self) -> bool:
        scores = ((self.score(name), least) for name, least in self.target.items())
        return self.status is Status.OK and all(
            score is not None and score >= least for score, least in scores
        )

    def median(self, figure: Callable[[Round], float | None]) -> float | None:
        known = [value for value in map(figure, self.rounds) if value is not None]
        return median(known) if known else None

    def score(self, name: str) -> float | None:
        return self.median(lambda finished: finished.quality.get(name))

    def margin(self, name: str) -> float | None:
        """Half of a score's interval."""
        return self.median(lambda one: (ends[1] - ends[0]) / 2 if (ends := one.intervals.get(name)) else None)

    def section_scores(self, name: str) -> dict[str, float]:
        """The median of each section of an analogy set."""
        rounds = [finished.analogy_sections.get(name, {}) for finished in self.rounds]
        by_section = {
            section: [known for one in rounds if (known := one.get(section)) is not None]
            for section in rounds[0]
        }
        return {section: median(scores) for section, scores in by_section.items() if scores}


class Skip(Saved):
    name: str
    framework: str
    setting: str
    reason: str
