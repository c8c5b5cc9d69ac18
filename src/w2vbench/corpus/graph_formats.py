"""Read the formats of graphs that are no tables, each through a library that knows it."""

import html
import io
import math
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vbench.corpus.edge_lists import Edges

ADJACENCY_LIST = "an adjacency list"
STARTS = {
    "Matrix Market": r"(?i)%+MatrixMarket",
    "GraphML": r"(?s)\s*<.{0,2000}?graphml",
    "GML": r"(\s*((Creator|Version)\b|#).*)*\s*graph\s*\[",
    "Pajek": r"(?i)(\s*%.*)*\s*\*(vertices|network)\b",
    "networkx": r"(\s*#.*)*\s*\S+[ \t,]\S+[ \t,]\{(\}|')",
}
_WEIGHT_KEYS = ("weight", "Weight", "value")
_OWN_ID = "w2vbench id"  # the attribute that keeps what networkx calls a node
_MOST_VERTICES = 10_000_000
_COMMENT = re.compile(r"^#.*|\s#(\s.*)?$")


@dataclass(frozen=True)
class Graph:
    """A graph's nodes, and its edges as pairs of their indices."""

    nodes: list[str]
    edges: Edges
    weights: NDArray[np.float64]
    is_bipartite: bool = False  # each edge then leads from the left side to the right
    ids: dict[str, str] = field(default_factory=dict)  # the user's own, of the nodes that got other names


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


def _from_gml(text: str, bipartite: bool) -> Graph:
    import networkx

    # igraph refuses networkx's `1.E-05`, and ids in quotes, and rounds long numbers. networkx misreads `1e-05`.
    if re.search(r'\d\.E[-+]\d|\bid\s+"|\b(id|label)\s+\d{16}', text) and not re.search(
        r"\s\d+[eE][-+]?\d", text
    ):
        # Many published files list an edge twice, which only a multigraph may.
        text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1", re.sub(r"multigraph \d", "", text), count=1)
        graph = _as_igraph(networkx.parse_gml(text, label=None))
    else:
        graph = _read_by_igraph("Read_GML", text)
    ids = list(map(_as_name, _of_nodes(graph, _OWN_ID) or _of_nodes(graph, "id") or range(graph.vcount())))
    # igraph numbers the nodes that it writes, and puts what they are called under `name`.
    names = _names(graph, "label") or (
        _names(graph, "name") if ids == list(map(str, range(len(ids)))) else []
    )
    return _from_igraph(graph, list(map(html.unescape, names or ids)), bipartite)


def _from_graphml(text: str, bipartite: bool) -> Graph:
    """Read it with networkx, since igraph refuses an attribute that is now a whole number and now a fraction."""
    import networkx

    if len(re.findall(r"<graph[\s>]", text)) > 1:
        raise ValueError("it holds more than one graph")
    parsed = networkx.parse_graphml(text, force_multigraph=True)
    for *_, data in parsed.edges(data=True):
        data |= parsed.graph.get("edge_default", {}) | data
    ids = _of_nodes(graph := _as_igraph(parsed), _OWN_ID)
    names = _names(graph, "name") if ids == [f"n{at}" for at in range(len(ids))] else []
    return _from_igraph(graph, names or ids, bipartite)


def _from_pajek(text: str, bipartite: bool) -> Graph:
    import networkx

    count = int(next(iter(re.findall(r"(?im)^\s*\*vertices\s+(\d+)", text)), 0))
    if count > _MOST_VERTICES:
        raise ValueError(f"it has over {_MOST_VERTICES:,} vertices")
    # networkx writes attributes that igraph refuses, and reads just this layout rightly.
    if (
        re.findall(r"(?m)^\s*[*%]\w*", text) in (["*vertices", "*edges"], ["*vertices", "*arcs"])
        and " 0.0 0.0 " in text
    ):
        graph = _as_igraph(networkx.parse_pajek(text))
    else:
        graph = _read_by_igraph("Read_Pajek", re.sub(r"(?m)^\s*\n", "", text + "\n"))
    labels = _of_nodes(graph, _OWN_ID) or _of_nodes(graph, "name") or [""] * graph.vcount()
    names = [label or str(number) for number, label in enumerate(labels, 1)]
    if len(set(names)) < count:
        raise ValueError("two vertices have one label")
    return _from_igraph(graph, names, bipartite)


