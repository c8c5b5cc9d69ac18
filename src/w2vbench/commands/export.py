"""`export`: train on all the data, and write the vectors with all that it takes to use them and to make them again."""

import json
import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from w2vbench import __version__
from w2vbench.commands.train import train
from w2vbench.corpus.prepared import PreparedCorpus
from w2vbench.files.code import sha256_of
from w2vbench.files.finding import files_in, require_apart
from w2vbench.files.writing import scratch_path, writing_to
from w2vbench.frameworks.contract import CORPUS_FILE, VECTORS_FILE
from w2vbench.messages import InputError, listed
from w2vbench.plan import Task
from w2vbench.quality.next_item import BY_SUCCESSORS, commonest_successors
from w2vbench.run.run import Run
from w2vbench.store.record import MEMORY, TIME, Record
from w2vbench.store.run_folder import Journal

_MANIFEST, _IDS, _SUCCESSORS = "manifest.json", "ids.json", "successors.jsonl"


@dataclass(frozen=True, repr=False)
class Exported:
    folder: Path
    manifest: dict[str, Any]

    @property
    def vectors(self) -> Path:
        return self.folder / VECTORS_FILE

    def __repr__(self) -> str:
        manifest, files = self.manifest, listed(sorted(path.name for path in self.folder.iterdir()))
        vectors = f"{manifest['corpus']['vocabulary']:,} vectors from {manifest['framework']}"
        if scores := ", ".join(f"{name} {score:.3f}" for name, score in (manifest["scores"] or {}).items()):
            quality = f"With a part held out, these settings scored {scores}."
            counting = manifest["scores_of_counting"].get("hit_rate", {}).get(BY_SUCCESSORS, 0)
            if counting > (manifest["scores"].get("hit_rate") or 0):
                quality += f" Counting had the better hit_rate, {counting:.3f}, so consider {_SUCCESSORS}."
        else:
            quality = "No run in --output-dir has scored these settings on this data; `w2vbench run` would."
        return f"Wrote {vectors} to {self.folder}: {files}.\n{quality}"


def export(run: Run, measured: Task, folder: Path) -> Exported:
    """Train as this task does, but on everything. The folder appears whole or not at all."""
    folder, options = folder.expanduser().absolute(), measured.plan.options
    _require_empty(folder)
    for source in filter(None, [options.fname, options.edges]):
        require_apart(folder, source.expanduser(), "--output")
    if run.output.root.is_relative_to(folder):
        raise InputError(f"--output {folder} would hold the logs of --output-dir; name another folder")
    task = replace(
        measured, plan=measured.plan.holding_nothing_out(), planned=measured.setting, given_thresholds={}
    )
    with writing_to(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
    with writing_to(folder), scratch_path(folder.resolve().parent, ".", ".partial") as partial:
        partial.mkdir()
        result = train(run, task, file_stem=f"export-{run.folder.path.name}")
        if not (result.ok and result.vectors):
            raise InputError(f"nothing was exported: {result.explanation}")
        manifest = _manifest(result.record, task, _earlier_record(run, measured))
        shutil.copyfile(task.corpus.path, partial / CORPUS_FILE)
        task.framework.write_script(task.job(), partial)
        _write_json(partial / _MANIFEST, manifest)
        if ids := _changed_ids(task):
            _write_json(partial / _IDS, ids)
        if task.corpus.reading.is_log:
            run.progress.show("counting which items follow which")
            _write_successors(partial / _SUCCESSORS, task.corpus, options.top_k)
        shutil.move(result.vectors, partial / VECTORS_FILE)
        _move_in(partial, folder)
    return Exported(folder, manifest)


def _require_empty(folder: Path) -> None:
    with writing_to(folder):
        if os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(
                f"{folder} has files, and export never replaces any; name a new or an empty folder"
            )


def _move_in(finished: Path, folder: Path) -> None:
    """Move the files, since an empty folder may be a mount or the working one. If some came meanwhile, go beside it."""
    if folder.exists() and any(folder.iterdir()):
        kept = finished.rename(finished.with_name(f"{folder.name}{finished.stem}"))
        raise InputError(f"{folder} got files during the training, so the export is in {kept}")
    folder.mkdir(exist_ok=True)
    for path in sorted(finished.iterdir(), key=lambda path: path.name == _MANIFEST):
        shutil.move(path, folder)


def _earlier_record(run: Run, task: Task) -> Record | None:
    """Find the training of these settings on this data that has the most rounds, in any run or tuning.

    Of equals it takes the latest: a tuning's test, and not the trial that won partly by luck.
    """
    entries = (
        entry
        for folder in sorted(run.output.runs.glob("*/"), reverse=True)
        for entry in reversed(Journal(folder).read())
    )
    alike = [
        one
        for one in entries
        if isinstance(one, Record)
        and one.is_valid
        and one.scores
        and one.corpus.holdout == task.plan.options.holdout
        if (one.framework, one.settings.learning) == (task.framework.name, task.setting.values.learning)
    ]
    same = (one for one in alike if one.corpus.sha256 == task.corpus.summary.sha256)
    return max(same, key=lambda one: len(one.rounds), default=None)


def _manifest(record: Record, task: Task, scored: Record | None) -> dict[str, Any]:
    options = task.plan.options
    source = options.fname or options.edges
    return {
        "framework": record.framework,
        "versions": {
            "w2vbench": __version__,
            record.framework: record.framework_version,
            **record.dependencies,
        },
        "settings": record.settings.model_dump(exclude_none=True) | {"seed": task.first_seed},
        "ignored": record.ignored,
        "corpus": record.corpus.model_dump(exclude={"holdout", "part_of"}),
        "source_sha256": {path.name: sha256_of(path) for path in files_in(source.expanduser())}
        if source
        else {},
        "time_s": record.median(TIME),
        "peak_mib": record.median(MEMORY),
        "scores": scored and {name: scored.median(name) for name in scored.scores},
        "scores_of_counting": scored and scored.counting_floors,
    }


def _changed_ids(task: Task) -> dict[str, str]:
    """Return the user's own id for each token that is spelled otherwise, in the vectors or in the prepared text."""
    summary = task.corpus.summary
    ids = {
        token: own
        for token, own in (summary.spellings | task.plan.data.node_ids).items()
        if token in summary.counts
    }
    return ids | {alias: ids.get(word, word) for word, alias in summary.aliases.items()}


def _write_successors(path: Path, corpus: PreparedCorpus, top_k: int) -> None:
    items = list(corpus.summary.counts)
    with path.open("w", encoding="utf-8") as file:
        for row, counts in commonest_successors(range(len(items)), corpus.lines(), items, top_k).items():
            line = {
                "item": items[row],
                "successors": [items[one] for one in counts],
                "counts": list(counts.values()),
            }
            print(json.dumps(line, ensure_ascii=False), file=file)


def _write_json(path: Path, content: object) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", "utf-8", "backslashreplace")
