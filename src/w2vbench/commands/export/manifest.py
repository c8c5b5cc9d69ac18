"""An export's manifest: what was trained, and what a run measured of that very training."""

from dataclasses import replace
from typing import Any

from w2vbench import __version__
from w2vbench.files.finding import files_in
from w2vbench.frameworks.contract import WITH_OUTPUT, Answer
from w2vbench.plan.task import Task
from w2vbench.repositories.code import sha256_of
from w2vbench.run.run import Run
from w2vbench.run.training import blank_record
from w2vbench.stats.methods import prediction_row
from w2vbench.store.journal import Journal
from w2vbench.store.record import MEMORY, TIME, Record

Scores = dict[str, float | None]
_HALVES = (0, 1)  # of the questions, on which a tuning scores


def make_manifest(run: Run, record: Record, measured: Task) -> dict[str, Any]:
    """Describe the export's training. `measured` is the same with a part held out, as a run trains it."""
    options = measured.plan.options
    source = options.fname or options.edges
    private = {
        "holdout",
        "part_of",
        *(() if options.with_corpus else ["reading"]),
    }  # a filter may name people
    scores, of_alternatives = _earlier_scores(run, record, measured)
    return {
        "framework": exported_name(measured),
        "method": record.method,
        "versions": {
            "w2vbench": __version__,
            record.framework: record.framework_version,
            **record.dependencies,
        },
        "settings": record.settings.model_dump(exclude_none=True) | {"seed": measured.first_seed},
        "ignored": record.ignored,
        "corpus": record.corpus.model_dump(exclude=private),
        "source_sha256": {path.name: sha256_of(path) for path in files_in(source)} if source else {},
        "chosen": record.rounds[0].chosen,
        "time_s": record.median(TIME),
        "peak_mib": record.median(MEMORY),
        "scores": scores,
        "scores_of_counting": of_alternatives,
    }


def exported_name(task: Task) -> str:
    return task.framework.name + (WITH_OUTPUT if task.meets_other_methods else "")


def _earlier_scores(run: Run, exported: Record, measured: Task) -> tuple[Scores | None, dict[str, Scores]]:
    """Find the scores of the same code, settings, data and scoring in any run or tuning, and the alternatives' too.

    They come from the training with the most rounds, and of equals from the latest: a tuning's test, and not the
    trial that won partly by luck. A set that the export was not given is left out.
    """
    journalled = [
        entry
        for folder in sorted(run.output.runs.glob("*/"), reverse=True)
        for entry in reversed(Journal(folder).read())
        if isinstance(entry, Record) and entry.is_valid and entry.scores
        if entry.corpus.holdout == measured.plan.options.holdout
    ]
    records = [record for record in journalled if _training(record) == _training(exported)]
    if not records:  # and so the text need not be prepared a second time
        return None, {}
    wanted = blank_record("", measured)
    sets = [wanted.scoring.sets, *(replace(measured, half=half).scorer.fingerprints for half in _HALVES)]
    alike = [one for one in records if _evidence(one) == _evidence(wanted) and _has_sets(one, sets)]
    if measured.meets_other_methods:
        alike = [row for one in alike if (row := prediction_row(run.adopt(one)))]
    if not (best := max(alike, key=lambda one: len(one.rounds), default=None)):
        return None, {}

    def scores_of(record: Record) -> Scores:
        # The export of a model that embeds texts has only words, which a probe never scored.
        left_out = record.probes if Answer.TEXT_VECTORS in measured.framework.answers else ()
        names = (
            name for name in record.scores if name in measured.scorer.applicable and name not in left_out
        )
        return {name: record.median(name) for name in names}

    others = (
        one for one in reversed(journalled) if not one.is_word2vec and one.framework != exported.framework
    )
    asked_the_same = (one for one in others if (one.corpus, one.scoring) == (best.corpus, best.scoring))
    by_name = {one.framework: scores_of(one) for one in asked_the_same}
    scores = scores_of(best)
    return scores, {
        name: {who: own[name] for who, own in by_name.items() if name in own} for name in scores if by_name
    }


def _training(record: Record) -> object:
    """Return all that decides what a trainer learns from a text."""
    code = record.framework, record.framework_version, record.code_sha256, record.dependencies
    details = {name: value for name, value in record.details.items() if name != "heap"}
    learning = [one for one in record.settings.learning if record.is_word2vec or one[0] not in record.ignored]
    return code, learning, record.settings.batch_size, details, record.parameters


def _evidence(record: Record) -> object:
    return record.corpus.sha256, record.corpus.holdout, record.scoring.model_dump(exclude={"sets"})


def _has_sets(record: Record, sets: list[dict[str, str]]) -> bool:
    """Tell whether it was asked the same questions of each set that both have, or the same half of them."""
    own = record.scoring.sets
    return any(all(own[name] == hashes[name] for name in own.keys() & hashes.keys()) for hashes in sets)
