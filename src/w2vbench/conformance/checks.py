"""Does a framework train what it is asked to? docs/own-framework.md says how each check tells."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from w2vbench.conformance.trials import (
    LEARNING_CORPUS,
    PROBING_CORPUS,
    USUAL,
    Trained,
    Trial,
    TrialError,
    Trials,
)
from w2vbench.frameworks.contract import Framework
from w2vbench.frameworks.python_trainer import Gensim
from w2vbench.quality.scorer import shortfalls
from w2vbench.settings import OBJECTIVES, Objective, Settings

_CHANGES = {
    "epochs": 2,
    "window": 1,
    "negative": 12,
    "ns_exponent": -0.5,
    "sample": 0.001,
    "alpha": 0.015,
    "seed": 2,
    "batch_size": 1,
}
_MEAN_LESS_LEARNING = ("epochs", "alpha")
_LEAVE_NO_MARK = ("seed", "batch_size")  # on the vectors' lengths
_LEARNED = {"heldout": 0.7, "planted_similarity": 0.7, "planted_analogy": 0.5}  # chance: 0.5, 0, under 0.05
_LEARNED_BY_ITS_OWN_SETTINGS = {"heldout": 0.55}
_MANY_WORKERS = 12
_CLEAR_DISTANCE = 0.05


class Outcome(StrEnum):
    PASSED = "ok"
    FAILED = "FAILED"
    IGNORED = "ignored"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Check:
    subject: str
    outcome: Outcome
    detail: str


def check_framework(framework: Framework, trials: Trials) -> Iterator[Check]:
    try:
        yield from _check_objectives(framework, trials)
        yield from _check_settings(framework, trials)
    except TrialError as error:
        yield Check("output", Outcome.FAILED, str(error))


def _check_objectives(framework: Framework, trials: Trials) -> Iterator[Check]:
    # Subsampling is off where it can be, since Spark has none. The reference gets our guess at what is ignored.
    unheard = [
        name
        for name in framework.ignored(Settings.model_validate(USUAL | {"sg": 1, "sample": 0}))
        if name in USUAL
    ]
    changes = {"sample": 0.0} | {name: USUAL[name] for name in unheard}
    trained = trials.at_once(
        "each objective",
        {name: Trial(framework, name, LEARNING_CORPUS, changes) for name in framework.objectives},
    )
    words = next(iter(trained.values())).record.corpus.vocabulary
    yield Check("output", Outcome.PASSED, f"finite vectors for exactly the {words:,} words, in four scripts")
    reference = Gensim(framework.options)
    references = trials.at_once(
        "gensim, for reference",
        {name: Trial(reference, name, LEARNING_CORPUS, changes) for name in OBJECTIVES},
    )
    for objective, result in trained.items():
        yield _check_objective(
            objective, result, references, settings_are_known=set(unheard) <= {"size", "min_count"}
        )
    (finished,) = next(iter(trained.values())).record.rounds
    if None in finished.phases_s.values():
        yield Check("phases", Outcome.UNKNOWN, "it does not print them, so only its whole time is shown")
    else:
        yield Check("phases", Outcome.PASSED, "start-up, vocabulary, training and saving are told apart")


def _check_objective(
    objective: Objective, trained: Trained, references: dict[Objective, Trained], settings_are_known: bool
) -> Check:
    distances = {name: trained.distance(reference) for name, reference in references.items()}
    nearest = min(distances, key=distances.__getitem__)
    quality = trained.record.rounds[0].quality
    missed = shortfalls(quality, _LEARNED if settings_are_known else _LEARNED_BY_ITS_OWN_SETTINGS)
    has_learned = not shortfalls(quality, _LEARNED_BY_ITS_OWN_SETTINGS)
    if has_learned and distances[objective] > 2 * distances[nearest]:
        return Check(
            objective, Outcome.FAILED, f"asked for {objective}, its vectors look like those of {nearest}"
        )
    if missed:
        return Check(
            objective, Outcome.FAILED, f"it does not learn the planted structure: {'; '.join(missed)}"
        )
    if nearest != objective:
        return Check(
            objective, Outcome.UNKNOWN, f"it learns, but its vectors are as much like those of {nearest}"
        )
    return Check(objective, Outcome.PASSED, "it learns the planted structure, and by this objective")


def _check_settings(framework: Framework, trials: Trials) -> Iterator[Check]:
    objective = min(framework.objectives, key=OBJECTIVES.index)

    def trial(**changes: float) -> Trial:
        return Trial(framework, objective, PROBING_CORPUS, changes)

    moot = {"negative", "ns_exponent"} if objective.endswith("hs") else set()
    if "ns_exponent" in framework.ignores and framework.fixed_ns_exponent is None:
        moot.add("ns_exponent")  # it says nothing of one, and so is taken to use the usual one
    changes = {name: value for name, value in _CHANGES.items() if name not in moot}
    ignored = {name: value for name, value in changes.items() if name in framework.ignores}
    base, few_threads = trials.counting_threads(trial())
    trained = trials.at_once(
        "each setting",
        {"again": trial(**ignored)}
        | {name: trial(**{name: changes[name]}) for name in changes if name not in ignored},
    )
    for name in ("size", "min_count", *changes, "workers"):
        if name == "ns_exponent" and name in framework.ignores:
            detail = f"it always uses {framework.fixed_ns_exponent:g}; a run that asks for another says so"
            yield Check(name, Outcome.IGNORED, detail)
        elif name in framework.ignores:
            yield Check(
                name,
                Outcome.IGNORED,
                "its command does not take this; a run that sets it shows it as ignored",
            )
        elif name in changes:
            yield _check_setting(name, trained[name], base, trained["again"])
        elif name == "workers":
            yield _check_workers(trials, trial(workers=_MANY_WORKERS), few_threads, base, trained["again"])
        else:
            yield Check(name, Outcome.PASSED, "its output follows it")


def _check_setting(name: str, changed: Trained, base: Trained, again: Trained) -> Check:
    """With one worker most trainings repeat to the bit, and then any difference is the setting's doing."""
    if _are_equal(base, again):
        is_heard = not _are_equal(base, changed)
    elif name in _LEAVE_NO_MARK:
        return Check(name, Outcome.UNKNOWN, "no training of it repeats, even with one worker and one seed")
    else:
        is_heard = changed.distance(base) > max(_CLEAR_DISTANCE, 3 * again.distance(base))
    if not is_heard:
        return Check(
            name, Outcome.FAILED, f"it is given {name}, but {_CHANGES[name]} leaves its vectors as they were"
        )
    if name in _MEAN_LESS_LEARNING and np.linalg.norm(changed.matrix) >= np.linalg.norm(base.matrix):
        return Check(
            name, Outcome.FAILED, f"with a lower {name} its vectors should grow less, but they do not"
        )
    return Check(name, Outcome.PASSED, "it changes the vectors")


def _check_workers(trials: Trials, many: Trial, few_threads: int, base: Trained, again: Trained) -> Check:
    trained, threads = trials.counting_threads(many)
    if _are_equal(base, again) and not _are_equal(base, trained):
        return Check("workers", Outcome.PASSED, "their updates interleave")
    enough = few_threads + _MANY_WORKERS // 2
    # In a short training, threads may come and go unseen.
    if threads >= enough or trials.counting_threads(replace(many, corpus=LEARNING_CORPUS))[1] >= enough:
        return Check("workers", Outcome.PASSED, "it starts more threads")
    return Check("workers", Outcome.UNKNOWN, "neither its threads nor its vectors show them")


def _are_equal(first: Trained, second: Trained) -> bool:
    return np.array_equal(first.matrix, second.matrix)
