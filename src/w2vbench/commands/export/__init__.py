"""`export`: train on all the data, and write the model with all that it takes to use it and to make it again."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from w2vbench.commands.export import contents, lists
from w2vbench.commands.export.delivery import deliver, require_deliverable
from w2vbench.commands.export.fresh import OwnQuestions, require_learning, train_fresh
from w2vbench.commands.export.manifest import make_manifest
from w2vbench.commands.export.nightly import Night
from w2vbench.commands.export.result import Exported
from w2vbench.commands.export.serving import Serving, measure_serving
from w2vbench.corpus.labels import read_labels
from w2vbench.files.finding import require_apart
from w2vbench.files.writing import WriteError, writing_to
from w2vbench.frameworks.contract import CORPUS_FILE, Answer
from w2vbench.messages import InputError
from w2vbench.options import Options
from w2vbench.plan.task import Task
from w2vbench.quality.models import Model
from w2vbench.run.run import Run
from w2vbench.store.export_folder import BASELINE_FILE, IDS_FILE, MANIFEST_FILE


def export(run: Run, measured: Task, folder: Path) -> Exported:
    """Train as this task does, but on everything. The folder gets all of its files, or none."""
    folder = folder.expanduser().absolute()
    options = measured.plan.options
    _require_exportable(measured)
    _require_own_folder(run, options, folder)
    task = replace(
        measured, plan=measured.plan.holding_nothing_out(), planned=measured.setting, given_thresholds={}
    )
    labels = _labels(task, run)
    night = (
        Night(options.previous, task, measured.planned.to_fit, run.progress.show)
        if options.previous
        else None
    )
    questions = OwnQuestions(task)
    fresh = train_fresh(run, task, questions)
    model, baseline = fresh.model, fresh.baseline
    if night:
        second = train_fresh(run, replace(task, first_seed=task.first_seed + 1), questions)
        second.delete_file()
        baseline = night.judge(fresh, second)
        model = night.carried_on(fresh.model, second.model)
    require_learning(fresh, questions, measured.plan.minimums.get("heldout"))
    serving = measure_serving(run, model, questions)
    manifest = make_manifest(run, fresh.record, measured) | _about(model, task, serving, night)
    # Hidden, or a report would take its files for runs.
    finished = run.folder.path / ".export"
    try:
        with writing_to(
            finished, f"the trained vectors are kept in {fresh.file}" if fresh.file else "make room"
        ):
            finished.mkdir(mode=0o700)
            contents.write_model(
                finished,
                task,
                model,
                fresh.file if fresh.is_as_written and not night else None,
                run.progress.show,
            )
            run.progress.show("noting what it was trained on")
            contents.write_seen(finished, task, night.seen_before if night else None)
            if ids := contents.own_ids(task, model):
                contents.write_json(finished / IDS_FILE, ids)
            if task.plan.source.is_log:
                manifest["neighbours"] = lists.write_lists(
                    finished, task, model, ids, labels, run.progress.show
                )
            (finished / BASELINE_FILE).write_text(baseline.model_dump_json(), "utf-8")
            contents.write_json(finished / MANIFEST_FILE, manifest)
            if options.with_corpus:
                contents.add_corpus(finished, task)
    except WriteError:
        shutil.rmtree(finished, ignore_errors=True)
        raise
    deliver(finished, folder, last_file=MANIFEST_FILE)
    fresh.delete_file()
    return Exported(
        folder,
        manifest,
        folder / CORPUS_FILE if options.with_corpus else task.corpus.path,
        night.findings if night else [],
        lists.examples(model, labels or ids),
        serving,
        could_have_labels=bool(options.group_by and not labels),
    )


def _require_exportable(task: Task) -> None:
    options = task.plan.options
    contestant = task.framework
    if not contestant.answers & {Answer.WORD_VECTORS, Answer.LISTS}:
        fix = (
            "fit scikit-learn's TfidfVectorizer and LogisticRegression on your labelled texts"
            if Answer.TEXT_VECTORS in contestant.answers
            else "name another method"
        )
        raise InputError(
            f"{contestant.name} gives neither vectors of words nor lists of items, so there is nothing to export; {fix}"
        )
    if Answer.WORD_VECTORS not in contestant.answers and options.precision:
        raise InputError(f"--precision is for vectors, and {contestant.name} gives only lists; leave it out")
    if Answer.LISTS in contestant.answers and not task.plan.source.is_log:
        raise InputError(
            f"{contestant.name} ranks the items of a log; describe it with --group-by or --baskets"
        )
    if options.accept_change and not options.previous:
        raise InputError("--accept-change is for a change from the last export; name that with --previous")


def _require_own_folder(run: Run, options: Options, folder: Path) -> None:
    for source in filter(None, [options.fname, options.edges]):
        require_apart(folder, source, "--output")
    if run.output.root.is_relative_to(folder):
        raise InputError(f"--output {folder} would hold the logs of --output-dir; name another folder")
    require_deliverable(folder)


def _labels(task: Task, run: Run) -> Mapping[str, str]:
    options = task.plan.options
    if not options.label_column:
        return {}
    if not options.fname:
        raise InputError("--label-column is for a log, whose rows each have one item; leave it out")
    return read_labels(options.fname, task.plan.source.reading, options.label_column, run.progress.show)


def _about(model: Model, task: Task, serving: Serving | None, night: Night | None) -> dict[str, Any]:
    return {
        "words": len(model.counts),
        "words_left_out": len(task.corpus.summary.counts) - len(model.counts),
        "precision": task.plan.options.precision,
        "serving": serving and serving.as_json(),
        "previous": night and night.as_json(),
    }
