"""A graph as a corpus: write random walks on most of its edges, and hold out the rest to be predicted."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

from w2vbench.corpus.edge_lists import Edges
from w2vbench.corpus.graph_formats import Graph
from w2vbench.messages import Progress, quoted

RULES_VERSION = 8  # raise it when the same graph would give other files
WALKS = "walks"
LINKS = "links.json"
IDS = "ids.json"
_SHARE_HELD = 0.2
_MOST_PAIRS = 10_000
_STEPS_AT_ONCE = 1_000_000
_TRIES_FOR_EACH_NON_EDGE = 20
_SEED = 2017

Pair = tuple[str, str]


class HeldLinks(BaseModel):
    """Link-prediction questions, each an edge and a non-edge. The edges to learn from are among those walked."""

    summary: str
    training: list[tuple[Pair, Pair]]
    test: list[tuple[Pair, Pair]]
    degrees: dict[str, int]  # of the test's nodes, without the held-out edges


def write_walks(
    graph: Graph,
    changes: Counter[str],
    walks: int,
    length: int,
    holds_out: bool,
    progress: Progress,
    folder: Path,
) -> None:
    random = np.random.RandomState(_SEED)
    held = _held_edges(graph, random)[: None if holds_out else 0]
    kept = np.delete(np.arange(len(graph.edges)), held)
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
    changed = "".join(f"; {change}: {count:,}" for change, count in (+changes).items())
    size = f"{len(graph.nodes):,} nodes{' on two sides' if graph.is_bipartite else ''} and {len(graph.edges):,} edges"
    first = (
        f"{' – '.join(quoted(graph.nodes[end], 40) for end in graph.edges[0])} of weight {graph.weights[0]:g}"
    )
    links = HeldLinks(
        summary=f"{size}, of which {len(held):,} are held out; the first is {first}{changed}",
        training=questions(graph.edges[learned], learned_non_edges),
        test=questions(graph.edges[held], held_non_edges),
        degrees={graph.nodes[node]: degrees[node] for node in np.union1d(graph.edges[held], held_non_edges)},
    )
    (folder / IDS).write_text(json.dumps(graph.ids))
    (folder / LINKS).write_text(links.model_dump_json(), "utf-8")
    names = np.array(graph.nodes, object)
    done = 0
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
    """Draw pairs that have no edge. In a bipartite graph they go across, since pairs on one side are too easy."""
    size = len(graph.nodes)
    tries = _TRIES_FOR_EACH_NON_EDGE * count
    if graph.is_bipartite:
        drawn = np.stack([random.choice(np.unique(side), tries) for side in graph.edges.T], axis=1)
    else:
        drawn = np.sort(random.randint(size, size=(tries, 2)))
    pairs = np.unique(drawn, axis=0)
    is_edge = np.isin(pairs @ [size, 1], graph.edges @ [size, 1])
    return random.permutation(pairs[~is_edge & (pairs[:, 0] != pairs[:, 1])])[:count]


def _walks(adjacency: csr_array, walks: int, length: int, random: np.random.RandomState) -> Iterator[Edges]:
    """Yield walks from each node, in a new order each time. A step takes an edge in proportion to its weight."""
    first = adjacency.indptr[:-1]
    end = adjacency.indptr[1:]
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
