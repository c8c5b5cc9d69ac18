"""The files of an export. Unless the user asks for the corpus, none of them has a word that has no vector."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from w2vbench.files.writing import OWNER_ONLY, link_or_copy
from w2vbench.frameworks.contract import CORPUS_FILE, VECTORS_FILE
from w2vbench.messages import Progress
from w2vbench.plan.task import Task
from w2vbench.quality.counting import BOUGHT_TOGETHER, SUCCESSORS, counting_for
from w2vbench.quality.vector_files import write_vectors
from w2vbench.quality.vectors import Vectors

_IDS = "ids.json"


class ListFile(NamedTuple):
    file: str
    key: str  # under which a line has an item's list


LISTS = {
    SUCCESSORS.name: ListFile("successors.jsonl", "successors"),
    BOUGHT_TOGETHER.name: ListFile("bought_together.jsonl", "others"),
}


def write_all(folder: Path, task: Task, vectors: Vectors, trainers_file: Path, progress: Progress) -> None:
    counts = task.corpus.vocabulary(task.setting.values.min_count)
    progress("writing the vectors")
    words = sorted((word for word in vectors.words if word in counts), key=lambda word: -counts[word])
    if task.framework.writes_clean_text and words == vectors.words:
        link_or_copy(trainers_file, folder / VECTORS_FILE)  # the script writes these very bytes
    else:
        write_vectors(vectors.in_order(words), folder / VECTORS_FILE)
    task.framework.write_script(task.job(), folder)
    if ids := _changed_ids(task, counts):
        write_json(folder / _IDS, ids)
    if task.corpus.reading.is_log:
        progress("counting which items go with which")
        _write_lists(folder, task, list(counts))


def add_corpus(folder: Path, task: Task) -> None:
    """Add the prepared text, and let only the owner read any file."""
    shutil.copyfile(task.corpus.path, folder / CORPUS_FILE)
    for path in filter(Path.is_file, folder.rglob("*")):
        path.chmod(OWNER_ONLY | (path.stat().st_mode & 0o100))


def _changed_ids(task: Task, vocabulary: Mapping[str, int]) -> dict[str, str]:
    """Return the user's own id for each token that is spelled otherwise, in the vectors or in the prepared text."""
    summary = task.corpus.summary
    spellings = summary.spellings | task.plan.data.node_ids
    ids = {token: own for token, own in spellings.items() if token in vocabulary}
    return ids | {alias: ids.get(word, word) for word, alias in summary.aliases.items() if word in vocabulary}


def _write_lists(folder: Path, task: Task, items: list[str]) -> None:
    """Write what counting recommends for each item."""
    counting = counting_for(task.corpus.reading.baskets)
    best = counting.best(range(len(items)), task.corpus.lines(), items, task.plan.options.top_k)
    name, key = LISTS[counting.name]
    with (folder / name).open("w", encoding="utf-8") as file:
        for row, counts in best.items():
            line = {"item": items[row], key: [items[one] for one in counts], "counts": list(counts.values())}
            print(json.dumps(line, ensure_ascii=False), file=file)


def write_json(path: Path, content: object) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", "utf-8", "backslashreplace")