def _as_igraph(graph: Any) -> Any:
    import igraph

    return igraph.Graph.from_networkx(graph, vertex_attr_hashable=_OWN_ID)


def _read_by_igraph(method: str, text: str) -> Any:
    import igraph

    with (
        TemporaryFile() as file,
        warnings.catch_warnings(action="ignore"),
    ):  # of attributes that we have no use for
        file.write(text.encode())
        file.seek(0)
        try:
            return getattr(igraph.Graph, method)(file)
        except igraph.InternalError as error:
            raise ValueError(re.sub(r"^Error at \S+ |[. ]*--[^-]*$", "", str(error))) from error


def _of_nodes(graph: Any, attribute: str) -> list[Any]:
    return list(graph.vs[attribute]) if attribute in graph.vs.attributes() else []


def _as_name(value: object) -> str:
    return "" if _is_absent(value) else f"{value:.15g}" if isinstance(value, float) else str(value)


def _is_absent(value: object) -> bool:
    return value in (None, "") or (isinstance(value, float) and math.isnan(value))


def _names(graph: Any, attribute: str) -> list[str]:
    """Return an attribute's values if each node has its own."""
    names = list(map(_as_name, _of_nodes(graph, attribute)))
    return names if all(names) and len(set(names)) == len(names) else []


def _from_igraph(graph: Any, names: list[str], bipartite: bool) -> Graph:
    edges = np.array(graph.get_edgelist(), np.int32).reshape(-1, 2)
    key = next((key for key in _WEIGHT_KEYS if key in graph.es.attributes()), None)
    weights = [1 if _is_absent(one) else float(one) for one in graph.es[key]] if key else [1] * len(edges)
    marked = (
        np.array(found) for key in ("bipartite", "type") if set(found := _of_nodes(graph, key)) == {0, 1}
    )
    sides = next((one for one in marked if (one[edges[:, 0]] != one[edges[:, 1]]).all()), None)
    if sides is None and bipartite and not graph.is_directed():  # a directed edge starts on the left
        has_two_sides, sides = graph.is_bipartite(return_types=True)
        if not has_two_sides:
            raise ValueError("it does not have two sides, as --bipartite says")
    if sides is not None:
        edges = np.where(np.array(sides, bool)[edges[:, :1]], edges[:, ::-1], edges)
    return Graph(names, edges, np.array(weights, float), bipartite or sides is not None)


def _from_networkx(parse: Callable[[Sequence[str]], Any], text: str, bipartite: bool) -> Graph:
    # networkx itself would end a line at the # of a node.
    graph = parse([kept for line in text.split("\n") if (kept := _COMMENT.sub("", line)).strip()])
    index = {node: at for at, node in enumerate(graph)}
    edges = np.array([(index[a], index[b]) for a, b in graph.edges()], np.int32).reshape(-1, 2)
    weights = [
        next((data[key] for key in _WEIGHT_KEYS if key in data), 1) for *_, data in graph.edges(data=True)
    ]
    return Graph(list(graph), edges, np.array(weights, float), bipartite)


def _adjacency_list(lines: Sequence[str]) -> Any:
    import networkx

    if unclear := next((line for line in lines if re.search(r"\s#", line)), None):
        raise ValueError(
            f"in {unclear!r}, # may start a node or a comment; put a space after it for a comment"
        )
    return networkx.parse_adjlist(lines, comments="\0", create_using=networkx.MultiDiGraph)


def _edges_with_data(lines: Sequence[str]) -> Any:
    import networkx

    if short := next((line for line in lines if not line.rstrip().endswith("}")), None):
        raise ValueError(
            f"the line {short!r} has no data"
        )  # networkx would pass over an edge that lacks a node
    return networkx.parse_edgelist(lines, "\0", "," if ",{" in lines[0] else None, networkx.MultiDiGraph)


# Each is given the text, and whether the user has said that the graph is bipartite.
READERS: dict[str, Callable[[str, bool], Graph]] = {
    "Matrix Market": _from_matrix,
    "GraphML": _from_graphml,
    "GML": _from_gml,
    "Pajek": _from_pajek,
    "networkx": partial(_from_networkx, _edges_with_data),
    ADJACENCY_LIST: partial(_from_networkx, _adjacency_list),
}
