"""A graph as a corpus: read its edges, write random walks on most, and hold out the rest to be predicted."""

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
from pydantic import BaseModel, Field
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

from w2vbench.corpus.events import ItemTokenizer, is_missing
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
_COMMENT_ON_TOP = re.compile(r'\s*("?[#%]|$)')
_COMMENT = re.compile(r"\s*[#%]+(\s|$)")  # further down, a node may be a #hashtag
_LIKE_A_TIMESTAMP = re.compile(r"[12]\d{9,}(\.\d*)?")
_ROWS_TO_JUDGE_BY = 50

RULES_VERSION = 2  # raise it when the same graph would give other walks
WALKS, LINKS = "walks", "links.json"
_SHARE_HELD, _MOST_PAIRS = 0.2, 10_000
_STEPS_AT_ONCE = 1_000_000
_TRIES_FOR_EACH_NON_EDGE = 20
_SEED = 2017

Pair = tuple[str, str]


@dataclass(frozen=True)
class Graph:
    """An undirected graph, with each edge once and its lower node first."""

    nodes: list[str]
    edges: Edges
    weights: NDArray[np.float64]
    changes: Counter[str]


class HeldLinks(BaseModel):
    """Link-prediction questions, each an edge and a non-edge. The edges to learn from are among those walked."""

    summary: str = Field(alias="account")  # its name in cached files
    training: list[tuple[Pair, Pair]]
    test: list[tuple[Pair, Pair]]
    degrees: dict[str, int]  # of the test's nodes, without the held-out edges


def read_edges(path: Path, encoding: str | None, chosen: Sequence[str], progress: Progress) -> Graph:
    """Read a graph from a list of its edges, as such lists are published."""
    changes: Counter[str] = Counter()
    numbers: dict[str, int] = {}
    ends, weights, items = array("q"), array("d"), ItemTokenizer(Reading(), changes)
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
    """Yield each row's place in the file, its two nodes and its weight."""
    columns = Columns(_ENDS | {"WEIGHT": []} if len(chosen) == 3 else _ENDS)
    columns = columns.for_file(unpacked_name(path.name).stem, chosen)
    with unpack_one(path) as file:
        table = read_table(str(path), _without_comments(decode_lines(file, encoding), changes), columns)
        rows = read_rows(table.name, table.lines, table.delimiter)
        if not (start := list(islice(rows, _ROWS_TO_JUDGE_BY))):
            return
        header = table.header or _take_header(start)
        number, sample = start[-1]  # Matrix Market's first row gives its size, and passes for a self-loop
        places = _column_indices(f"{path}, line {number}", columns, header, without_padding(sample))
        change = f"rows {columns.summary(places, header)}{', the last as weights' if places[2:] else ''}"
        for number, fields in chain(start, rows):
            where = f"{path}, line {number}"
            source, target, *weight = ("".join(fields[at : at + 1]) for at in places)
            if not (source and target):
                raise InputError(
                    f"{where}: expected two nodes, but found {some_of(fields)}; fix or remove the row"
                )
            changes[change] += len(sample) > 2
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
    """Remove and return the header. Above nodes that are numbers, any rows that are not numbers are titles."""
    are_numbers = [all(map(str.isdecimal, fields[:2])) for _, fields in start]
    if True not in are_numbers or not all(are_numbers[(first := are_numbers.index(True)) :]):
        return []
    above, start[:first] = start[:first], []
    return without_padding(above[-1][1]) if above else []


def _column_indices(where: str, columns: Columns, header: Sequence[str], sample: Sequence[str]) -> list[int]:
    """Return the columns of the two nodes, and of the weight if there is one."""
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


