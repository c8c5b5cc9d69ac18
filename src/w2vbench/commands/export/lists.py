"""The lists that a log's or a graph's export serves, under the user's own ids."""

import csv
import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from w2vbench.messages import Progress
from w2vbench.plan.task import Task
from w2vbench.quality.approximate import all_nearest
from w2vbench.quality.models import Model
from w2vbench.quality.neighbours import Nearest, Search
from w2vbench.report.exports import as_spreadsheet_text
from w2vbench.store.export_folder import BY_COSINE, EXACT_NEIGHBOURS_FILE

NEIGHBOURS_FILE = "neighbours.csv"
FALLBACK_FILE = "fallback.csv"
_EXAMPLES = 3
_ITEMS_BETWEEN_PROGRESS = 10_000

Listed = tuple[str, Sequence[str], Sequence[float]]  # an item, its neighbours, and their scores


def write_lists(
    folder: Path,
    task: Task,
    model: Model,
    ids: Mapping[str, str],
    labels: Mapping[str, str],
    progress: Progress,
) -> dict[str, Any]:
    """Write each item's neighbours and the list for unknown items. Return what the manifest says of them."""
    top_k = task.plan.options.top_k
    answers = model.answers
    if answers.lists is not None:
        recall = None
        listed: Iterator[Listed] = (
            (item, answers.lists[item], answers.list_scores[item])
            for item in model.counts
            if item in answers.lists
        )
    else:
        assert answers.vectors
        nearest, recall = all_nearest(Search.by_cosine(answers.vectors), top_k, progress)
        listed = as_words(answers.vectors.words, nearest)
    write_neighbours(
        folder,
        listed,
        ids,
        labels,
        lambda done: progress(f"writing the lists: {done / len(model.counts):.0%}"),
    )
    _write_fallback(folder, dict(islice(model.counts.items(), top_k)), ids, labels)
    if task.framework.is_word2vec and task.corpus.reading.is_log:
        progress("counting which items go with which")
        _write_counted(folder, task)
    return {"by": BY_COSINE if answers.lists is None else "its own ranking", "top_k": top_k, "recall": recall}


def as_words(words: Sequence[str], nearest: Nearest) -> Iterator[Listed]:
    for word, rows, scores in zip(words, *nearest, strict=True):
        yield word, [words[row] for row in rows.tolist()], scores.tolist()


def write_neighbours(
    folder: Path,
    listed: Iterator[Listed],
    ids: Mapping[str, str],
    labels: Mapping[str, str],
    on_progress: Callable[[int], None],
) -> None:
    with (
        (folder / NEIGHBOURS_FILE).open("w", encoding="utf-8", newline="") as for_people,
        (folder / EXACT_NEIGHBOURS_FILE).open("w", encoding="utf-8") as for_programs,
    ):
        table = csv.writer(for_people)
        table.writerow(
            ["item", "rank", "neighbour", "score", *(["item_label", "neighbour_label"] if labels else [])]
        )
        for done, (item, neighbours, scores) in enumerate(listed):
            if done % _ITEMS_BETWEEN_PROGRESS == 0:
                on_progress(done)
            found = {
                one: float(f"{score:.6g}")
                for one, score in zip(neighbours, scores, strict=True)
                if math.isfinite(score)
            }
            own = ids.get(item, item)
            line = {
                "item": own,
                "neighbours": [ids.get(one, one) for one in found],
                "scores": list(found.values()),
            }
            print(json.dumps(line), file=for_programs)
            cell = _cell(own)
            for rank, (one, score) in enumerate(found.items(), 1):
                names = [_cell(labels.get(token, "")) for token in (item, one)] if labels else []
                table.writerow([cell, rank, _cell(ids.get(one, one)), score, *names])


def examples(model: Model, names: Mapping[str, str]) -> dict[str, list[str]]:
    """Return the nearest few of a common word, a less common one and a typical one."""
    words = list(model.counts)
    chosen = dict.fromkeys(words[len(words) // divisor] for divisor in (100, 10, 3))
    lists = model.nearest(list(chosen), _EXAMPLES)
    return {
        names.get(word, word): [names.get(one, one) for one in some] for word, some in lists.items() if some
    }


def _cell(text: str) -> str:
    """Make text safe in a spreadsheet. A program gets it back by taking off one leading apostrophe."""
    return f"'{text}" if text.startswith("'") else as_spreadsheet_text(text)


def _write_fallback(
    folder: Path, popular: Mapping[str, float], ids: Mapping[str, str], labels: Mapping[str, str]
) -> None:
    with (folder / FALLBACK_FILE).open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["rank", "neighbour", "count", *(["neighbour_label"] if labels else [])])
        for rank, (item, count) in enumerate(popular.items(), 1):
            table.writerow(
                [rank, _cell(ids.get(item, item)), count, *([_cell(labels.get(item, ""))] if labels else [])]
            )


def _write_counted(folder: Path, task: Task) -> None:
    """Write what plain counting recommends, under the items' tokens."""
    # These bring in SciPy, which would slow the start of every command.
    from w2vbench.alternatives.methods.counting import bought_together, counted_lists, successors
    from w2vbench.alternatives.methods.text import Text

    text = Text.of_lines(task.corpus.lines())
    are_baskets = task.corpus.reading.baskets
    name, key = ("bought_together.jsonl", "others") if are_baskets else ("successors.jsonl", "successors")
    counts = bought_together(text) if are_baskets else successors(text)
    everything = np.arange(len(text.words))
    best = counted_lists(text, counts, everything, task.setting.values.min_count, task.plan.options.top_k)
    with (folder / name).open("w", encoding="utf-8") as file:
        for item, others, times in best:
            line = {"item": text.words[item], key: [text.words[one] for one in others]}
            line["counts"] = (times if are_baskets else times.astype(int)).tolist()
            print(json.dumps(line, ensure_ascii=False), file=file)
