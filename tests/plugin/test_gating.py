"""The gate in a real run."""

import json
import shutil
import signal
import sys
from xml.etree import ElementTree

import pytest

from tests.commands.test_bisect import commit, repository  # noqa: F401
from tests.repository import Repository
from tests.user import ANY_QUALITY, CHECKOUT, QUICK, User, finish, hanging_pids
from w2vbench.store.saved_run import read_run

pytestmark = pytest.mark.slow

GATE = ("--fail-on-regression", "--limit", "time=10000%")


def train(user, *flags, role="costly", mib=50, sleep_s=0):
    return user.run(
        *QUICK, *ANY_QUALITY, *user.actor(role, 0, mib, sleep_s, name="mine"), "-m", "mine", *flags
    )


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    user = User(tmp_path_factory.mktemp("baseline"))
    assert train(user).status == 0
    return user.folder


@pytest.fixture
def maintainer(user, first_run):
    """A user who has saved one run."""
    shutil.copytree(first_run, user.folder, dirs_exist_ok=True)
    return user


def test_a_regression_is_an_ordinary_failure_and_never_the_next_baseline(maintainer):
    outcome = train(maintainer, *GATE, "--junitxml", "junit.xml", mib=80)
    assert outcome.status == 1
    assert "FAILED" in outcome.out
    (failure,) = ElementTree.parse(maintainer.folder / "junit.xml").iter("failure")
    assert failure.text.startswith("memory regressed: +4")
    assert train(maintainer, *GATE, mib=80).status == 1
    assert maintainer.records()["mine"]["baseline"] == "0001_local"
    assert maintainer.call("baseline", "accept").status == 0
    assert train(maintainer, *GATE, mib=80).status == 0


@pytest.mark.parametrize("flag", ["--fail-on-inconclusive", "--w2vbench-fail-on-inconclusive"])
def test_an_inconclusive_run_fails_on_request_and_is_no_baseline(maintainer, flag):
    outcome = train(maintainer, flag, "--limit", "time=10000%", "heldout=0.0001")
    assert (outcome.status, "\nheldout inconclusive: " in outcome.out) == (1, True)
    assert maintainer.call("baseline").out.splitlines()[1].endswith(", inconclusive")


def test_a_resumed_run_keeps_its_gate_from_any_folder(maintainer):
    folder = maintainer.folder
    (folder / "persistent/history").rename(folder / "store")
    mine, stuck = maintainer.actor("costly", 0, 80, 0, name="mine"), folder / "pids"
    trainings = (*mine, *maintainer.actor("hang-once", stuck, "2", name="stuck"), "-m", "mine or stuck")
    theirs = ("--benchmark-storage", "store", "--benchmark-save", "gated", "--benchmark-json", "copy.json")
    checks = ("--benchmark-compare=1", "--benchmark-compare-fail", "min:90000%", "max:1e3")
    process = maintainer.start("run", *QUICK, *ANY_QUALITY, *trainings, *GATE, *theirs, *checks)
    try:
        hanging_pids(stuck)
    finally:
        process.send_signal(signal.SIGINT)
    finish(process)
    (elsewhere := folder / "elsewhere").mkdir()

    outcome = maintainer.call("run", "--resume", "--output-dir", "../persistent", cwd=elsewhere)

    assert (outcome.status, "\nmemory regressed: +4" in outcome.out) == (1, True), outcome.text
    _, saved = sorted(folder.glob("store/*/*.json"))
    assert saved.name.endswith("_gated.json")
    assert saved.read_bytes() == (folder / "copy.json").read_bytes()
    record = next(one for one in read_run(saved).records if one.framework == "mine")
    assert (record.baseline, record.limits) == ("0001_local", {"time": 100})


def edit_saved_runs(user, change):
    for path in user.saved_paths():
        change(saved := json.loads(path.read_text()))
        path.write_text(json.dumps(saved))


def on_another_cpu(saved):
    saved["machine_info"]["cpu_model"] = "Another CPU"


def test_the_first_run_of_all_passes_but_not_one_whose_history_is_damaged(user):
    assert train(user, *GATE).status == 0
    user.saved_paths()[0].write_text("{")
    assert train(user, *GATE).status == pytest.ExitCode.USAGE_ERROR


def test_new_hardware_exits_with_2_and_starts_a_history(maintainer):
    edit_saved_runs(maintainer, on_another_cpu)
    assert [train(maintainer, *GATE).status for _ in "ab"] == [2, 0]
    assert maintainer.records()["mine"]["baseline"] == "0002_local"


def test_an_unproved_slowdown_gets_more_rounds_then_fails_and_is_no_baseline(maintainer):
    sleep_s = 1.5  # so long that noise in the interpreter's start cannot hide the slowdown

    def with_its_time_at_three_quarters(saved):
        (finished,) = saved["benchmarks"][0]["extra_info"]["rounds"]
        finished["wall_s"] = 0.75 * (finished["wall_s"] + sleep_s)

    edit_saved_runs(maintainer, with_its_time_at_three_quarters)
    outcome = train(maintainer, "--fail-on-regression", "--time-budget", "0.1", sleep_s=sleep_s)
    record = maintainer.records()["mine"]
    assert (outcome.status, record["failed_gate"], len(record["rounds"])) == (1, True, 2), outcome.text
    assert read_run(maintainer.saved_paths()[-1]).fit_for_baseline == []


