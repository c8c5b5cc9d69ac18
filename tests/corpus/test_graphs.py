from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tests.made_up_logs import communities
from w2vbench.corpus.sources import users_graph
from w2vbench.messages import InputError, silent

EDGES = communities()


@pytest.fixture
def walk(tmp_path):
    def files_of(text, columns=(), walks=3):
        (path := tmp_path / "edges.txt").write_text(text)
        return users_graph(path, walks, 10, None, columns).fetch(silent)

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
        (listed("{a} {b}", "%%MatrixMarket matrix coordinate pattern symmetric\n400 400 2000\n"), ()),
        (listed("7,{b},Undirected,{a},2.5", ",Source,Type,Target,Weight\n"), ()),
        (listed("x {a} {b} -1"), ("2", "3")),
    ],
    ids=lambda value: "",
)
def test_an_edge_list_as_published_equals_its_clean_twin(walk, text, columns):
    clean, other = walk(listed("{a} {b}")), walk(text, columns)
    assert other.text.read_text() == clean.text.read_text()
    assert other.links.test == clean.links.test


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


@pytest.mark.parametrize(("header", "mark"), [("source,target\n", "#"), ("", "node"), ("", "n")])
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
        ("1 2\n3\n4 5\n", "line 2: expected two nodes"),
        ("1 2 1\n2 3 -1\n", "line 2: the weight '-1' is not a number above zero.*--columns edges=1,2"),
        ("1 2 1700000000\n", "not clear which of these 3 columns"),
        ("1 2 1 1700000000\n", "not clear which of these 4 columns.*--columns edges=SOURCE,TARGET"),
    ],
)
def test_a_bad_edge_list_is_refused_with_its_cause(walk, text, message):
    with pytest.raises(InputError, match=message):
        walk(text)
