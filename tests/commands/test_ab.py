"""`w2vbench ab`, with real children."""

import json
import signal
import sys

import psutil
import pytest

import w2vbench
from tests.user import ANY_QUALITY, CHECKOUT, all_gone, finish, hanging_pids, wait_until
from w2vbench.store.journal import Journal

pytestmark = pytest.mark.slow

SMALL = ("--corpus", "planted:20k", "--settings", "sg-hs", "--size", "8")
ANY_TIME = ("--limit", "time=10000%")


def side(user, name, cpu_s=0.05, mib=50, sleep_s=0):
    return user.actor("costly", cpu_s, mib, sleep_s, name=name)[1]


def ab(user, *words):
    outcome = user.call("ab", *words, *SMALL, *ANY_QUALITY, "--json")
    return outcome, {finding["metric"]: finding for finding in json.loads(outcome.out)}


def test_like_sides_share_their_seeds_and_pass(user):
    outcome, findings = ab(user, *[side(user, "old")] * 2, *ANY_TIME, "--seed", "7")
    assert (outcome.status, {finding["verdict"] for finding in findings.values()}) == (0, {"unchanged"})
    assert "pairs, in turns of 50 ms" in outcome.err
    base, head = journalled(user)
    assert [one.seed for one in base.rounds][:4] == [one.seed for one in head.rounds][:4] == [7, 8, 9, 10]


def test_more_memory_fails_and_is_written_up(user):
    outcome, findings = ab(
        user, side(user, "old"), side(user, "new", mib=80).rename(user.folder / "*new*.toml"), *ANY_TIME
    )
    assert (outcome.status, findings["memory"]["verdict"]) == (1, "regressed")
    assert 0.3 < findings["memory"]["low"] <= findings["memory"]["change"] <= findings["memory"]["high"] < 0.6
    markdown = (user.folder / "persistent/ab.md").read_text()
    assert f"| memory | {findings['memory']['change']:+.1%} |" in markdown
    assert f"(regressed: memory {findings['memory']['change']:+.1%})" in markdown.splitlines()[0]
    assert "the largest changes that pass: time 10000%, memory 5%, score 0.03" in markdown
    assert r"\*new\*.toml" in markdown
    assert "This was run as:\n\n    w2vbench ab " in markdown


def test_each_checkout_runs_its_own_module_when_its_file_names_its_folder(user):
    words = ["random", "{corpus}", "{output}", "{size}", "{min_count}"]
    command = ["env", "PYTHONPATH={folder}", sys.executable, "-m", "mine", *words]
    for name, mib in ("base", 1), ("head", 50):
        (checkout := user.folder / name).mkdir()
        (checkout / "mine.py").write_text(
            f"held = b'x' * ({mib} << 20)\n{(CHECKOUT / 'tests/actor.py').read_text()}"
        )
        (checkout / "mine.toml").write_text(
            f'name = "mine"\nobjectives = ["sg-hs"]\ncommand = {json.dumps(command)}'
        )
    outcome, findings = ab(user, "base/mine.toml", "head/mine.toml", *ANY_TIME)
    assert (outcome.status, findings["memory"]["verdict"]) == (1, "regressed")


def journalled(user):
    (folder,) = user.folder.glob("persistent/runs/ab-*")
    return Journal(folder).read()


@pytest.mark.heavy
def test_a_side_that_mostly_waits_gets_whole_runs_and_a_spent_budget_ends_it(user):
    sleeper = side(user, "new", cpu_s=0, mib=1, sleep_s=0.6)
    ab(user, side(user, "old", cpu_s=0), sleeper, "--time-budget", "0.1")
    assert [(one.timing, len(one.rounds)) for one in journalled(user)] == [("whole_runs", 4)] * 2


@pytest.mark.heavy
def test_a_kill_loses_no_finished_pair_and_only_resume_takes_them_up(user):
    """The head hangs in its second round, after the base has finished that round."""
    pids = user.folder / "pids"
    words = ("ab", user.actor("random")[1], user.actor("hang-once", pids, "{seed}")[1], *SMALL, *ANY_QUALITY)
    killed = user.start(*words)
    try:
        hanging_pids(pids)
        wait_until(lambda: sorted(len(one.rounds) for one in journalled(user)) == [1, 2])
    finally:
        killed.send_signal(signal.SIGKILL)
    finish(killed)
    first_pair = [one.rounds[0] for one in journalled(user)]

    user.call(*words, "--resume", "--time-budget", "0.1")
    base, head = journalled(user)
    assert [base.rounds[0], head.rounds[0]] == first_pair
    assert [(one.seed, one.heat) for one in base.rounds] == [(one.seed, one.heat) for one in head.rounds]
    assert (user.folder / "seeds").read_text().split() == ["1", "2", "2", "3", "4"]

    for verdicts in user.folder.glob("persistent/runs/*/verdicts.txt"):
        verdicts.unlink()  # as if it had been cut off again
    user.call(*words, "--time-budget", "0.1", "--rounds", "2")
    assert (user.folder / "seeds").read_text().split()[5:] == ["1", "2"]


@pytest.mark.parametrize(
    ("flags", "status"), [(["--allow-inconclusive"], 0), (["--fail-on-inconclusive"], 1)]
)
def test_a_budget_that_ends_before_a_verdict_is_named(user, flags, status):
    outcome, _ = ab(user, *[side(user, "old")] * 2, "--time-budget", "0.1", "--rounds", "2", *flags)
    assert outcome.status == status
    assert "ended before every verdict was clear; raise --time-budget" in outcome.err


