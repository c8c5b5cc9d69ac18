"""Read a graph's file: a matrix through scipy, an edge list as a table, and the other formats through networkx."""

import io
import re
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vbench.corpus.edge_lists import Edges, edge_columns, read_edge_list
from w2vbench.corpus.items import ItemTokens
from w2vbench.corpus.reading import Reading
from w2vbench.files.columns import Columns, some_of
from w2vbench.files.database import open_database
from w2vbench.files.finding import unpacked_name
from w2vbench.files.reading import decode_blocks, held_whole
from w2vbench.files.unpacking import PARQUET, unpack_one
from w2vbench.messages import InputError, Progress

_WEIGHT_KEYS = ("weight", "Weight", "value")
_STARTS = {
    "Matrix Market": r"(?i)%+MatrixMarket",
    "GraphML": r"(?s)\s*<.{0,2000}?graphml",
    "GML": r"(\s*((Creator|Version)\b|#).*)*\s*graph\s*\[",
    "Pajek": r"(?i)(\s*%.*)*\s*\*(vertices|network)\b",
    "networkx": r"(\s*#.*)*\s*\S+[ \t,]\S+[ \t,]\{(\}|')",
}


@dataclass(frozen=True)
class Graph:
    """A graph's nodes, and its edges as pairs of their indices."""

    nodes: list[str]
    edges: Edges
    weights: NDArray[np.float64]
    is_bipartite: bool = False  # each edge then leads from the left side to the right
    ids: dict[str, str] = field(default_factory=dict)  # the user's own, of the nodes that got other names


def read_graph(
    path: Path, reading: Reading, chosen: Sequence[str], changes: Counter[str], progress: Progress
) -> Graph:
    """Read a graph with each edge once, and its nodes in order of name, so that the order of rows changes nothing."""
    name = unpacked_name(path.name)
    columns = edge_columns(name.stem, chosen)
    with unpack_one(path) as file:
        blocks = None if file.starts_with(PARQUET) else decode_blocks(file, reading.encoding)
        start = next(blocks, (1, ""))[1] if blocks else ""
        whole = blocks and chain([(1, start)], blocks)
        if re.match(r"%\s*bip\b", start):  # as KONECT says it
            reading = replace(reading, bipartite=True)
        kinds = (kind for kind, pattern in _STARTS.items() if re.match(pattern, start[:10_000]))
        kind = "an adjacency list" if name.suffix.lower() == ".adjlist" else next(kinds, None)
        if not (kind and whole):
            with open_database(progress) as database:
                graph = Graph(
                    *read_edge_list(database, file, whole, columns, reading, changes), reading.bipartite
                )
        elif reading.where:
            raise InputError(f"--where needs a table's columns, and {path} is {kind}; export an edge list")
        else:
            progress(f"reading {path.name} as {kind}")
            text = "".join(block for _, block in held_whole(file.name, whole))
            graph = _from_library(path, kind, text, columns, reading.bipartite)
    graph = _simplified(graph, changes)
    if not len(graph.edges):
        raise InputError(
            f"{path} holds no edges; write two nodes a line, under a header if they start with #"
        )
    return graph


def _simplified(graph: Graph, changes: Counter[str]) -> Graph:
    ids, edges = list(graph.nodes), graph.edges
    names = list(map(ItemTokens(None, changes, {}).of, ids))
    if graph.is_bipartite and len(np.intersect1d(edges[:, 0], edges[:, 1])):
        changes["ids that got left: or right: before them"] = len(names)
        edges = edges + np.array([0, len(names)], edges.dtype)
        names = [f"{side}:{name}" for side in ("left", "right") for name in names]
        ids *= 2
    nodes, numbers = np.unique(np.array(names, object), return_inverse=True)
    edges = numbers.astype(np.int32)[edges]
    is_kept = edges[:, 0] != edges[:, 1]
    edges, size = edges[is_kept], len(nodes)
    is_left = np.bincount(edges[:, 0], minlength=size) > 0
    keys = edges.min(axis=1, initial=size).astype(np.int64) * size + edges.max(axis=1, initial=0)
    order = np.argsort(keys)
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    weights = np.maximum.reduceat(graph.weights[is_kept][order], starts)
    changes["self-loops left out"] = len(is_kept) - len(edges)
    changes["edges listed again, in either direction"] = len(edges) - len(starts)
    edges, is_used = edges[order[starts]], is_left | (np.bincount(edges[:, 1], minlength=size) > 0)
    edges = (np.cumsum(is_used, dtype=np.int32) - 1)[edges if graph.is_bipartite else np.sort(edges)]
    changed = {name: own for name, own in zip(names, ids, strict=True) if name != own}
    return Graph(nodes[is_used].tolist(), edges, weights, graph.is_bipartite, changed)


