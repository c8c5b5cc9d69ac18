"""Each kind of command that we print, under awkward flags: it plans the same data and settings, or it is refused."""

import html
import re
import shlex
import subprocess
from argparse import ArgumentParser
from contextlib import chdir

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import w2vbench
from tests.made_up import record, run
from tests.made_up_logs import sessions
from tests.report.helpers import overview
from w2vbench.cli import main
from w2vbench.cli.parser import make_parser
from w2vbench.flags import LEFT_OUT, add_flags, as_command, flags_under
from w2vbench.messages import InputError
from w2vbench.options import KEYWORDS, SUITE_TOPICS
from w2vbench.options import given as given_keywords
from w2vbench.report.console import as_text, say
from w2vbench.report.page import as_html
from w2vbench.report.reproducing import Reproduction, work_flags
from w2vbench.run.training import blank_record

# Each of these is some rows' `ref`, so a filter that loses a character keeps other rows.
REFS = [
    "https://shop.example/?src=crawler",
    "token=abc",
    "/a/b/c",
    "two  spaces",
    "***",
    "$HOME `id` \\",
    "a\tb",
    "é",
]
FILTERS = [*(f"ref != '{ref}'" for ref in REFS), "store_key=1", "-store_key < 0", "store_key = 1\n  AND true"]
FLAGS = st.fixed_dictionaries(
    {
        "fname": st.sampled_from(["log.csv", "-log.csv", "@my log.csv", "other/log.csv"]),
        "where": st.sampled_from(FILTERS),
        "order_by": st.sampled_from([["time"], ["time", "store_key"]]),
    },
    optional={
        "missing": st.sampled_from(["-,i7", "", "@i7,i8"]),
        "baskets": st.just(True),
        "split_time": st.just("5"),
        "sample": st.sampled_from([1e-4, 0.01]),  # the first is also the named setting's
        "window": st.sampled_from([5, 2]),
        "ns_exponent": st.just(-1e-5),
        "seed": st.just(7),
        "top_k": st.just(3),
        "holdout": st.just(0.1),
        "word_pairs": st.just(["-pairs.txt"]),
        "spark_conf": st.just(["spark.password=hunter2"]),
    },
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    (folder / "other").mkdir()
    for name, count in {"log.csv": 150, "-log.csv": 150, "@my log.csv": 150, "other/log.csv": 120}.items():
        rows = (
            f'{at},{item},{time},{int(at % 5 > 0)},"{REFS[at % len(REFS)]}"\n'
            for at, session in enumerate(sessions(count, items=20))
            for time, item in enumerate(session)
        )
        (folder / name).write_text("session,item,time,store_key,ref\n" + "".join(rows), "utf-8")
    (folder / "-pairs.txt").write_text("".join(f"i{n} i{n + 1} {n}\n" for n in range(10)))
    return folder


def work_of(task):
    planned = blank_record("", task)
    return planned.corpus.sha256, planned.settings, planned.scoring


def as_typed(command):
    """Return the words that a real shell makes of what a terminal shows."""
    shown = as_text(lambda console: say(console, f"run: {command}")).removeprefix("run: w2vbench ")
    return subprocess.check_output(["sh", "-c", f"printf '%s\\0' {shown}"], text=True).split("\0")[:-1]


def planned_by(words):
    if words[0] == "run":
        add_flags(
            flags_under(*SUITE_TOPICS), (parser := ArgumentParser(fromfile_prefix_chars="@")).add_argument
        )
        flags = parser.parse_args(words[1:])
    else:
        flags = make_parser().parse_args(words)
    plan = w2vbench.Bench(progress=False, **given_keywords(vars(flags), KEYWORDS["Bench"])).plan
    (task,) = plan.tasks(plan.frameworks[:1])
    return task


@settings(max_examples=8)
@given(FLAGS)
@example({"fname": "log.csv", "where": FILTERS[0], "order_by": ["time"], "sample": 1e-4})
@example({"fname": "log.csv", "where": "store_key=1", "order_by": ["store_key", "time"], "seed": 7})
@example({"fname": "other/log.csv", "where": "true", "order_by": ["time"]})
def test_a_printed_command_is_exact_or_is_refused(folder, flags):
    with chdir(folder):
        bench = w2vbench.Bench(
            text_column="item", group_by="session", next_item=True, progress=False, **flags
        )
        task = bench.task("gensim", "sg-ns")
        (saved,) = run(blank_record("", task)).records
        commands = [
            task.export_command,
            as_command(["profile", "gensim", *task.flags_for("profile")]),
            as_command(["bisect", "a", "b", "--side", "gensim@.", *task.flags_for("bisect")]),
            as_command(["bisect", "a", "b", "--side", "gensim@.", *task.flags_for("bisect")], is_public=True),
            as_command(["ab", "gensim@1", "gensim@2", *work_flags(saved)]),
            Reproduction(saved, "").rerun_command,
        ]
        exact = []
        for command in commands:
            assert "hunter2" not in command
            if LEFT_OUT in command:
                assert main(as_typed(command)) == 2
            elif flags["fname"].startswith("other/") and "--corpus-sha256" in command:
                with pytest.raises(InputError, match="gives another text"):
                    work_of(planned_by(as_typed(command)))
            else:
                exact.append(again := planned_by(as_typed(command)))
                assert work_of(again) == work_of(task), command
        if "spark_conf" not in flags and flags["where"].isprintable():  # nothing else is a reason to refuse
            assert [one.first_seed for one in exact[:3]] == [task.first_seed] * 3


def test_a_page_keeps_the_spaces_of_a_command():
    one = record()
    one.corpus = one.corpus.model_copy(update={"reading": ["--where=ref != 'two  spaces'"]})
    page = as_html(overview(run(one)))
    (command,) = re.findall("<code>(w2vbench run .*?)</code>", page)
    assert one.corpus.reading[0] in shlex.split(html.unescape(command))
    assert re.search(r"code \{[^}]*white-space: pre-wrap", page)