@pytest.mark.parametrize(("order", "status", "verdict"), [(1, 1, "regressed"), (-1, 2, "not_comparable")])
def test_a_side_that_fails(user, order, status, verdict):
    outcome, findings = ab(user, *[side(user, "old"), user.actor("crash")[1]][::order])
    assert (outcome.status, findings["time"]["verdict"]) == (status, verdict)
    assert "out of [bold]cheese" in outcome.err


def test_an_objective_that_the_head_has_dropped_has_regressed(user):
    old, new = side(user, "old"), side(user, "new", mib=1)
    old.write_text(old.read_text().replace('["sg-hs"]', '["sg-hs", "cbow-hs"]'))
    outcome = user.call(
        "ab",
        old,
        new,
        *SMALL,
        *ANY_QUALITY,
        *ANY_TIME,
        "--settings",
        "cbow-hs",
        "--time-budget",
        "0.1",
        "--json",
    )
    regressed = {one["benchmark"] for one in json.loads(outcome.out) if one["verdict"] == "regressed"}
    assert (outcome.status, regressed) == (1, {"new-cbow-hs+size8-planted:20k"})


@pytest.mark.heavy
def test_sigkill_leaves_no_stopped_process(user):
    pids = [user.folder / name for name in ("base-pids", "head-pids")]
    process = user.start("ab", *(user.actor("hang", path, name=path.name)[1] for path in pids), *SMALL)
    try:
        sides = [list(map(psutil.Process, hanging_pids(path))) for path in pids]
        for descendants in sides:  # those that left the process group take turns too
            wait_until(lambda them=descendants: {one.status() for one in them} == {psutil.STATUS_STOPPED})
    finally:
        process.send_signal(signal.SIGKILL)
    finish(process)
    wait_until(lambda: all_gone(one.pid for descendants in sides for one in descendants), timeout_s=20)


def test_sides_that_are_named_differently_but_run_the_same_code_are_refused(user, require):
    version = require("gensim").version()
    for sides in ("gensim", f"gensim@{sys.prefix}"), (side(user, "old"), side(user, "new")):
        outcome = user.call("ab", *sides, *SMALL)
        assert (outcome.status, "run the same code" in outcome.err) == (2, True), outcome.text
    assert f"version {version}" in user.call("ab", "gensim", f"gensim@{sys.executable}", *SMALL).err


def test_a_slowdown_that_is_measured_but_not_proved_fails(user):
    """Two pairs prove nothing, whatever they show."""
    sides = side(user, "old", cpu_s=0), user.actor("uneven", "{seed}")[1]
    outcome, findings = ab(user, *sides, "--time-budget", "0.1", "--rounds", "2", "--limit", "memory=1000%")
    assert (outcome.status, findings["time"]["verdict"]) == (1, "inconclusive")


@pytest.mark.heavy
def test_a_side_that_learns_nothing_with_one_seed_or_loses_a_score_fails(user, require):
    require("originalc")
    bench = w2vbench.Bench("planted:100k", size=8, epochs=2, output_dir=user.folder / "out", progress=False)
    good = bench.train("originalc", "sg-hs", rounds=1).vectors
    base = user.actor("copy", good, "never", name="base")[1]
    keywords = {"time_budget": 0.1, "limit": {"time": "10000%", "memory": "1000%", "score": 0.9}}
    assert bench.ab(base, base, "sg-hs", **keywords).ok
    assert not bench.ab(base, user.actor("copy", good, "{seed}")[1], "sg-hs", **keywords).ok

    findings = bench.ab(base, user.actor("ones")[1], "sg-hs", time_budget=0.1, min_quality="heldout=0")
    assert {one.metric: one.verdict for one in findings}["planted_similarity"] == "regressed"


@pytest.mark.parametrize(
    ("head", "message"),
    [
        ("gensin", "did you mean gensim?"),
        ("gensim@./absent", "./absent does not exist"),
        ("dl4j@1.0", "dl4j takes no @SPEC"),
        ("absent.toml", "absent.toml does not exist"),
    ],
)
def test_an_unusable_side_is_refused(user, head, message):
    outcome = user.call("ab", "gensim", head, *SMALL)
    assert outcome.status == 2
    assert message in outcome.err


@pytest.mark.parametrize("tokens", [5_000, 40_000])
def test_random_vectors_pass_no_gate_on_a_corpus_that_is_too_small(user, require, tokens):
    """On 40,000 tokens a few word pairs apply, but too few to show that anything was learned."""
    require("gensim")
    words = w2vbench.Bench(progress=False).task("gensim", "sg-ns").corpus.path.read_text("utf-8").split()
    (user.folder / "small.txt").write_text(" ".join(words[:tokens]), "utf-8")
    random, flags = user.actor("random")[1], ("--fname", "small.txt", "--settings", "sg-hs", "--size", "4")
    loose = ("--rounds", "2", "--time-budget", "0.1", "--limit", "time=10000%", "memory=1000%")
    outcomes = [
        user.call("ab", random, random, *flags, *loose),
        user.call(
            "run", "--add-framework", random, "-m", "random", *flags, "--rounds", "1", "--fail-on-regression"
        ),
    ]
    for outcome in outcomes:
        assert (bool(outcome.status), "about 100,000 tokens" in outcome.text) == (True, True), outcome.text
