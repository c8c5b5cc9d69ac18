"""What earlier releases stored still opens whole. Each folder here holds files that its commit wrote."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import w2vbench
from tests.commands.test_bisect import commit, repository  # noqa: F401
from tests.commands.test_bisect import words as bisect_words
from tests.user import CHECKOUT, finish, wait_until
from w2vbench.machine import describe_machine
from w2vbench.quality.vector_files import read_vectors
from w2vbench.run.resumable import Work
from w2vbench.store.loading import load_records
from w2vbench.store.run_folder import RunFolder
from w2vbench.store.saved_run import read_run

AS_STORED = "--corpus planted:100k --settings sg-hs --size 16 --epochs 2 --workers 1"
STORED = Path(__file__).parent


@pytest.fixture(params=["c04cd3e", "9f10415", "1393575"])
def release(request):
    return STORED / request.param


def test_its_saved_run_opens_whole(release):
    (path,) = release.glob("history/*/*.json")
    stored, written_again = json.loads(path.read_text()), json.loads(read_run(path).to_json())
    for document in (stored, written_again):
        del document["version"], document["w2vbench"]["version"]
    assert only_the_keys_of(stored, written_again) == stored


def only_the_keys_of(old, new):
    if isinstance(old, list):
        return [only_the_keys_of(*pair) for pair in zip(old, new, strict=True)]
    return {key: only_the_keys_of(old[key], new[key]) for key in old} if isinstance(old, dict) else new


@pytest.fixture
def upgraded(user, require, release):
    """A user whose files that release wrote, on this machine and with this gensim."""
    shutil.copytree(release, user.folder / "persistent")
    here = describe_machine().model_dump()
    for path in (*user.saved_paths(), *user.folder.glob("persistent/runs/*/unfinished")):
        document = json.loads(path.read_text())
        path.write_text(json.dumps(document | {key: here for key in document if key.startswith("machine")}))
    (journal,) = user.folder.glob("persistent/runs/*/journal.jsonl")
    record = json.loads(journal.read_text())
    record["framework_version"], record["command"][0] = require("gensim").version(), Path(sys.executable).name
    journal.write_text(json.dumps(record))
    return user


def fields(document):
    """Every key, by its path."""
    if isinstance(document, list):
        return set().union(*map(fields, document))
    items = document.items() if isinstance(document, dict) else ()
    return {(key, *rest) for key, value in items for rest in {(), *fields(value)}}


@pytest.mark.slow
@pytest.mark.heavy
def test_its_pinned_run_is_a_baseline_and_has_todays_fields(upgraded):
    stored = upgraded.saved()
    frameworks = (
        "--frameworks",
        "gensim",
        "--add-framework",
        STORED / "c04cd3e/broken.toml",
        "--rounds",
        "1",
    )
    upgraded.run(*AS_STORED.split(), *frameworks, "--price-per-hour", "2", "--benchmark-compare")
    gensim = upgraded.records()["gensim"]
    assert (gensim["baseline"], gensim["name"]) == ("0001_local", stored["benchmarks"][0]["name"])
    changes = {finding["metric"]: finding["change"] for finding in gensim["findings"]}
    assert None not in changes.values()
    assert changes["heldout"] == pytest.approx(0, abs=0.02)
    today = {path for path in fields(upgraded.saved()) if "findings" not in path}
    now_rows_of_their_own = {"floors", "counting_floors"}
    assert today >= {path for path in fields(stored) if not {"findings", *now_rows_of_their_own} & set(path)}


@pytest.mark.slow
def test_its_unfinished_run_resumes(upgraded):
    (journal,) = upgraded.folder.glob("persistent/runs/*/journal.jsonl")
    (before,) = json.loads(journal.read_text())["rounds"]
    outcome = upgraded.run("--resume")
    assert outcome.status == 0, outcome.text
    first, second = upgraded.records()["gensim"]["rounds"]
    assert (only_the_keys_of(before, first), second["seed"]) == (before, 2)


def test_its_machine_file_opens_whole():
    (path,) = STORED.glob("1393575/machines/*.json")
    records = load_records([path], pytest.fail)
    assert {one.framework for one in records} == {"gensim", "originalc", "tensorflow", "pytorch"}
    assert {one.origin.recipe for one in records} == {1}


@pytest.mark.slow
def test_its_export_opens_whole_and_todays_manifest_has_its_fields(tmp_path):
    stored = json.loads((STORED / "1393575/export/manifest.json").read_text())
    settings = stored["settings"]
    vectors = read_vectors(STORED / "1393575/export/vectors.txt")
    assert vectors.matrix.shape == (stored["corpus"]["vocabulary"], settings["size"])
    bench = w2vbench.Bench("planted:20k", output_dir=tmp_path / "out", progress=False, **settings)
    today = bench.export("gensim", tmp_path / "export", min_quality="heldout=0").manifest
    assert (today["settings"], today["corpus"]["sha256"]) == (settings, stored["corpus"]["sha256"])
    assert fields(stored) - fields(today) == {("corpus", "reading")}  # which only --with-corpus writes


@pytest.mark.slow
def test_its_export_can_be_the_last_nights_and_a_side_of_diff(tmp_path):
    stored = STORED / "1393575/export"
    settings = json.loads((stored / "manifest.json").read_text())["settings"]
    bench = w2vbench.Bench("planted:20k", output_dir=tmp_path / "out", progress=False, **settings)
    tonight = bench.export("gensim", tmp_path / "tonight", previous=stored, min_quality="heldout=0")
    assert {one.metric: one.change for one in tonight.findings}["vocabulary_kept"] == 0
    difference = w2vbench.diff(stored, tonight.folder, progress=False)
    assert (difference.lost, difference.added) == (0, 0)
    assert difference.cosine_with_itself > 0.95


@pytest.mark.parametrize(
    ("run", "score", "floors"),
    [
        ("retail", "hit_rate", {"cooccurrence": 0.152, "popularity": 0.044}),
        ("lastfm", "target", {"random": 0.173}),
    ],
)
def test_the_floors_of_an_earlier_run_open_as_rows(run, score, floors):
    records = load_records([CHECKOUT / f"docs/runs-outside/{run}.json"], pytest.fail)
    rows = {one.framework: one.median(score) for one in records if not one.is_word2vec and one.median(score)}
    assert rows == pytest.approx(floors, abs=0.0005)


def test_a_search_that_was_killed_under_a_former_key_is_found(tmp_path):
    bench = w2vbench.Bench("planted:20k", output_dir=tmp_path, progress=False)
    former = RunFolder.of_command(bench.open_run.output, "tune", "former", "chart.html", resume=False)
    former.write_text("trials", "[]")
    former.release()
    opened = Work("tune", bench.plan, [], "chart.html", ["former"]).open(bench.open_run)
    assert [path.parent for path in tmp_path.glob("runs/*/trials")] == [opened.folder.path]


def place_state(user, words, command):
    """Return the stored state of a search, and its place. The same words make the folder, and are then cut off."""
    (stored,) = STORED.glob(f"9f10415/runs/{command}-*/*")
    search = user.start(*words)
    wait_until(lambda: any(user.folder.glob(f"persistent/runs/{command}-*")))
    search.kill()
    finish(search)
    (folder,) = user.folder.glob(f"persistent/runs/{command}-*")
    return stored.read_text(), folder / stored.name


@pytest.mark.slow
def test_its_killed_tuning_goes_on(user, require):
    require("originalc")
    words = (
        "tune --corpus planted:100k --frameworks originalc --size 16 --workers 1 --rounds 1 --time-budget 1"
    )
    stored, place = place_state(user, words.split(), "tune")
    place.write_text(stored)
    tuned = json.loads(user.call(*words.split(), "--json").out)
    assert tuned["trials"] == len(json.loads(stored))
    assert json.loads(place.read_text()) == json.loads(stored)


@pytest.mark.slow
@pytest.mark.heavy
def test_its_killed_bisection_goes_on(user, repository):  # noqa: F811
    """It had found the second of four commits good."""
    commits = [repository.git("rev-parse", "good"), commit(repository), commit(repository)]
    commits += [commit(repository, mib="30"), commit(repository)]
    stored, place = place_state(user, bisect_words(), "bisect")
    for old, new in zip(json.loads(stored)["marks"], [commits[0], commits[4], commits[2]], strict=True):
        stored = stored.replace(old, new)
    place.write_text(stored)
    found = json.loads(user.call(*bisect_words()).out)
    assert (found["commits"], found["ends"]) == ([commits[3]], [json.loads(stored)["regression"]])
