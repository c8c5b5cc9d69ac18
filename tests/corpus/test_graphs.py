from collections import Counter
from itertools import pairwise

import duckdb
import networkx
import numpy as np
import pytest
from scipy.io import mmwrite
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tests.made_up_logs import communities
from w2vbench.corpus.reading import Reading
from w2vbench.corpus.sources import users_graph
from w2vbench.messages import InputError, silent

EDGES = communities()


@pytest.fixture
def walk(tmp_path):
    def files_of(text, columns=(), walks=3, name="edges.txt", **reading):
        (path := tmp_path / name).write_text(text)
        return users_graph(path, walks, 10, Reading(**reading), columns).fetch(silent)

    return files_of


def listed(form, header=""):
    return header + "".join(form.format(a=a, b=b) + "\n" for a, b in EDGES)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        (listed("{a}\t{b}", "# Undirected graph\n# FromNodeId\tToNodeId\n"), ()),
        (listed("{b},{a}", "id_1,id_2\n"), ()),
        (listed("{a};{b}\r", "Our network\nfan;star\n"), ()),
        (listed("{a}|{b}\n{b}|{a}\n{a}|{a}"), ()),
        (listed("{a},{b}\n{a},NULL\n# next", "#from,to\n"), ()),
        (listed("{a} {b} 1", "% sym unweighted\n"), ()),
        (listed("{a} {b}.0"), ()),
        (listed("{a}::{b}"), ()),
        (listed("{a}\t{b}").replace("\t", "  ", 1), ()),
        (listed("{a},{b},2024", "source,target,year\n"), ()),
        (listed("{a} {b} 5", "one other score\n"), ("1", "2")),
        (listed("7,{b},Undirected,{a},2.5", ",Source,Type,Target,Weight\n"), ()),
        (listed("x {a} {b} -1"), ("2", "3")),
    ],
    ids=lambda value: "",
)
def test_an_edge_list_as_published_equals_its_clean_twin(walk, text, columns):
    clean, other = walk(listed("{a} {b}")), walk(text, columns)
    assert other.text.read_text() == clean.text.read_text()
    assert other.links.test == clean.links.test


WEIGHTED = networkx.Graph((a + 1, b + 1, {"weight": 1 + (a + b) % 7}) for a, b in EDGES)


def write_matrix(graph, path):
    mmwrite(path, networkx.to_scipy_sparse_array(graph, sorted(graph)))


def write_parquet(graph, path):
    networkx.write_weighted_edgelist(graph, path, delimiter=",")
    duckdb.read_csv(str(path), names=["src", "dst", "weight"]).write_parquet(str(path))


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.txt", networkx.write_edgelist),
        ("a.adjlist", networkx.write_adjlist),
        ("a.gml", networkx.write_gml),
        ("a.xml", networkx.write_graphml),
        ("a.net", networkx.write_pajek),
        ("a.mtx", write_matrix),
        ("a.parquet", write_parquet),
    ],
)
def test_each_format_gives_the_walks_of_its_edge_list(walk, tmp_path, name, write):
    write(WEIGHTED, tmp_path / name)
    edges = networkx.generate_edgelist(WEIGHTED, data=name != "a.adjlist" and ["weight"])
    found = users_graph(tmp_path / name, 3, 10, Reading(), ()).fetch(silent)
    assert found.text.read_text() == walk("\n".join(edges)).text.read_text()


LIKES = [(user, 1 + (user * step) % 20) for user in range(1, 31) for step in (1, 3, 7, 8)]


@pytest.mark.parametrize(
    ("header", "bipartite"),
    [
        ("user item\n", True),
        ("% bip unweighted\n% 120 30 20\n", False),
        ("%MatrixMarket matrix coordinate pattern general\n30 20 120\n", False),
    ],
)
def test_a_bipartite_graph_keeps_both_sides_and_its_false_edges_go_across(walk, header, bipartite):
    links = walk(header + "".join(f"{a} {b}\n" for a, b in LIKES), bipartite=bipartite).links
    assert links.summary.startswith(f"50 nodes on two sides and {len(set(LIKES))} edges")
    pairs = [pair for both in [*links.test, *links.training] for pair in both]
    assert {tuple(node.partition(":")[0] for node in pair) for pair in pairs} == {("left", "right")}
    edges = {(f"left:{a}", f"right:{b}") for a, b in LIKES}
    assert [pair in edges for pair in pairs] == [True, False] * (len(pairs) // 2)


def test_where_keeps_some_edges(walk):
    assert walk("1 2 5\n2 3 50\n3 4 10\n", where="column3 > 9").links.summary.startswith(
        "3 nodes and 2 edges"
    )


def test_no_held_out_edge_is_walked_in_either_direction_and_no_node_is_cut_off(walk):
    files = walk(listed("{a} {b}\n{b} {a}"), walks=20)
    walks = [line.split() for line in files.text.read_text().splitlines()]
    steps = {frozenset(step) for one in walks for step in pairwise(one)}
    edges = {frozenset(map(str, edge)) for edge in EDGES}
    held, non_edges = ({frozenset(pair) for pair in part} for part in zip(*files.links.test, strict=True))

    assert len(held) == len(non_edges) == round(len(edges) / 5)
    assert steps == edges - held
    assert not non_edges & edges
    assert not (held | non_edges) & {frozenset(pair) for both in files.links.training for pair in both}
    assert Counter(one[0] for one in walks) == {str(node): 20 for edge in EDGES for node in edge}
    ends = np.array([list(map(int, step)) for step in steps]).T
    assert connected_components(coo_array((np.ones(len(steps)), ends), (400, 400)))[0] == 1


@pytest.mark.parametrize(("header", "mark"), [("source,target\n", "#"), ("", "node"), ("", "n"), ("", "Nan")])
def test_nodes_that_look_like_comments_or_titles_are_nodes(walk, header, mark):
    text = header + "".join(f"{mark}{n},{mark}{n + 1}\n" for n in range(30))
    assert walk(text).links.summary.startswith("31 nodes and 30 edges")


def test_a_step_goes_by_the_weights(walk):
    text = walk("hub light 1\nhub heavy 3\n", walks=300).text.read_text()
    steps = Counter(b for line in text.splitlines() for a, b in pairwise(line.split()) if a == "hub")
    assert steps["heavy"] / steps.total() == pytest.approx(0.75, abs=0.02)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing\n", "holds no edges"),
        ("1 2\n3\n4 5\n", "line 2: only 1 of 2 fields"),
        ("1 2 1\n2 3 -1\n", "line 2: the weight '-1' is not a number above zero.*--columns edges=1,2"),
        ("1 2 1700000000\n", "line 1: column 3 seems to hold times"),
        ("1 2\n" * 900 + "1 2 3\n", "line 901: 3 fields in place of 2; .*adjacency list"),
        ('1,2,900\n2,3,"1,200"\n', "line 2: the weight '1,200' may have thousands"),
        ("graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "cannot be read as GML"),
        ("graph [" + " a [" * 10_000, "cannot be read as GML"),
        ("*Vertices 3\n1 a\n2 b\n3 a\n*Edges\n1 2\n", "two vertices have one label"),
        ("*Vertices 1000000000000\n1 a\n", "cannot be read as Pajek"),
        ("%%MatrixMarket matrix coordinate pattern general\n9 9 1000000000000\n1 2\n", "its header promises"),
        ("1 2 1 1700000000\n", "not clear which of these 4 columns.*--columns edges=SOURCE,TARGET"),
    ],
)
def test_a_bad_edge_list_is_refused_with_its_cause(walk, text, message):
    with pytest.raises(InputError, match=message):
        walk(text)