def _from_library(path: Path, kind: str, text: str, columns: Columns, bipartite: bool) -> Graph:
    try:
        graph = (
            _from_matrix(text, bipartite)
            if kind == "Matrix Market"
            else _from_networkx(kind, text, bipartite)
        )
    except Exception as error:  # on a damaged file, these parsers raise errors of almost any kind
        raise InputError(
            f"{path} cannot be read as {kind} ({str(error)[:200] or 'it ends too soon'}); "
            "fix that, or export an edge list"
        ) from error
    if len(columns.chosen) == 2:
        return replace(graph, weights=np.ones(len(graph.edges)))
    if len(bad := np.flatnonzero(~(np.isfinite(graph.weights) & (graph.weights > 0)))):
        raise InputError(
            f"{path}: the weight of {some_of([graph.nodes[at] for at in graph.edges[bad[0]]])} is not a number above "
            f"zero; fix it, or leave the weights out with --columns {shlex.quote(f'{columns.stem}=1,2')}"
        )
    return graph


def _from_matrix(text: str, bipartite: bool) -> Graph:
    from scipy.io import mminfo, mmread
    from scipy.sparse import coo_array

    content = b"%%" + text.lstrip("%").encode()  # some collections write one %
    height, width, entries, *_ = mminfo(io.BytesIO(content))
    if entries > len(content):
        raise ValueError(f"its header promises {entries:,} entries, more than it has")
    matrix = coo_array(mmread(io.BytesIO(content)))
    used, ends = np.unique(np.stack([matrix.row, matrix.col], axis=1), return_inverse=True)
    return Graph(
        list(map(str, used + 1)), ends.reshape(-1, 2), matrix.data.astype(float), bipartite or height != width
    )


def _from_networkx(kind: str, text: str, bipartite: bool) -> Graph:
    from networkx.algorithms.bipartite import color

    graph = _parsed(kind, text)
    sides = dict(graph.nodes(data="bipartite"))
    if set(sides.values()) != {0, 1}:  # a directed edge starts on the left
        sides = color(graph) if bipartite and not graph.is_directed() else {}
    index = {node: at for at, node in enumerate(graph)}
    edges = [(index[b], index[a]) if sides.get(a) else (index[a], index[b]) for a, b in graph.edges()]
    weights = [
        next((data[key] for key in _WEIGHT_KEYS if key in data), 1) for *_, data in graph.edges(data=True)
    ]
    labels = [str(data.get("label", node)) for node, data in graph.nodes.items()]
    names = labels if kind == "GML" and len(set(labels)) == len(labels) else list(map(str, graph))
    return Graph(
        names, np.array(edges, np.int32).reshape(-1, 2), np.array(weights, float), bipartite or bool(sides)
    )


def _parsed(kind: str, text: str) -> Any:
    import networkx

    if kind == "GML":  # many published files list an edge twice, which only a multigraph may
        text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1", re.sub(r"multigraph \d", "", text), count=1)
        return networkx.parse_gml(text, label=None)
    if kind == "GraphML":
        return networkx.parse_graphml(text)
    if kind == "Pajek":
        if re.search(
            r"(?im)^\*(arcs|edges)list", text
        ):  # networkx would take the second neighbour for a weight
            raise ValueError("it has lists of neighbours")
        graph = networkx.parse_pajek(text)
        if len(graph) < int(re.findall(r"(?im)^\*vertices\s+(\d+)", text)[0]):
            raise ValueError("two vertices have one label")
        return graph
    # networkx would end a line at the # of a node, and pass over an edge that lacks one.
    lines = [line for line in text.split("\n") if line.strip() and not line.startswith("#")]
    if kind != "networkx":
        return networkx.parse_adjlist(lines, comments="\0", create_using=networkx.MultiDiGraph)
    if short := next((line for line in lines if not line.rstrip().endswith("}")), None):
        raise ValueError(f"the line {short!r} has no data")
    delimiter = "," if ",{" in lines[0] else None
    return networkx.parse_edgelist(lines, "\0", delimiter, networkx.MultiDiGraph)
