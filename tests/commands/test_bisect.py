"""Real repositories and real children. The regression is in memory, which a busy machine leaves alone."""

import json
import os
import shlex
import signal
import sys
from functools import partial

import pytest

import w2vbench
from tests.repository import Repository
from tests.user import CHECKOUT, all_gone, finish, hanging_pids, wait_until
from w2vbench.store.journal import Journal

pytestmark = pytest.mark.slow

SMALL = ("--corpus", "planted:10k", "--settings", "sg-hs", "--size", "4", "--limit", "time=10000%")
TRAINER = (
    "held = b'x' * (int(open(__file__ + '.mib').read()) << 20)\n"
    + (CHECKOUT / "tests/actor.py").read_text()
    + "\ntime.sleep(0.03)"
)


def description(*words):
    command = [sys.executable, "-S", "./built.py", *(words or ["random"])]
    command[4:4] = ["{corpus}", "{output}", "{size}", "{min_count}"]
    build = "test ! -e broken && cp train.py built.py && cp mib built.py.mib"
    return f'name = "mine"\nobjectives = ["sg-hs"]\nbuild = "{build}"\ncommand = {json.dumps(command)}'


@pytest.fixture
def repository(user):
    made = Repository.new(user.folder / "my repo")
    made.commit({"mine.toml": description(), "train.py": TRAINER, "mib": "10", ".gitignore": "built*"})
    made.git("tag", "good")
    return made


def commit(repository, **files):
    repository.commit(files or {f"note{len(list(repository.folder.iterdir()))}": ""})
    return repository.git("rev-parse", "HEAD")


def words(bad="main"):
    return "bisect", "good", bad, "--side", "my repo/mine.toml", *SMALL, "--json"


def bisect(user, *more):
    outcome = user.call(*words(), *more)
    assert outcome.status == 0, outcome.text
    return json.loads(outcome.out), outcome.err


def every_file(repository):
    return {path: path.read_bytes() for path in repository.folder.rglob("*") if path.is_file()}


@pytest.mark.heavy
def test_a_commit_on_a_merged_branch_is_found_and_the_repository_is_left_alone(user, repository, monkeypatch):
    repository.git("switch", "--create", "feature")
    commit(repository, first="")
    culprit = commit(repository, mib="40")
    commit(repository, last="")
    repository.git("switch", "main")
    commit(repository)
    repository.git("merge", "feature", "--no-edit")
    commit(repository)
    repository.git("bisect", "start", "main", "feature")  # the user's own, in which the culprit is good
    (repository.folder / "staged").write_text("")
    repository.git("add", "staged")
    before = every_file(repository)
    monkeypatch.setenv("GIT_INDEX_FILE", str(repository.folder / ".git/index"))  # as in a hook

    found, said = bisect(user)
    assert (found["answer"], found["commits"], found["metric"]) == ("commit", [culprit], "memory")
    assert 1 < found["low"] <= found["change"] <= found["high"] < 2
    assert f"The first bad commit is {culprit[:10]} (Change): memory +" in said
    assert every_file(repository) == before
    assert not list(user.folder.glob("persistent/history/*/*"))


@pytest.mark.heavy
def test_a_commit_that_does_not_build_and_one_that_does_not_train_make_a_range(user, repository):
    commit(repository)
    suspects = [commit(repository, broken="", mib="40")]
    (repository.folder / "broken").unlink()
    suspects += [commit(repository, mib="not a number"), commit(repository, mib="40")]
    found, said = bisect(user)
    assert (found["answer"], found["commits"], set(found["skipped"])) == (
        "range",
        suspects,
        set(suspects[:2]),
    )
    assert said.count("which does not build or train") == 2


@pytest.mark.heavy
def test_many_small_rises_are_creep_and_no_commit_is_blamed(user, repository):
    commits = [commit(repository, mib=str(mib)) for mib in range(12, 28, 2)]
    found, said = bisect(user, "--limit", "memory=50%")
    assert (found["answer"], found["commits"]) == ("creep", commits)
    assert "The regression creeps in over 8 commits" in said