@pytest.mark.heavy
def test_a_doubt_is_settled_by_racing_the_baselines_commit(user, repository):  # noqa: F811
    """On new hardware, where the saved figures say nothing."""

    def gate():
        flags = ("--add-framework", "my repo/mine.toml", "--frameworks", "mine", "--corpus", "planted:10k")
        status = user.run(
            *QUICK, *ANY_QUALITY, *GATE, *flags, "--limit", "memory=30%", "--rounds", "4"
        ).status
        findings = {one["metric"]: one["verdict"] for one in user.records()["mine"]["findings"]}
        edit_saved_runs(user, on_another_cpu)
        return status, findings["memory"]

    assert gate() == (0, "not_comparable")
    commit(repository, mib="40")
    assert gate() == (1, "regressed")
    commit(repository, mib="11")
    assert gate() == (0, "unchanged")


def test_comparing_alone_reports_but_passes(maintainer):
    outcome = train(maintainer, "--benchmark-compare=0001", mib=80)
    assert outcome.status == 0
    assert "against 0001_local" in outcome.out
    assert ["memory", "regressed"] in [line.split()[::5] for line in outcome.out.splitlines()]


def test_a_training_that_now_crashes_has_regressed(maintainer):
    assert train(maintainer, *GATE, role="crash").status == 1
    assert {finding["verdict"] for finding in maintainer.records()["mine"]["findings"]} == {"regressed"}


def test_a_dropped_objective_has_regressed_until_that_is_accepted(maintainer):
    _, file = maintainer.actor("costly", 0, 50, 0, name="mine")
    file.write_text(file.read_text().replace("sg-hs", "sg-ns"))
    flags = (
        *QUICK,
        *ANY_QUALITY,
        "--add-framework",
        file,
        *maintainer.actor("random"),
        "-m",
        "mine or random",
    )

    outcome = maintainer.run(*flags, *GATE)
    assert (outcome.status, "it was measured in 0001_local" in outcome.out) == (1, True), outcome.text
    assert maintainer.call("compare", "1", "2").status != 0
    assert maintainer.call("baseline").out.splitlines()[1].endswith(", regressed")
    assert maintainer.call("baseline", "accept").status == 0
    assert maintainer.run(*flags, *GATE).status == 0


@pytest.mark.parametrize("program", [["-m", "mytrainer"], ["./train.py"]], ids=["module", "script"])
@pytest.mark.heavy
def test_no_gate_races_two_sides_that_both_import_the_new_code(user, monkeypatch, program):
    project = Repository.new(user.folder / "repository")
    for name in "bench", "src":
        (project.folder / name).mkdir()
    monkeypatch.setenv("PYTHONPATH", str(project.folder / "src"))
    command = [sys.executable, *program, "random", "{corpus}", "{output}", "{size}", "{min_count}"]
    actor = (CHECKOUT / "tests/actor.py").read_text()
    project.commit(
        {
            "bench/mine.toml": f'name = "mine"\nobjectives = ["sg-hs"]\ncommand = {json.dumps(command)}',
            "bench/train.py": "import mytrainer",
            "src/mytrainer.py": actor,
        }
    )
    side, work = "repository/bench/mine.toml", (*QUICK, *ANY_QUALITY, "--time-budget", "0.1")
    flags = (*work, "--add-framework", side, "--frameworks", "mine", "--fail-on-regression")
    assert user.run(*flags).status == 0
    project.commit({"src/mytrainer.py": f"import time; time.sleep(0.2)\n{actor}"})
    edit_saved_runs(user, on_another_cpu)  # so that only a race could say anything of time

    gated, paired = user.run(*flags), user.call("ab", f"{side}@HEAD~", side, *work)

    assert (gated.status, paired.status) == (2, 2), gated.text
    assert "run the same code" in " ".join(gated.out.split())
    assert "run the same code" in paired.err


def test_pytest_benchmarks_own_check_fails_the_test(maintainer):
    outcome = train(maintainer, "--benchmark-compare", "--benchmark-compare-fail", "min:1", sleep_s=2.5)
    assert outcome.status == 1
    assert "time regressed: --benchmark-compare-fail: Field 'min' has failed" in outcome.out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--window", "3"], "nothing to compare with (window 5 → 3)"),
        (["--benchmark-compare=0009"], "0009 is neither a file nor a run saved in"),
        (["--limit", "speed=5%"], "unknown metric in --limit 'speed'"),
    ],
)
def test_a_gate_that_could_not_compare_stops_before_training(maintainer, flags, message):
    outcome = train(maintainer, *GATE, *flags)
    assert outcome.status == pytest.ExitCode.USAGE_ERROR
    assert message in outcome.err
    assert len(list(maintainer.folder.glob("*/runs/*/*.log"))) == 1


@pytest.mark.heavy
def test_xdist_gathers_one_run_whose_times_are_not_judged(maintainer):
    others = (*maintainer.actor("random"), *maintainer.actor("crash"), "-m", "mine or random or crash")
    outcome = train(maintainer, *others, *GATE, "-n", "2", "--rounds", "2", mib=80)
    assert (outcome.status, len(maintainer.saved_paths())) == (1, 2)
    records = maintainer.records()
    assert {name: len(record["rounds"]) for name, record in records.items()} == {
        "mine": 2,
        "random": 2,
        "crash": 0,
    }
    assert all(record["contended"] for record in records.values())
    verdicts = {finding["metric"]: finding["verdict"] for finding in records["mine"]["findings"]}
    assert (verdicts["time"], verdicts["memory"]) == ("not_comparable", "regressed")
    assert "their times are not ranked" in outcome.out
    assert "1.00×" not in outcome.out
