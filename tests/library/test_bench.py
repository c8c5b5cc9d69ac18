"""The library, in this very process, with real children."""

import json
import subprocess
import sys
from pathlib import Path
from statistics import median

import pytest

import w2vbench
from w2vbench import Bench, InputError
from w2vbench.cli import main
from w2vbench.store.saved_run import read_run

pytestmark = pytest.mark.usefixtures("_in_own_folder")


@pytest.fixture
def bench(_in_own_folder):
    return Bench("planted:100k", output_dir="out", size=16, epochs=2, rounds=1, progress=False)


@pytest.fixture
def c_tool(require):
    return require("originalc").name


def test_a_result_has_the_medians_of_its_rounds_and_its_vectors(bench, c_tool):
    result = bench.train(c_tool, "sg-hs", rounds=3, seed=7)
    rounds = result.record.rounds
    assert (result.ok, result.status, result.message, result.explanation) == (True, "ok", None, None)
    assert [one.seed for one in rounds] == [7, 8, 9]
    assert result.time_s == median(one.wall_s for one in rounds)
    assert result.peak_mib == median(one.peak_memory_mib for one in rounds)
    assert result.scores["heldout"] == median(one.quality["heldout"] for one in rounds) > 0.7
    assert result.lowest("heldout") == min(one.quality["heldout"] for one in rounds)
    assert result.scores["wordsim353"] is None
    assert result.vectors == Path("out/vectors/originalc-sg-hs+epochs2+size16-planted_100k.txt").absolute()
    assert repr(result).startswith(
        f"<originalc sg-hs+epochs2+size16 on planted:100k: {result.time_s:.1f} s, "
    )


def test_a_repeat_trains_again_and_leaves_the_first_ones_vectors(bench, user):
    actor = user.actor("hang-once", user.folder / "pids", "{seed}")[1]
    first, second = (bench.train(actor, "sg-hs", min_quality="heldout=0", seed=seed) for seed in (5, 6))
    assert (user.folder / "seeds").read_text().split() == ["5", "6"]
    assert first.vectors != second.vectors
    assert first.vectors.is_file()


def test_a_failure_is_a_result(bench, user):
    crashed, clueless = (bench.train(user.actor(role)[1], "sg-hs", rounds=2) for role in ("crash", "random"))
    assert (crashed.ok, crashed.is_sound, crashed.status) == (False, False, "crashed")
    assert (crashed.time_s, crashed.peak_mib, crashed.scores, crashed.vectors) == (None, None, {}, None)
    assert "out of [bold]cheese" in crashed.explanation
    assert str(crashed).endswith(": crashed: crash exited with status 1>")
    assert (clueless.ok, clueless.is_sound, clueless.status) == (False, True, "below_threshold")
    assert len(clueless.record.rounds) == 1
    assert "under its threshold of 0.53" in clueless.message


def test_a_call_may_bring_its_own_corpus_and_sets(bench, user):
    Path("text.txt").write_text("red green blue pink\n" * 200)
    Path("rated.txt").write_text("red green 1\nred blue 2\nred pink 3\n")
    actor = user.actor("random")[1]
    own = bench.train(actor, "sg-hs", fname=Path("text.txt"), word_pairs="rated.txt")
    assert (own.record.corpus.vocabulary, own.record.coverage["rated"]) == (4, 1)
    assert "rated" not in bench.train(actor, "sg-hs").scores


def test_it_stays_with_its_files_when_the_working_folder_changes(user, monkeypatch):
    Path("text.txt").write_text("red green blue pink\n" * 200)
    Path("pairs.txt").write_text("red green 1\nred blue 2\ngreen pink 3\n")
    files = {"fname": "text.txt", "add_framework": user.actor("random")[1].name, "word_pairs": "pairs.txt"}
    bench = Bench(**files, rounds=1, progress=False)
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert bench.train("random", "sg-hs").vectors.parent == user.folder / "persistent/vectors"


def test_saving_adds_each_training_to_the_history_once(bench, user, c_tool):
    result = bench.train(c_tool, "sg-hs")
    bench.train(user.actor("crash")[1], "sg-hs")
    path = bench.save()
    assert [(one.framework, one.status) for one in read_run(path).records] == [
        ("originalc", "ok"),
        ("crash", "crashed"),
    ]
    assert main(["report", "out", "--output", "out.md"]) == 0
    assert f"| originalc | {result.time_s:.2f} |" in Path("out.md").read_text()
    with pytest.raises(InputError, match="nothing to save"):
        bench.save()