def write_walks(graph: Graph, walks: int, length: int, progress: Progress, folder: Path) -> None:
    random = np.random.RandomState(_SEED)
    held = _held_edges(graph, random)
    kept = np.setdiff1d(np.arange(len(graph.edges)), held)
    learned = random.permutation(kept)[:_MOST_PAIRS]
    non_edges = _non_edges(graph, len(held) + len(learned), random)
    share_held = len(held) / (len(held) + len(learned))
    held_non_edges, learned_non_edges = np.split(non_edges, [round(share_held * len(non_edges))])

    def questions(edges: Edges, others: Edges) -> list[tuple[Pair, Pair]]:
        named = ([(graph.nodes[a], graph.nodes[b]) for a, b in pairs] for pairs in (edges, others))
        return list(zip(*named, strict=False))  # a dense graph has too few non-edges

    one_way = _adjacency(graph, graph.edges[kept], graph.weights[kept])
    adjacency = (one_way + one_way.T).tocsr()
    degrees = np.diff(adjacency.indptr)
    changes = "".join(f"; {change}: {count:,}" for change, count in graph.changes.items())
    size = f"{len(graph.nodes):,} nodes and {len(graph.edges):,} edges"
    links = HeldLinks(
        account=f"{size}, of which {len(held):,} are held out{changes}",
        training=questions(graph.edges[learned], learned_non_edges),
        test=questions(graph.edges[held], held_non_edges),
        degrees={graph.nodes[node]: degrees[node] for node in np.union1d(graph.edges[held], held_non_edges)},
    )
    (folder / LINKS).write_text(links.model_dump_json(by_alias=True), "utf-8")
    names, done = np.array(graph.nodes, object), 0
    with (folder / WALKS).open("w", encoding="utf-8", newline="\n") as text:
        for some in _walks(adjacency, walks, length, random):
            text.writelines(" ".join(walk) + "\n" for walk in names[some].tolist())
            progress(f"walking the graph: {(done := done + len(some)) / (walks * len(names)):.0%}")


def _adjacency(graph: Graph, edges: Edges, weights: NDArray[np.float64]) -> csr_array:
    return coo_array((weights, edges.T.astype(np.int32)), shape=(len(graph.nodes),) * 2).tocsr()


def _held_edges(graph: Graph, random: np.random.RandomState) -> NDArray[np.intp]:
    """Choose the edges to hold out. None is in a random spanning forest, so that no node is cut off."""
    order = random.permutation(len(graph.edges))
    forest = minimum_spanning_tree(_adjacency(graph, graph.edges[order], np.arange(1.0, len(order) + 1)))
    spare = np.delete(order, forest.data.astype(np.intp) - 1)
    return random.permutation(spare)[: min(_MOST_PAIRS, round(_SHARE_HELD * len(order)))]


def _non_edges(graph: Graph, count: int, random: np.random.RandomState) -> Edges:
    size = len(graph.nodes)
    pairs = np.unique(np.sort(random.randint(size, size=(_TRIES_FOR_EACH_NON_EDGE * count, 2))), axis=0)
    is_edge = np.isin(pairs @ [size, 1], graph.edges @ [size, 1])
    return random.permutation(pairs[~is_edge & (pairs[:, 0] != pairs[:, 1])])[:count]


def _walks(adjacency: csr_array, walks: int, length: int, random: np.random.RandomState) -> Iterator[Edges]:
    """Yield walks from each node, in a new order each time. A step takes an edge in proportion to its weight."""
    first, end = adjacency.indptr[:-1], adjacency.indptr[1:]
    # Each node's edges share out the stretch from its number to the next.
    ladder = np.cumsum(adjacency.data / np.repeat(adjacency.sum(axis=1), end - first))
    for _ in range(walks):
        starts = random.permutation(len(first))
        for some in np.array_split(starts, -(-len(starts) * length // _STEPS_AT_ONCE)):
            steps = [some]
            while len(steps) < length:
                taken = np.searchsorted(ladder, (here := steps[-1]) + random.random_sample(len(some)))
                steps.append(adjacency.indices[taken.clip(first[here], end[here] - 1)])
            yield np.stack(steps, axis=1)
