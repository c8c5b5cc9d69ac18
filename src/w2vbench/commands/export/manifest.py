"""An export's manifest: what was trained, and what a run measured of that very training."""

from dataclasses import replace
from typing import Any

from w2vbench import __version__
from w2vbench.files.finding import files_in
from w2vbench.plan.task import Task
from w2vbench.repositories.code import sha256_of
from w2vbench.run.run import Run
from w2vbench.run.training import blank_record
from w2vbench.store.journal import Journal
from w2vbench.store.record import MEMORY, TIME, Record

MANIFEST_FILE = "manifest.json"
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
    scores, floors = _earlier_scores(run, record, measured) or (None, None)
    return {
        "framework": record.framework,
        "versions": {
            "w2vbench": __version__,
            record.framework: record.framework_version,
            **record.dependencies,
        },
        "settings": record.settings.model_dump(exclude_none=True) | {"seed": measured.first_seed},
        "ignored": record.ignored,
        "corpus": record.corpus.model_dump(exclude=private),
        "source_sha256": {path.name: sha256_of(path) for path in files_in(source)} if source else {},
        "time_s": record.median(TIME),
        "peak_mib": record.median(MEMORY),
        "scores": scores,
        "scores_of_counting": floors,
    }


def _earlier_scores(
    run: Run, exported: Record, measured: Task
) -> tuple[dict[str, Any], dict[str, Any]] | None:
    """Find the scores and floors of the same code, settings, data and scoring, in any run or tuning.

    They come from the training with the most rounds, and of equals from the latest: a tuning's test, and not the
    trial that won partly by luck. A set that the export was not given is left out.
    """
    records = [
        entry
        for folder in sorted(run.output.runs.glob("*/"), reverse=True)
        for entry in reversed(Journal(folder).read())
        if isinstance(entry, Record)
        and entry.is_valid
        and entry.scores
        and _training(entry) == _training(exported)
        if entry.corpus.holdout == measured.plan.options.holdout
    ]
    if not records:  # and so the text need not be prepared a second time
        return None
    wanted = blank_record("", measured)
    sets = [wanted.scoring.sets, *(replace(measured, half=half).scorer.fingerprints for half in _HALVES)]
    alike = (one for one in records if _evidence(one) == _evidence(wanted) and _has_sets(one, sets))
    if not (best := max(alike, key=lambda one: len(one.rounds), default=None)):
        return None
    names = [name for name in best.scores if name in measured.scorer.applicable]
    floors = {name: by_way for name, by_way in best.counting_floors.items() if name in names}
    return {name: best.median(name) for name in names}, floors


def _training(record: Record) -> object:
    """Return all that decides what a trainer learns from a text."""
    code = record.framework, record.framework_version, record.code_sha256, record.dependencies
    details = {name: value for name, value in record.details.items() if name != "heap"}
    return code, record.settings.learning, record.settings.batch_size, details, record.parameters


def _evidence(record: Record) -> object:
    return record.corpus.sha256, record.corpus.holdout, record.scoring.model_dump(exclude={"sets"})


def _has_sets(record: Record, sets: list[dict[str, str]]) -> bool:
    """Tell whether it was asked the same questions of each set that both have, or the same half of them."""
    own = record.scoring.sets
    return any(all(own[name] == hashes[name] for name in own.keys() & hashes.keys()) for hashes in sets)
