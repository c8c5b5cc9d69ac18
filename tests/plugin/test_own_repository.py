"""`w2vbench.testing` in somebody else's repository, beside their own benchmarks and flags."""

import json
import re
import shutil
from xml.etree import ElementTree

import pytest

from tests.user import User
from w2vbench.store.saved_run import read_run

CONFTEST = """
pytest_plugins = ["w2vbench.testing"]
def pytest_addoption(parser): [parser.addoption(flag) for flag in ("--seed", "--size", "--fname", "--limit")]
"""
BENCH = """
import pytest, w2vbench

@pytest.fixture(scope="session")
def bench():
    return w2vbench.Bench("planted:4k", size=8, rounds=1, min_quality="heldout=0")
"""
# Its clock moves by --size, so that no test waits for a real one.
ORDINARY = """
import pytest
now = [0]

@pytest.mark.benchmark(timer=lambda: now[0])
def test_ordinary(benchmark, pytestconfig):
    benchmark.extra_info["seed"] = pytestconfig.option.seed
    benchmark.pedantic(lambda: now.insert(0, now[0] + float(pytestconfig.option.size or 1)), rounds=2)
"""
TRAINING = """
def test_mine(train, bench, benchmark):
    benchmark.extra_info.update(ticket="AB-1", device="laptop", odd=float("nan"))
    mine, other = train("mine.toml", "sg-hs"), bench.train("random.toml", "sg-hs")
    assert mine.peak_mib > other.peak_mib
"""
GATE = ("--benchmark-compare", "--benchmark-compare-fail", "min:2")


def run(user, *flags, mib=50, sleep_s=0):
    user.actor("costly", 0, mib, sleep_s, name="mine")
    return user.call("--junitxml", "junit.xml", *flags, module="pytest")


def failures(user):
    cases = ElementTree.parse(user.folder / "junit.xml").iter("testcase")
    return {case.get("name"): failure.text for case in cases for failure in case.iter("failure")}


def set_up(user, tests):
    (user.folder / "conftest.py").write_text(CONFTEST)
    (user.folder / "test_it.py").write_text(BENCH + tests)
    user.actor("random")
    return user


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    user = set_up(User(tmp_path_factory.mktemp("theirs")), ORDINARY + TRAINING)
    outcome = run(user, "--seed", "9", "--benchmark-autosave", "--benchmark-json", "copy.json")
    assert outcome.status == 0, outcome.text
    return user, outcome


@pytest.fixture
def maintainer(user, first_run):
    shutil.copytree(first_run[0].folder, user.folder, dirs_exist_ok=True)
    return user


def test_both_tests_are_in_every_saved_file_with_their_own_keys(first_run):
    user, _ = first_run
    (theirs,), (ours,) = user.folder.glob(".benchmarks/*/0001_*.json"), user.saved_paths()
    for path in (theirs, ours, user.folder / "copy.json"):
        saved = {one["name"]: one for one in json.loads(path.read_text())["benchmarks"]}
        assert (set(saved), saved["test_ordinary"]["extra_info"]) == (
            {"test_ordinary", "test_mine"},
            {"seed": "9"},
        )
        info = saved["test_mine"]["extra_info"]
        assert [info[key] for key in ("ticket", "user_device", "device", "odd")] == [
            "AB-1",
            "laptop",
            "cpu",
            None,
        ]
        assert saved["test_mine"]["stats"]["median"] == info["rounds"][0]["wall_s"]
        assert read_run(path).model_dump()["records"] == read_run(ours).model_dump()["records"] != []


def test_their_table_stands_beside_our_leaderboard(first_run):
    _, outcome = first_run
    starts = [line.split()[0] for line in outcome.out.splitlines() if line.strip()]
    assert {"mine", "test_ordinary", "test_mine"} <= set(starts)
    assert "warning" not in outcome.err.lower()


@pytest.mark.slow
@pytest.mark.heavy
def test_a_slower_training_fails_its_own_test_and_never_becomes_the_baseline(maintainer):
    outcome = run(maintainer, *GATE, "--benchmark-autosave", sleep_s=3)
    assert (outcome.status, list(failures(maintainer))) == (1, ["test_mine"])
    assert failures(maintainer)["test_mine"].startswith(
        "time regressed: --benchmark-compare-fail: Field 'min'"
    )
    assert run(maintainer, *GATE, "--benchmark-save", "again").status == 0
    assert maintainer.records()["mine"]["baseline"].startswith("0001_")


def test_a_slower_ordinary_benchmark_fails_their_own_check(maintainer):
    process = maintainer.start(*GATE, "--size", "4", "--junitxml", "junit.xml", module="pytest")
    _, err = process.communicate()
    assert (process.returncode, failures(maintainer)) == (1, {})
    assert "test_ordinary (0001_unversi) - Field 'min' has failed" in err


@pytest.mark.slow
def test_without_their_storage_the_baseline_is_in_the_output_folder(maintainer):
    shutil.rmtree(maintainer.folder / ".benchmarks")
    flags = (
        "--w2vbench-fail-on-regression",
        "--w2vbench-limit",
        "time=10000%",
        "--limit",
        "theirs",
        "-n",
        "2",
    )
    assert run(maintainer, *flags, mib=80).status == 1
    assert failures(maintainer)["test_mine"].startswith("memory regressed: +")
    record = maintainer.records()["mine"]
    assert (record["baseline"], record["contended"], record["ticket"]) == ("0001_local", True, "AB-1")