def test_without_a_regression_nothing_is_named_and_a_new_file_can_search_the_past(user, repository):
    repository.git("rm", "mine.toml")
    old, new = commit(repository), commit(repository, readme="")
    (repository.folder / "mine.toml").write_text(description())
    bench = w2vbench.Bench("planted:10k", output_dir=user.folder / "out", progress=False, size=4)
    result = bench.bisect(old, new, repository.folder / "mine.toml", metric="memory", settings="sg-hs")
    assert (result.answer, result.commits, result.change) == ("no_regression", [], None)
    assert repr(result).startswith("There is no regression")

    next(user.folder.glob("out/runs/bisect-*/answer.txt")).unlink()  # as if it had been cut off
    (repository.folder / "mine.toml").write_text(description("crash"))
    with pytest.raises(w2vbench.InputError, match="does not train"):  # so its old rounds were not used
        bench.bisect(old, new, repository.folder / "mine.toml", metric="memory", settings="sg-hs")


@pytest.mark.heavy
def test_a_killed_search_leaves_nothing_behind_and_goes_on(user, repository):
    pids = user.folder / "pids"
    culprit = commit(repository, mib="40", **{"mine.toml": description("hang", str(pids))})
    commit(repository, **{"mine.toml": description()})
    commit(repository)
    before = every_file(repository)
    for number in signal.SIGKILL, signal.SIGINT:
        search = user.start(*words())
        children = hanging_pids(pids)
        os.kill(search.pid, number)
        finish(search)
        wait_until(partial(all_gone, children))
        assert every_file(repository) == before
        pids.unlink()

    (folder,) = user.folder.glob("persistent/runs/bisect-*")
    of_ends = [one.rounds for one in Journal(folder).read()[:2]]
    pids.mkdir()  # now that commit crashes in place of hanging
    found, said = bisect(user)
    assert "going on after" in said
    assert [one.rounds for one in Journal(folder).read()[:2]] == of_ends != [[], []]
    assert (found["commits"][0], found["skipped"]) == (culprit, [culprit])


def test_ab_takes_a_ref_builds_the_checkout_and_says_what_to_run_next(user, repository):
    good, bad = repository.git("rev-parse", "good")[:10], commit(repository, mib="40")
    (repository.folder / "mib").write_text("41")
    outcome = user.call(
        "ab", "my repo/mine.toml@good", "my repo/mine.toml", *SMALL, "--min-quality", "heldout=0"
    )
    markdown = (user.folder / "persistent/ab.md").read_text()
    assert outcome.status == 1, outcome.text
    assert f"commit {good} " in markdown
    assert f"commit {bad[:10]} (Change) with uncommitted changes" in markdown.replace("\\", "")
    (command,) = (line.strip() for line in markdown.splitlines() if line.startswith("    w2vbench bisect"))
    assert command.startswith(f"w2vbench bisect {good} {bad[:10]} --side 'my repo/mine.toml' ")
    assert f"The first bad commit is {bad[:10]}" in user.call(*shlex.split(command)[1:]).out


@pytest.mark.parametrize(
    ("ends", "side", "message"),
    [
        (("main", "good"), "{}/mine.toml", "good is older than main"),
        (("good", "mian"), "{}/mine.toml", "has no commit, branch or tag named 'mian'"),
        (("other", "main"), "{}/mine.toml", "other is not an ancestor of main"),
        (("good", "main"), "gensim", "give --side a TOML file or a source folder"),
        (("good", "main"), "gensim@./absent", "it names no file or folder that is here"),
        (("good", "other"), "{}/mine.toml", "needs commit .*, which does not build: building mine"),
    ],
)
def test_a_search_that_cannot_start_says_why(user, repository, ends, side, message):
    commit(repository)
    repository.git("switch", "--create", "other", "good")
    commit(repository, broken="")
    bench = w2vbench.Bench("planted:10k", output_dir=user.folder / "out", progress=False)
    with pytest.raises(w2vbench.InputError, match=message):
        bench.bisect(*ends, side.format(repository.folder))