def test_a_search_returns_the_fewest_epochs_that_reach_its_target(bench, c_tool):
    keywords = {"workers": 1, "alpha": 0.005, "epochs": 8}
    found = bench.search(c_tool, "sg-hs", target={"planted_similarity": 0.8}, **keywords)
    assert found.scores["planted_similarity"] >= 0.8
    fewer = bench.train(c_tool, "sg-hs", **keywords | {"epochs": found.record.settings.epochs - 1})
    assert fewer.scores["planted_similarity"] < 0.8


def test_a_search_ends_at_its_first_failure(bench, user):
    assert bench.search(user.actor("crash")[1], "sg-hs", target="heldout=0.6").status == "crashed"
    assert len(read_run(bench.save()).records) == 1


def test_ab_finds_doubled_work(bench, user):
    """Both sides are told the same, but one does twice the arithmetic. Taking turns, they meet the same noise."""
    base, head = (user.actor("busy", loops, name=name)[1] for name, loops in (("old", 8), ("new", 16)))
    findings = bench.ab(base, head, "sg-hs", corpus="planted:4k", rounds=4, limit={"time": "30%"})
    by_metric = {finding.metric: finding for finding in findings}
    assert (findings.ok, findings.exit_status) == (False, 1)
    assert [name for name, finding in by_metric.items() if finding.verdict == "regressed"] == ["time"]
    assert 0.5 < by_metric["time"].change < 1.3  # the interpreter's start is not doubled
    assert f"regressed: time {by_metric['time'].change:+.1%}" in repr(findings)
    assert "| time | +" in findings._repr_markdown_()
    with pytest.raises(InputError, match="nothing to save"):
        bench.save()


def test_evaluate_gives_what_the_command_gives(capsys):
    Path("v.txt").write_text("4 2\nman 1 0\nwoman 1 1\nking 3 -1\nqueen 3 2\n")
    Path("royal.txt").write_text("man woman king queen\nman woman prince princess\n")
    scores = w2vbench.evaluate("v.txt", analogies=["royal.txt"])
    assert main(["evaluate", "v.txt", "--analogies", "royal.txt", "--json"]) == 0
    printed, royal = json.loads(capsys.readouterr().out)["royal"], scores["royal"]
    assert (royal.score, royal.coverage, scores["wordsim353"].score) == (1, 0.5, None)
    assert (royal.low, royal.high) == (printed["low"], printed["high"])
    assert "royal 1.000 0.207 to 1.000 50% 1 of 2" in " ".join(repr(scores).split())


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        (["gensin", "sg-ns"], {}, "unknown framework 'gensin' (did you mean gensim?)"),
        (["absent.toml", "sg-ns"], {}, "absent.toml does not exist"),
        (["gensim", "fast"], {}, "unknown setting 'fast'; choose from sg-ns"),
        (["gensim", ["sg-ns"]], {}, "--settings should be a valid string"),
        (["gensim", "sg-ns"], {"epoch": 2}, "unknown keyword 'epoch' (did you mean epochs?)"),
        (["gensim", "sg-ns"], {"time_budget": 2}, "unknown keyword 'time_budget'"),
        (["gensim", "sg-ns"], {"epochs": 0}, "--epochs should be greater than or equal to 1, but is 0"),
        (["gensim", "sg-ns"], {"size": [8, 16]}, "these values make 2 trainings; give one of each setting"),
        (["gensim", "sg-ns"], {"min_quality": {"heldout": 60}}, "write a score and a fraction"),
        (["gensim", "sg-ns"], {"word_pairs": "absent.txt"}, "absent.txt does not exist"),
        (
            ["gensim", "sg-ns"],
            {"tag_split": ["one.txt"]},
            "--tag-split: give a training file and a test file",
        ),
        (["gensim", "sg-ns"], {"fname": "text.txt", "corpus": "text8"}, "give only one of them"),
        (["random.toml", "sg-ns"], {}, "nothing to train: random has only sg-hs"),
    ],
)
def test_unusable_input_raises_before_anything_is_written(bench, user, arguments, keywords, message):
    user.actor("random")
    with pytest.raises(InputError) as error:
        bench.train(*arguments, **keywords)
    assert message in str(error.value)
    assert not Path("out").exists()


def test_the_package_imports_nothing_until_it_is_used_and_never_pytest():
    code = (
        "import sys, w2vbench; print(*{'numpy', 'pydantic', 'rich'} & set(sys.modules), end='|'); "
        "[getattr(w2vbench, name) for name in w2vbench.__all__]; print('pytest' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "|False\n"
