"""`export`: train on all the data, and write the vectors with all that it takes to use them and to make them again."""

import shlex
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from w2vbench.commands.export import contents
from w2vbench.commands.export.delivery import deliver, require_deliverable
from w2vbench.commands.export.manifest import MANIFEST_FILE, make_manifest
from w2vbench.commands.train import train
from w2vbench.files.finding import from_here, require_apart
from w2vbench.files.writing import WriteError, writing_to
from w2vbench.frameworks.contract import CORPUS_FILE, VECTORS_FILE
from w2vbench.messages import InputError, listed
from w2vbench.plan.task import Task
from w2vbench.quality.counting import WAYS_OF_COUNTING
from w2vbench.quality.heldout import learning_problem
from w2vbench.quality.scorer import HELDOUT_FLOOR
from w2vbench.quality.vector_files import read_vectors
from w2vbench.quality.vectors import Vectors
from w2vbench.run.run import Run

_TOKENS_TO_JUDGE_BY = 50_000


@dataclass(frozen=True, repr=False)
class Exported:
    folder: Path
    manifest: dict[str, Any]
    prepared_text: Path  # which the script needs; it is in the cache, unless the export has it

    @property
    def vectors(self) -> Path:
        return self.folder / VECTORS_FILE

    def __repr__(self) -> str:
        manifest = self.manifest
        files = listed(sorted(path.name for path in self.folder.iterdir()))
        vectors = f"{manifest['corpus']['vocabulary']:,} vectors from {manifest['framework']}"
        return "\n".join(
            [
                f"Wrote {vectors} to {self.folder}: {files}.",
                self._on_quality(),
                f"To train them again: {self._again()}",
            ]
        )

    def _on_quality(self) -> str:
        if not (scores := self.manifest["scores"]):
            return "No run in --output-dir has scored this code with these settings on this data; `w2vbench run` would."
        figures = ", ".join(f"{name} {score:.3f}" for name, score in scores.items())
        text = f"With a part held out, these settings scored {figures}."
        floors = self.manifest["scores_of_counting"].get("hit_rate", {})
        for way in WAYS_OF_COUNTING:
            if floors.get(way, 0) > scores.get("hit_rate", 1):
                text += f" Counting had the better hit_rate, {floors[way]:.3f}, so consider {contents.LISTS[way].file}."
        return text

    def _again(self) -> str:
        (script,) = self.folder.glob("train.*")
        program = "python" if script.suffix == ".py" else "sh"
        return shlex.join([program, from_here(script), from_here(self.prepared_text)])


def export(run: Run, measured: Task, folder: Path) -> Exported:
    """Train as this task does, but on everything. The folder gets all of its files, or none."""
    folder = folder.expanduser().absolute()
    options = measured.plan.options
    for source in filter(None, [options.fname, options.edges]):
        require_apart(folder, source, "--output")
    if run.output.root.is_relative_to(folder):
        raise InputError(f"--output {folder} would hold the logs of --output-dir; name another folder")
    require_deliverable(folder)
    task = replace(
        measured, plan=measured.plan.holding_nothing_out(), planned=measured.setting, given_thresholds={}
    )
    result = train(run, task, file_stem=f"export-{run.folder.path.name}")
    if not (result.ok and result.vectors):
        raise InputError(f"nothing was exported: {result.explanation}")
    run.progress.show("checking that the vectors have learned")
    vectors = read_vectors(result.vectors)
    _require_learning(vectors, task, measured.plan.minimums.get("heldout", HELDOUT_FLOOR), result.vectors)
    manifest = make_manifest(run, result.record, measured)
    # Hidden, or a report would take its files for runs.
    finished = run.folder.path / ".export"
    try:
        with writing_to(finished, f"the trained vectors are kept in {result.vectors}"):
            finished.mkdir(mode=0o700)
            contents.write_all(finished, task, vectors, result.vectors, run.progress.show)
            contents.write_json(finished / MANIFEST_FILE, manifest)
            if options.with_corpus:
                contents.add_corpus(finished, task)
    except WriteError:
        shutil.rmtree(finished, ignore_errors=True)
        raise
    deliver(finished, folder, last_file=MANIFEST_FILE)
    result.vectors.unlink()
    return Exported(folder, manifest, folder / CORPUS_FILE if options.with_corpus else task.corpus.path)


def _require_learning(vectors: Vectors, task: Task, least: float, kept: Path) -> None:
    """Refuse vectors that know no more than random ones, even of the text that they were trained on."""
    if least <= 0:
        return
    counts = task.corpus.vocabulary(task.setting.values.min_count)
    passages = task.corpus.sample_of_lines(_TOKENS_TO_JUDGE_BY)
    if problem := learning_problem(vectors.in_order(list(counts)), passages, counts, least):
        raise InputError(
            f"nothing was exported, since {task.framework.name} is not shown to have learned: {problem}; try more "
            f"--epochs or another --alpha, or waive this check with --min-quality heldout=0. The vectors are in {kept}"
        )
