"""Each refusal that names a flag: the first flag that it names must give the right value."""

import io
import re
import shlex
import tarfile

import pytest

import w2vbench
from w2vbench.cli import main
from w2vbench.messages import InputError

SESSIONS = [[str(100 + (7 * visit + step * step) % 23) for step in range(5)] for visit in range(40)]
CLEAN = "".join(" ".join(session) + "\n" for session in SESSIONS)
EVENTS = [
    (visit, item, 1_700_000_000 + 60 * visit + step)
    for visit, session in enumerate(SESSIONS)
    for step, item in enumerate(session)
]
RING = [(node, (node + step) % 30) for node in range(30) for step in (1, 2)]


def events(form, header=""):
    return header + "".join(form.format(*event) + "\n" for event in reversed(EVENTS))


def sessions(form, between=" "):
    return "".join(form.format(at, between.join(one)) + "\n" for at, one in enumerate(SESSIONS, 90))


def first_flag(message):
    return shlex.split(re.search(r"""--[a-z-]+( ("[^"]*"|'[^']*'|(?!to |if |or )[^\s;]+))?""", message)[0])


@pytest.fixture
def prepare(tmp_path, capsys):
    def text_or_refusal(content, *flags, name="data"):
        (path := tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        failed = main(["corpus", "prepare", str(path), "--output", str(out := tmp_path / "out"), *flags])
        return capsys.readouterr().err if failed else out.read_text()

    return text_or_refusal


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (
            events("{0}\t{1}\t5\t{2}", "u:token\ti:token\tr:float\tt:float\n"),
            "--text-column i:token --group-by u:token",
        ),
        (events("{0}::{1}::5::{2}"), "--text-column 2 --group-by 1"),
        (events("{2},{0},{1}", "when,visit,item\n"), "--text-column 3 --group-by 2"),
        (sessions("{0}\t{1}"), ""),
        (sessions("{0},{1}", ","), "--separator ,"),
        (sessions("['{1}']", "', '"), ""),
        (sessions("({1})", ", "), ""),
        (sessions("[{1}]"), ""),
        (sessions("{1}", ", "), ""),
        (sessions('"{1}"', '","'), "--separator ,"),
        (sessions("{0},\"['{1}']\"", "', '"), "--text-column 2"),
    ],
    ids=lambda value: "",
)
def test_the_advice_for_a_corpus_gives_its_sessions(prepare, content, flags):
    refusal = prepare(content, *flags.split())
    assert prepare(content, *flags.split(), *first_flag(refusal)) == CLEAN


@pytest.mark.parametrize(
    ("form", "flags", "order"),
    [
        ("{0}\t{1}\t{2}", [], "--order-by=3"),
        ("{0}\t{1}\t{2}", ["--next-item"], "--order-by=3"),
        ("{0}::{1}::{2}", ["--next-item", "--separator", ":"], "--order-by=3"),
        ("{0},{1},{2}", ["--next-item"], "--order-by=3"),
        ("{0} {1}", ["--next-item"], "--keep-order"),
        ("{0},{1} x,{2}", ["--next-item", "--text-column", "2"], "--order-by=3"),
    ],
)
def test_one_event_a_row_is_refused_until_it_is_grouped(prepare, form, flags, order):
    content = events(form)
    assert "--group-by" in prepare(content, *flags)
    text = prepare(content, "--text-column=2", "--group-by=1", order)
    assert sorted(map(sorted, map(str.split, text.replace("_x", "").splitlines()))) == sorted(
        map(sorted, SESSIONS)
    )


def test_a_name_before_each_session_is_no_item(prepare):
    content = sessions("user{0} {1}")
    advised = first_flag(prepare(content, "--next-item"))
    assert prepare(content, "--next-item", *advised) == prepare(CLEAN, "--next-item")


def test_the_advice_for_a_list_of_objects_names_its_fields(prepare):
    content = sessions('{{"events": [{{"aid": {1}}}]}}', '}, {"aid": ')
    field = re.search("one of '(.*?)'", prepare(content, "--text-column", "events"))[1]
    assert prepare(content, "--text-column", field) == CLEAN


@pytest.mark.parametrize(
    ("content", "flags"),
    [(sessions("{0} {1}"), ["--plain-text"]), (sessions("{1}", ", "), ["--separator", " "])],
    ids=["numbers", "commas"],
)
def test_tokens_that_only_look_misread_can_be_kept(prepare, content, flags):
    assert shlex.join(flags) in prepare(content)
    assert prepare(content, *flags) == content


def test_an_archive_of_text_and_tables_is_refused(prepare):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, text in {"news": "some words\nand more\n", "counts": "1\tword\t20\n" * 9}.items():
            (member := tarfile.TarInfo(name)).size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    assert re.search(
        "not all text: .*counts is a table of numbers, and .*news is not", prepare(packed.getvalue())
    )


@pytest.mark.parametrize(
    ("form", "header", "expected"),
    [
        ("p{0} p{1} 7{0}", "protein1 protein2 combined_score\n", "30 nodes and 60 edges, .* of weight 70"),
        ("u{0},u{1}", "follower,followee\n", "30 nodes and 60 edges"),
        ("{0} {1} 88000000{0}", "", "30 nodes and 60 edges, .* of weight 1;"),
        ("{0},{1}", "user_id,item_id\n", "60 nodes on two sides and 60 edges"),
        ('{0},{1},"1,200"', "source,target,weight\n", "30 nodes and 60 edges, .* of weight 1;"),
        ("{0} {1} -1", "", "30 nodes and 60 edges"),
        ("{0} {1} {{'weight': -1}}", "", "30 nodes and 60 edges"),
    ],
)
def test_the_advice_for_a_graph_gives_its_edges(tmp_path, form, header, expected):
    (path := tmp_path / "my graph.txt").write_text(
        header + "".join(form.format(*edge) + "\n" for edge in RING)
    )

    def summary(**flags):
        bench = w2vbench.Bench(edges=path, walks=1, output_dir=tmp_path / "out", progress=False, **flags)
        return bench.plan.data.evaluation.summaries[0]

    with pytest.raises(InputError) as refusal:
        summary()
    flag, *value = first_flag(str(refusal.value).replace("--bipartite,", "--bipartite"))
    assert re.search(expected, summary(**{flag.removeprefix("--"): value or True}))
