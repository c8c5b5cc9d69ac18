"""The files of an export's model. Unless the user asks for the corpus, none has a word under `min_count`."""

import json
import shutil
from pathlib import Path

import numpy as np

from w2vbench.corpus.seen import Seen, edges_of, hashes_of
from w2vbench.files.writing import OWNER_ONLY, link_or_copy
from w2vbench.frameworks.contract import CORPUS_FILE, VECTORS_FILE
from w2vbench.messages import Progress
from w2vbench.plan.task import Task
from w2vbench.quality.models import Model
from w2vbench.quality.precision import quantised
from w2vbench.quality.vector_files import write_vectors
from w2vbench.quality.vectors import unit_rows
from w2vbench.store.export_folder import OUTPUT_MATRIX_FILE, SEEN_FILE

MATRIX_FILE, WORDS_FILE = "vectors.npy", "words.txt"


def write_model(
    folder: Path, task: Task, model: Model, trainers_file: Path | None, progress: Progress
) -> None:
    """Write the model and its script. `trainers_file` has these very vectors."""
    options = task.plan.options
    progress("writing the vectors")
    if vectors := model.answers.vectors:
        if trainers_file and task.framework.writes_clean_text:
            link_or_copy(trainers_file, folder / VECTORS_FILE)  # the script writes these very bytes
        else:
            write_vectors(vectors, folder / VECTORS_FILE)
        if options.precision:
            np.save(folder / MATRIX_FILE, quantised(unit_rows(vectors.matrix), options.precision))
            (folder / WORDS_FILE).write_text("".join(f"{word}\n" for word in vectors.words), "utf-8")
    if model.answers.output_matrix is not None:
        np.save(folder / OUTPUT_MATRIX_FILE, model.answers.output_matrix)
    task.framework.write_script(task.job(), folder)


def write_seen(folder: Path, task: Task, carried_on: Seen | None) -> None:
    lines = task.corpus.lines()
    seen = Seen.of(hashes_of(edges_of(lines) if task.plan.options.edges else lines))
    np.save(folder / SEEN_FILE, (seen.after(carried_on) if carried_on else seen).nights_left)


def add_corpus(folder: Path, task: Task) -> None:
    """Add the prepared text, and let only the owner read any file."""
    shutil.copyfile(task.corpus.path, folder / CORPUS_FILE)
    for path in filter(Path.is_file, folder.rglob("*")):
        path.chmod(OWNER_ONLY | (path.stat().st_mode & 0o100))


def own_ids(task: Task, model: Model) -> dict[str, str]:
    """Return the user's own id for each token that is spelled otherwise, in the vectors or in the prepared text."""
    summary = task.corpus.summary
    spellings = summary.spellings | task.plan.data.node_ids
    ids = {token: own for token, own in spellings.items() if token in model.counts}
    return ids | {
        alias: ids.get(word, word) for word, alias in summary.aliases.items() if word in model.counts
    }


def write_json(path: Path, content: object) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", "utf-8", "backslashreplace")
