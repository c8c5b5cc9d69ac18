"""The gate's findings on two finished models, of which there is one training each."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean, pvariance

import numpy as np

from w2vbench.quality.score import Z_95, Score
from w2vbench.stats.comparison import Comparison
from w2vbench.stats.estimate import NO_NOISE, Estimate, Noise
from w2vbench.stats.gate import plain_finding
from w2vbench.stats.metric import NEIGHBOURS_KEPT, Limits, Metric
from w2vbench.store.export_folder import ScoreOfANight
from w2vbench.store.record import Finding, Verdict

RISK = 0.025  # at each end of an interval
_RISK_OF_A_NIGHT = 0.001  # since the job runs every night for years
_ALMOST_NOTHING = 1e-9  # has a logarithm


def paired_scores(old: Score, new: Score) -> Estimate:
    """Estimate the change between two scores on the same questions. Each answer's luck with its seed is part of it."""
    assert old.value is not None
    assert new.value is not None
    moves = np.subtract(new.influences, old.influences)
    return Estimate(new.value - old.value, 1, NO_NOISE, Noise(float(moves @ moves), len(moves) - 1))


def mean_of(scores: Sequence[Score]) -> Score:
    """Average the scores of sets that share no questions."""
    influences = tuple(move / len(scores) for score in scores for move in score.influences)
    covered = sum(score.covered for score in scores)
    value = fmean(score.value or 0 for score in scores)
    return Score(value, covered, sum(score.total for score in scores), influences=influences)


def judge_scores(
    title: str, old: Mapping[str, Score], new: Mapping[str, Score], limits: Limits
) -> list[Finding]:
    """Judge each score that the old model has. They share the risk of a false regression."""
    names = [name for name, score in old.items() if score.value is not None and score.influences]
    findings = []
    for name in names:
        if (score := new.get(name)) and score.influences:
            comparison = Comparison(
                limits.metric(name), paired_scores(old[name], score), RISK / len(names), RISK
            )
            findings.append(plain_finding(title, comparison))
        else:
            findings.append(_lost_score(title, name, old[name].value or 0))
    return findings


def judge_nights(
    title: str,
    before: Mapping[str, ScoreOfANight],
    now: Mapping[str, ScoreOfANight],
    seeds: Mapping[str, Estimate],
    limits: Limits,
) -> list[Finding]:
    """Judge tonight's scores against the last night's. `seeds` has what a second seed changed tonight."""
    findings = []
    for name in (name for name in before if name in now):
        old = before[name]
        new = now[name]
        variance = seeds[name].irreducible.variance + seeds[name].difference ** 2 if name in seeds else 0
        if old.questions != new.questions:
            variance += (old.margin**2 + new.margin**2) / Z_95**2
        estimate = Estimate(new.value - old.value, 1, NO_NOISE, Noise(variance, math.inf))
        findings.append(plain_finding(title, Comparison(limits.metric(name), estimate, _RISK_OF_A_NIGHT)))
    return findings


def judge_neighbours(title: str, kept: Sequence[float], by_a_new_seed: float, limits: Limits) -> Finding:
    """Judge the share of each word's neighbours that stayed, as a ratio to the share that a new seed leaves."""
    mean = max(fmean(kept or [0]), _ALMOST_NOTHING)
    noise = Noise(pvariance(kept) / len(kept) / mean**2, math.inf) if any(kept) else NO_NOISE
    estimate = Estimate(math.log(mean / max(by_a_new_seed, _ALMOST_NOTHING)), 1, NO_NOISE, noise)
    finding = plain_finding(title, Comparison(limits.metric(NEIGHBOURS_KEPT), estimate, _RISK_OF_A_NIGHT))
    noise_alone = f", against {by_a_new_seed:.0%} between two seeds" if by_a_new_seed < 1 else ""
    limit = f"the limit is a drop of {limits.metric(NEIGHBOURS_KEPT).limit:.0%}"
    return finding.with_note(
        f"a fresh training kept {mean:.0%} of the nearest neighbours{noise_alone}; {limit}"
    )


def judge_exactly(title: str, metric: Metric, ratio: float) -> Finding:
    """Judge a ratio that was counted, and so has no interval."""
    finding = plain_finding(
        title, Comparison(metric, Estimate(math.log(max(ratio, _ALMOST_NOTHING)), 1, NO_NOISE), RISK)
    )
    return finding.model_copy(update={"low": None, "high": None})


def _lost_score(title: str, name: str, value: float) -> Finding:
    note = "the new model has too few of its words to be scored, which counts as 0"
    return Finding(benchmark=title, metric=name, change=-value, verdict=Verdict.REGRESSED, note=note)
