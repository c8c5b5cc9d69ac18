"""Read a graph from any format, as one with each edge once."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from w2vbench.corpus.edge_lists import edge_columns, read_edge_list
from w2vbench.corpus.graph_formats import ADJACENCY_LIST, READERS, STARTS, Graph
from w2vbench.corpus.items import ItemTokens, require_unrounded
from w2vbench.corpus.reading import Reading
from w2vbench.files.finding import unpacked_name
from w2vbench.files.reading import decode_blocks, held_whole
from w2vbench.files.unpacking import unpack_one
from w2vbench.messages import InputError, Progress
from w2vbench.tables.columns import Columns, some_of
from w2vbench.tables.kinds import kind_of
from w2vbench.tables.reader import files_of


def read_graph(
    path: Path, reading: Reading, chosen: Sequence[str], changes: Counter[str], progress: Progress
) -> Graph:
    """Read a graph with each edge once, and its nodes in order of name, so that the order of rows changes nothing."""
    name = unpacked_name(path.name)
    columns = edge_columns(name.stem, chosen)
    start = _start_of(path, reading.encoding)
    if re.match(r"%\s*bip\b", start):  # as KONECT says it
        reading = replace(reading, bipartite=True)
    kinds = (kind for kind, pattern in STARTS.items() if re.match(pattern, start))
    kind = ADJACENCY_LIST if name.suffix.lower() == ".adjlist" else next(kinds, None)
    if not kind:
        graph = Graph(*read_edge_list(path, columns, reading, changes, progress), reading.bipartite)
    elif flag := reading.needs_a_table:
        raise InputError(f"{flag} needs a table's columns, and {path} is {kind}; export an edge list")
    else:
        progress(f"reading {path.name} as {kind}")
        graph = _from_library(path, kind, columns, reading)
    require_unrounded(str(path), "nodes", graph.nodes)
    graph = _simplified(graph, changes)
    if not len(graph.edges):
        raise InputError(
            f"{path} holds no edges; write two nodes a line, under a header if they start with #"
        )
    return graph


def _start_of(path: Path, encoding: str | None) -> str:
    """Return the text with which the first file starts, unless it is JSON or Parquet."""
    with closing(files_of(path)) as files:
        if not (file := next(files, None)) or kind_of(file) in ("json", "parquet"):
            return ""
        return next(decode_blocks(file, encoding), (1, ""))[1][:10_000]


def _simplified(graph: Graph, changes: Counter[str]) -> Graph:
    ids = list(graph.nodes)
    edges = graph.edges
    names = list(map(ItemTokens(None, changes, {}).of, ids))
    if graph.is_bipartite and len(np.intersect1d(edges[:, 0], edges[:, 1])):
        changes["ids that got left: or right: before them"] = len(names)
        edges = edges + np.array([0, len(names)], edges.dtype)
        names = [f"{side}:{name}" for side in ("left", "right") for name in names]
        ids *= 2
    nodes, numbers = np.unique(np.array(names, object), return_inverse=True)
    edges = numbers.astype(np.int32)[edges]
    is_kept = edges[:, 0] != edges[:, 1]
    edges = edges[is_kept]
    size = len(nodes)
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


def _from_library(path: Path, kind: str, columns: Columns, reading: Reading) -> Graph:
    with unpack_one(path) as file:
        text = "".join(block for _, block in held_whole(file.name, decode_blocks(file, reading.encoding)))
    try:
        graph = READERS[kind](text, reading.bipartite)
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
