"""From a few short trials to the time and memory of a long job, with intervals."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from w2vbench.frameworks.contract import PHASES
from w2vbench.store.record import MEMORY, TIME, Record

WHOLE = "whole"  # the one phase of a trainer that does not tell its phases
# Half-widths, as shares. The model's cover what a trial cannot show, such as the machine's drift during a long job.
_MODEL_OF_TIME, _NOISE_OF_A_ROUND, _MODEL_OF_MEMORY = 0.2, 0.06, 0.06
_DOUBT_OF_THE_POWER = 0.12  # by which a vocabulary grows
_NOTABLE_GROWTH = 0.05  # of memory between two trials; less may be noise, which a long job would multiply
_HEAP_STILL_TO_FILL = (
    1 / 6
)  # a long job fills the young generation, a third of the heap, and a trial a part of it


class Size(NamedTuple):
    """What a training's cost depends on."""

    tokens: float  # which are counted once
    updates: float  # in all epochs
    words: float  # in its vocabulary


class Trial(NamedTuple):
    size: Size
    record: Record

    @property
    def peak_mib(self) -> float:
        return self.record.median(MEMORY) or 0


class Interval(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Scaling:
    """One trainer's trials. The bare one has the long one's vocabulary and little else, so it shows fixed costs."""

    bare: Trial
    long: Trial
    small: Trial | None = None  # a bare one with fewer words, if the job's vocabulary is another
    garbage_mib: float = (
        0  # that the job's further epochs would leave outside a JVM's heap, if nothing freed it
    )

    def phases_s(self, job: Size) -> dict[str, float]:
        bare = _phases(self.bare.record)
        long = _phases(self.long.record)
        if bare.keys() != long.keys():
            bare, long = ({WHOLE: one.record.median(TIME) or 0} for one in (self.bare, self.long))
        more_words = job.words / self.long.size.words
        seconds = {}
        for phase in long:
            if work := {"vocabulary": "tokens", "training": "updates", WHOLE: "updates"}.get(phase):
                few, many, all_of_it = (getattr(size, work) for size in (self.bare.size, self.long.size, job))
                rate = min(max(0, long[phase] - bare[phase]) / max(1, many - few), long[phase] / many)
                fixed = (long[phase] - rate * many) * (more_words if phase == "vocabulary" else 1)
                seconds[phase] = fixed + rate * all_of_it
            else:
                seconds[phase] = (bare[phase] + long[phase]) / 2 * (more_words if phase == "saving" else 1)
        return seconds

    def time_s(self, job: Size, beyond_the_file: float = 1) -> Interval:
        """Forecast the time of a job that is so many times as long as the file at hand."""
        seconds = sum(self.phases_s(job).values())
        bare_s, long_s = (
            _phases(one.record).get("training") or one.record.median(TIME) or 0
            for one in (self.bare, self.long)
        )
        # A slope has the noise of both its ends, and that counts as far as the job goes beyond the long trial.
        noise = _NOISE_OF_A_ROUND * math.hypot(bare_s, long_s) / max(long_s - bare_s, long_s / 10, 1e-9)
        noise *= self._untried_share(job) / math.sqrt(len(self.long.record.rounds))
        larger = sum(self.phases_s(_with_more_words(job, beyond_the_file)).values()) / seconds
        # More words also miss the CPU's caches more often, and a trial's text has only the words of the file.
        unseen = abs(math.log(job.words / self.long.size.words)) + max(0, math.log(beyond_the_file)) / 2
        of_growth = math.log(larger) + _DOUBT_OF_THE_POWER * unseen
        spread = math.exp(math.hypot(_MODEL_OF_TIME, noise) + of_growth)
        return Interval(seconds, seconds / spread, seconds * spread)

    def peak_mib(self, job: Size, beyond_the_file: float = 1) -> Interval:
        bare = self.bare.peak_mib
        long = self.long.peak_mib
        per_word = self._mib_per_word()
        peak = max(long + per_word * (job.words - self.long.size.words), 1)
        if heap := self.long.record.details.get("heap"):  # a JVM fills more of it, the longer it runs
            heap_mib = float(heap[:-1]) * (1024 if heap[-1] in "gG" else 1)
            garbage = min(self.garbage_mib, heap_mib)  # our trainer has it freed at that size
            growth = max(garbage, _HEAP_STILL_TO_FILL * heap_mib * self._untried_share(job))
            most_growth = heap_mib + garbage
        else:  # a trainer may hold its corpus
            per_token = max(0, long - bare) / max(1, self.long.size.tokens - self.bare.size.tokens)
            most_growth = per_token * max(0, job.tokens - self.long.size.tokens)
            growth = most_growth if long > (1 + _NOTABLE_GROWTH) * bare else 0
        doubtful_words = _with_more_words(job, beyond_the_file).words - job.words
        margin = _MODEL_OF_MEMORY * peak + per_word * doubtful_words
        return Interval(peak + growth, max(0, peak - margin), peak + most_growth + margin)

    def _untried_share(self, job: Size) -> float:
        return max(0, 1 - self.long.size.updates / job.updates)

    def _mib_per_word(self) -> float:
        two_matrices = 2 * 4 * self.long.record.settings.size / 2**20
        if not self.small:
            return two_matrices
        more_words = max(1, self.bare.size.words - self.small.size.words)
        return max(two_matrices, (self.bare.peak_mib - self.small.peak_mib) / more_words)


def _with_more_words(job: Size, beyond_the_file: float) -> Size:
    return job._replace(words=job.words * math.exp(_DOUBT_OF_THE_POWER * abs(math.log(beyond_the_file))))


def _phases(record: Record) -> Mapping[str, float]:
    """Return the median of each phase, or of the whole if one is unknown."""
    seconds = {phase: record.median_of(lambda one: one.phases_s.get(phase)) for phase in PHASES}  # noqa: B023
    known = {phase: value for phase, value in seconds.items() if value is not None}
    return known if len(known) == len(PHASES) else {WHOLE: record.median(TIME) or 0}
