"""Graph files give the nodes and the weights that their authors meant."""

import json
from collections import Counter

import duckdb
import igraph
import networkx
import pytest

from w2vbench.corpus.graph_files import read_graph
from w2vbench.corpus.reading import Reading
from w2vbench.messages import InputError, silent

EXPECTED = {("ann", "café"): 1e-05, ("café", "dan"): 2}
GRAPHML = """<?xml version="1.0"?><graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="w" for="edge" attr.name="weight" attr.type="double"><default>2</default></key>
<graph edgedefault="undirected"><node id="ann"/><node id="café"/><node id="dan"/>
<edge source="ann" target="café"><data key="w">1e-05</data></edge><edge source="café" target="dan"/>
</graph>{}</graphml>"""
VERTICES = '*Vertices 3\n1 "ann"\n2 "café"\n3 "dan"\n'


@pytest.fixture
def edges_of(tmp_path):
    def read(text=None, name="graph", columns=(), **reading):
        if text is not None:
            (tmp_path / name).write_text(text)
        graph = read_graph(tmp_path / name, Reading(**reading), columns, Counter(), silent)
        return {
            (graph.nodes[a], graph.nodes[b]): one
            for (a, b), one in zip(graph.edges, graph.weights, strict=True)
        }

    return read


@pytest.mark.parametrize("form", ["gml", "graphml", "pajek"])
def test_igraphs_files_keep_their_names_and_small_weights(edges_of, tmp_path, form):
    graph = igraph.Graph.TupleList([(*ends, weight) for ends, weight in EXPECTED.items()], weights=True)
    graph.write(str(tmp_path / "graph"), form)
    assert edges_of() == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        GRAPHML.format(""),
        VERTICES + "*Arcs\n1 2 1e-05\n*Arcs\n2 3 2\n",
        "% by us\n" + VERTICES + "\n*Edges\n% two of them\n1 2 1e-05\n2 3 2",
        "*Network x\n" + VERTICES + "*Edges\n1 2 1e-05\n2 3 2\n\n*Partition p\n*Vertices 3\n1\n1\n2\n",
        'graph [ node [ id 7 label "ann" ] node [ id 8 label "caf&#233;" ] node [ id 9 label "dan" ]\n'
        "edge [ source 7 target 8 weight 1e-05 ] edge [ source 8 target 9 weight 2 ] ]",
        json.dumps([{"source": a, "target": b, "weight": weight} for (a, b), weight in EXPECTED.items()]),
    ],
    ids=["default weight", "second arcs", "comments", "partition", "gml", "json"],
)
def test_each_layout_gives_its_edges(edges_of, text):
    assert edges_of(text) == EXPECTED


@pytest.mark.parametrize("write", [networkx.write_gml, networkx.write_graphml, networkx.write_pajek])
@pytest.mark.filterwarnings("ignore:.*attribute")
def test_networkxs_files_keep_their_nodes_whatever_their_attributes(edges_of, tmp_path, write):
    graph = networkx.Graph((*ends, {"weight": weight}) for ends, weight in EXPECTED.items())
    networkx.set_node_attributes(graph, {"ann": {"colour": "x y"}, "dan": {"colour": "z"}})
    if write is networkx.write_graphml:
        networkx.set_node_attributes(graph, dict(zip(graph, "pqr", strict=True)), "id")
    write(graph, tmp_path / "graph")
    assert edges_of() == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        ",0,1\n0,5,6\n1,6,7\n",
        '"V1" "V2"\n"1" 5 6\n"2" 6 7\n',
        '"","V1","V2"\n"1",5,6\n"2",6,7\n',
        '"from" "to"\n"1" 5 6\n"2" 6 7\n',
    ],
)
def test_the_index_of_a_data_frame_is_no_node(edges_of, text):
    assert edges_of(text) == {("5", "6"): 1, ("6", "7"): 1}


def test_exact_numbers_with_an_exponent_are_nodes(edges_of):
    assert len(edges_of("1e+05 2\n1.200000000000000000e+01 2\n")) == 2


def test_pajek_may_have_two_sides_no_labels_and_lists_of_neighbours(edges_of):
    assert edges_of("*Vertices 4 2\n*Edgeslist\n1 3 4\n2 4\n") == {
        ("1", "3"): 1,
        ("1", "4"): 1,
        ("2", "4"): 1,
    }


def test_a_comment_in_an_adjacency_list_is_no_node(edges_of):
    assert edges_of("a b c # friends\n", "a.adjlist") == {("a", "b"): 1, ("a", "c"): 1}
    with pytest.raises(InputError, match="may start a node or a comment"):
        edges_of("a b c #friends\n", "a.adjlist")


def test_a_second_graph_is_refused(edges_of):
    with pytest.raises(InputError, match="more than one graph"):
        edges_of(GRAPHML.format('<graph edgedefault="undirected"/>'))


def test_the_advised_query_reads_networkxs_json(edges_of):
    links = [{"weight": weight, "source": a, "target": b} for (a, b), weight in EXPECTED.items()]
    text = json.dumps({"directed": False, "nodes": [{"id": "ann"}], "links": links})
    with pytest.raises(InputError, match=r"'nodes', 'links'.*--select") as refusal:
        edges_of(text)
    assert edges_of(text, select=str(refusal.value).split('"')[-2]) == EXPECTED


def test_a_folder_is_one_list_of_edges(edges_of, tmp_path):
    rows = "FROM (VALUES ('ann', 'café', 1e-05, 1), ('café', 'dan', 2, 2), ('x', 'y', 1, 3)) t(src, dst, weight, day)"
    duckdb.sql(f"COPY ({rows}) TO '{tmp_path}/graph' (FORMAT parquet, PARTITION_BY day)")
    assert edges_of(where="day < 3") == EXPECTED


def test_a_third_column_that_may_be_a_node_is_refused(edges_of):
    text = "".join(f"{n + 1} {n % 30 + 1} {(7 * n) % 100 + 1}\n" for n in range(100))
    with pytest.raises(InputError, match=r"column 3 may hold nodes.*--columns graph=1,3"):
        edges_of(text)
    assert set(edges_of(text, columns=["1", "3"]).values()) == {1}


def test_nodes_that_a_spreadsheet_rounded_are_refused(edges_of):
    with pytest.raises(InputError, match=r"rounded, such as '1\.2E\+17'"):
        edges_of("source,target\n1,1.2E+17\n2,1\n")