@pytest.mark.slow
def test_an_inconclusive_training_fails_on_request(maintainer):
    limits = ("--w2vbench-limit", "time=10000%", "memory=0.01%")
    assert run(maintainer, "--w2vbench-fail-on-inconclusive", *limits).status == 1
    assert re.search("memory inconclusive(, and over its limit)?: ", failures(maintainer)["test_mine"])


def test_a_gate_that_compared_nothing_does_not_pass(maintainer):
    outcome = run(
        set_up(maintainer, TRAINING.replace("test_mine", "test_renamed")), "--w2vbench-fail-on-regression"
    )
    assert outcome.status == pytest.ExitCode.USAGE_ERROR
    assert "nothing to compare with" in outcome.out


@pytest.mark.slow
def test_a_first_training_may_join_benchmarks_that_have_a_baseline(user):
    assert run(set_up(user, ORDINARY), "--benchmark-autosave").status == 0
    assert not (user.folder / "persistent").exists()
    outcome = run(set_up(user, ORDINARY + TRAINING), *GATE)
    assert outcome.status == 0, outcome.text
    assert "warning: nothing to compare with" in outcome.out


def test_each_way_to_fail_reads_well_and_is_saved_unranked(user):
    tests = """
def test_crash(train): train("crash.toml", "sg-hs")
def test_crash_and_assert(train): assert train("crash.toml", "sg-hs", size=4).scores["heldout"] > 0.5
def test_own_limit(train): assert train("mine.toml", "sg-hs").peak_mib < 5
def test_own_bug(train): train("random.toml", "sg-hs").scores["absent"]
def test_bad_input(train): train("mine.toml", "sg-hs", epochs=0)
def test_twice(train): [train("random.toml", "sg-hs") for _ in "ab"]
"""
    user.actor("crash")
    outcome = run(set_up(user, tests), "--benchmark-json", "copy.json")
    failed = failures(user)
    assert (outcome.status, len(failed)) == (1, 6)
    for name in ("test_crash", "test_crash_and_assert"):
        assert failed[name].startswith("crashed: crash exited with status 1\nIts log")
    assert "= <mine sg-hs+size8 on planted:4k: " in failed["test_own_limit"]
    assert failed["test_bad_input"] == "--epochs should be greater than or equal to 1, but is 0"
    assert "can call `train` once; use `bench.train` for others" in failed["test_twice"]
    assert "below_threshold): mine failed its test: assert " in outcome.out
    for path in (*user.saved_paths(), user.folder / "copy.json"):
        assert {
            record.name.removeprefix("test_it.py::"): record.status for record in read_run(path).records
        } == {
            "test_crash": "crashed",
            "test_crash_and_assert": "crashed",
            "test_own_limit": "below_threshold",
            "test_own_bug": "below_threshold",
            "test_twice": "below_threshold",
        }


@pytest.mark.slow
def test_each_test_has_its_own_baseline_and_its_own_row(user):
    """They share a name, a framework's name and a setting."""

    def add_test(file, mib):
        (user.folder / file).mkdir(exist_ok=True)
        User(user.folder / file).actor("costly", 0, mib, 0, name="mine")
        (user.folder / f"test_{file}.py").write_text(
            f"{BENCH}def test_it(train): train('{file}/mine.toml', 'sg-hs')"
        )

    set_up(user, "")
    add_test("a", 20), add_test("b", 200)
    assert "\nmine in test_a.py::test_it " in run(user, "--benchmark-save", "v1").out
    add_test("a", 100), add_test("c", 300)
    gate = ("--benchmark-compare=*v1", "--w2vbench-fail-on-regression", "--w2vbench-limit", "time=10000%")
    assert run(user, *gate).status == 1
    records = read_run(user.saved_paths()[-1]).records
    verdicts = {
        one.name[:6]: finding.verdict
        for one in records
        for finding in one.findings
        if finding.metric == "memory"
    }
    assert (verdicts.pop("test_a"), verdicts.pop("test_c")) == ("regressed", "not_comparable")
    assert verdicts.pop("test_b") in ("unchanged", "inconclusive")


@pytest.mark.slow
def test_a_second_bench_has_its_own_saved_run_and_may_be_new(maintainer):
    other = BENCH.replace("rounds=1", "rounds=1, platform='other', output_dir='second'")
    (maintainer.folder / "test_second.py").write_text(
        f"{other}def test_it(train): train('random.toml', 'sg-hs')"
    )
    outcome = run(maintainer, "--w2vbench-fail-on-regression", "--w2vbench-limit", "time=10000%")
    assert outcome.status == 0, outcome.text
    assert [path.name for path in maintainer.folder.glob("second/history/*/*")] == ["0001_other.json"]


def test_a_test_module_may_load_it_and_keep_what_json_cannot_race(user):
    test = "def test_it(train, benchmark): benchmark.extra_info['grid'] = {(1, 2): 3}; train('mine.toml', 'sg-hs')"
    (user.folder / "test_it.py").write_text(f"pytest_plugins = ['w2vbench.testing']{BENCH}{test}")
    assert (run(user).status, user.records()["mine"]["status"]) == (0, "ok")


def test_it_is_idle_where_pytest_benchmark_is_turned_off(user):
    assert run(set_up(user, "def test_plain(): assert 1"), "-p", "no:benchmark").status == 0
