"""Read a graph from a list of its edges, as such lists are published."""

import math
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from w2vbench.corpus.items import Items, is_missing
from w2vbench.corpus.reading import Reading
from w2vbench.files.columns import Columns, some_of
from w2vbench.files.finding import unpacked_name
from w2vbench.files.reading import Line, decode_lines
from w2vbench.files.tables import Row, read_rows, read_table, without_padding
from w2vbench.files.unpacking import unpack_one
from w2vbench.messages import InputError, Progress, quoted

Edges = NDArray[np.intp]  # a line of two nodes for each

_END = r"(numeric_)?(node|id|vertex|user|v|n)[ _]?(id)?[ _]?"
_ENDS = {
    "SOURCE": [r"(source|src|from|head|start)[ _]?(node)?[ _]?(id)?", _END + "(1|a)", "u"],
    "TARGET": [r"(target|dst|dest|destination|to|tail|end)[ _]?(node)?[ _]?(id)?", _END + "(2|b)", "v"],
}
_WEIGHT_TITLES = ("weight", "weights", "w", "count", "value", "strength")
_COMMENT_ON_TOP, _COMMENT = (
    re.compile(r'\s*("?[#%]|$)'),
    re.compile(r"\s*[#%]+(\s|$)"),
)  # a node may be a #hashtag
_LIKE_A_TIMESTAMP = re.compile(r"[12]\d{9,}(\.\d*)?")
_ROWS_TO_JUDGE_BY = 50


@dataclass(frozen=True)
class Graph:
    """Undirected, with each edge once and its lower node first."""

    nodes: list[str]
    edges: Edges
    weights: NDArray[np.float64]
    changes: Counter[str]


def read_edges(path: Path, encoding: str | None, chosen: Sequence[str], progress: Progress) -> Graph:
    changes: Counter[str] = Counter()
    numbers: dict[str, int] = {}
    ends, weights, items = array("q"), array("d"), Items(Reading(), changes)
    for where, source, target, weight in _rows(path, encoding, chosen, changes):
        if source == target or is_missing(source) or is_missing(target):
            changes["self-loops left out" if source == target else "rows without a node, left out"] += 1
            continue
        ends.extend(numbers.setdefault(items.token(node, where), len(numbers)) for node in (source, target))
        weights.append(weight)
        if not len(weights) % 100_000:
            progress(f"reading {path.name}: {len(weights):,} edges")
    if not weights:
        raise InputError(
            f"{path} holds no edges; write two nodes a line, under a header if they start with #"
        )
    # In order of their names, so that the order of the file's rows changes nothing.
    nodes = sorted(numbers)
    renumbered = np.argsort([numbers[node] for node in nodes])[np.frombuffer(ends, np.int64)]
    edges, copy_of = np.unique(np.sort(renumbered.reshape(-1, 2)), axis=0, return_inverse=True)
    np.maximum.at(heaviest := np.zeros(len(edges)), copy_of.ravel(), np.frombuffer(weights))
    changes["edges listed again, in either direction"] = len(weights) - len(edges)
    return Graph(nodes, edges, heaviest, +changes)


def _rows(
    path: Path, encoding: str | None, chosen: Sequence[str], changes: Counter[str]
) -> Iterator[tuple[str, str, str, float]]:
    """Each with where it is."""
    columns = Columns(_ENDS | {"WEIGHT": []} if len(chosen) == 3 else _ENDS)
    columns = columns.of(unpacked_name(path.name).stem, chosen)
    with unpack_one(path) as file:
        table = read_table(str(path), _without_comments(decode_lines(file, encoding), changes), columns)
        rows = read_rows(table.name, table.lines, table.delimiter)
        if not (start := list(islice(rows, _ROWS_TO_JUDGE_BY))):
            return
        header = table.header or _take_header(start)
        number, sample = start[-1]  # Matrix Market's first row gives its size, and passes for a self-loop
        places = _places(f"{path}, line {number}", columns, header, without_padding(sample))
        account = f"rows {columns.account(places, header)}{', the last as weights' * (len(places) > 2)}"
        for number, fields in chain(start, rows):
            where, (source, target, *weight) = (
                f"{path}, line {number}",
                ["".join(fields[at : at + 1]) for at in places],
            )
            if not (source and target):
                raise InputError(
                    f"{where}: expected two nodes, but found {some_of(fields)}; fix or remove the row"
                )
            changes[account] += len(sample) > 2
            yield where, source, target, _weight(weight[0], where, columns) if weight else 1


def _without_comments(lines: Iterable[Line], changes: Counter[str]) -> Iterator[Line]:
    comment = _COMMENT_ON_TOP
    for number, line in lines:
        if comment.match(line):
            changes["comments"] += bool(line.strip())
        else:
            comment = _COMMENT
            yield number, line


def _take_header(start: list[Row]) -> list[str]:
    """Above nodes that are numbers, the rows that are not are titles, whatever they say."""
    are_numbers = [all(map(str.isdecimal, fields[:2])) for _, fields in start]
    if True not in are_numbers or not all(are_numbers[(first := are_numbers.index(True)) :]):
        return []
    above, start[:first] = start[:first], []
    return without_padding(above[-1][1]) if above else []


def _places(where: str, columns: Columns, header: Sequence[str], sample: Sequence[str]) -> list[int]:
    """Of the two nodes, and of the weight if there is one."""
    ends = columns.find(where, header, sample)
    if columns.chosen and ends:
        return ends
    weights = [at for at, title in enumerate(header) if title.lower() in _WEIGHT_TITLES]
    if ends or len(sample) <= 2:
        return [*(ends or [0, 1]), *weights[:1]]
    if len(sample) == 3 and (weights == [2] or not (header or _LIKE_A_TIMESTAMP.fullmatch(sample[2]))):
        return [0, 1, 2]
    raise columns.unclear(where, header or sample)


def _weight(text: str, where: str, columns: Columns) -> float:
    with suppress(ValueError):
        if 0 < (weight := float(text.replace(",", "."))) < math.inf:
            return weight
    raise InputError(
        f"{where}: the weight {quoted(text)} is not a number above zero; fix it, or leave the weights out "
        f"with {columns.flag.partition('=')[0]}=1,2"
    )
