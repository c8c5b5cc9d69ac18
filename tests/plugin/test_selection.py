import pytest

from tests.user import ANY_QUALITY, CHECKOUT, QUICK

PREFIX = "benchmarks/test_training.py::test_training["


def ids(outcome):
    return [line.removeprefix(PREFIX)[:-1] for line in outcome.out.splitlines() if line.startswith(PREFIX)]


def collect(user, *flags):
    return ids(user.run("--collect-only", "-q", *flags))


def test_ids_are_the_same_under_pytest_and_the_command(user):
    in_checkout = user.call(
        "--collect-only", "-q", f"--output-dir={user.folder}", module="pytest", cwd=CHECKOUT
    )
    assert ids(in_checkout) == collect(user)
    assert ids(in_checkout)[:2] == ["gensim-sg-ns-wiki-sample", "originalc-sg-ns-wiki-sample"]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (
            ["-m", "gensim and cpu", "-k", "not cbow"],
            ["gensim-sg-ns-wiki-sample", "gensim-sg-hs-wiki-sample"],
        ),
        (["-m", "originalc and not gpu", "-k", "cbow-ns"], ["originalc-cbow-ns-wiki-sample"]),
        ([f"{PREFIX}gensim-sg-hs-wiki-sample]"], ["gensim-sg-hs-wiki-sample"]),
        (["-m", "gensim", "--min-count", "2", "--corpus", "text8"], ["gensim-classic+min_count2-text8"]),
    ],
)
@pytest.mark.slow
def test_selecting(user, flags, expected):
    assert collect(user, *flags) == expected


@pytest.mark.parametrize("expression", ["upscaling", "upscaling and not scaling"])
def test_only_its_own_marker_asks_for_the_scaling_suite(user, expression):
    flags = (*QUICK, *user.actor("random", name="upscaling"), "-m", expression, "--target", "heldout=0.6")
    tests = [line for line in user.run("--collect-only", "-q", *flags).out.splitlines() if "::" in line]
    assert tests == ["benchmarks/test_target.py::test_target[upscaling-sg-hs+size16-planted_100k]"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--fname", "absent.txt"], "absent.txt does not exist"),
        (["--fname", "tiny.txt"], "the vocabulary is empty"),
        (["--fname", "tiny.txt", "--corpus", "text8"], "give only one"),
        (["--corpus", "tiny.txt"], "use --fname tiny.txt"),
        (["--corpus", "planted:lots"], "write planted[:TOKENS[:SEED]]"),
        (["--frameworks", "gensin"], "unknown framework 'gensin' (did you mean gensim?)"),
        (["--frameworks", "gensim", "benchmarks"], "unknown framework 'benchmarks'"),
        (["--settings", "fast"], "unknown setting 'fast'; choose from sg-ns"),
        (["--rounds", "0"], "--rounds should be greater than or equal to 1"),
        (["--train-timeout", "soon"], "--train-timeout should be a valid number"),
        (["--min-quality", "heldout=60"], "write a score and a fraction"),
        ([*QUICK, "--min-quality", "wordsim=0.5"], "unknown score 'wordsim' (did you mean wordsim353?)"),
        ([*QUICK, "--min-quality", "wordsim353=0.5"], "wordsim353 cannot be checked"),
        ([*QUICK, "--output-dir", "tiny.txt"], "choose another --output-dir"),
        (["--originalc-binary", "tiny.txt"], "originalc cannot run: tiny.txt is not a program"),
        (["-k", "nothing"], "nothing to train"),
    ],
    ids=lambda value: " ".join(value[-2:]) if isinstance(value, list) else "",
)
@pytest.mark.slow
def test_unusable_input_is_refused_in_one_sentence_before_training(user, flags, message):
    (user.folder / "tiny.txt").write_text("too few words\n")
    outcome = user.run(*flags)
    assert outcome.status == pytest.ExitCode.USAGE_ERROR
    (sentence,) = outcome.err.strip().splitlines()
    assert message in sentence
    assert not list(user.folder.glob("persistent/**/*.log"))


@pytest.mark.slow
def test_a_missing_objective_is_a_skip_and_only_skips_are_an_error(user):
    flags = (*QUICK, *ANY_QUALITY, *user.actor("random"), "-m", "random", "--settings", "cbow-ns")
    reason = "random has only sg-hs; include it with --settings sg-hs, or --sg 1 --negative 0"
    outcome = user.run(*flags)
    assert outcome.status == 0
    assert f"skipped (cbow-ns+size16): {reason}" in outcome.out
    assert [skip["reason"] for skip in user.saved()["w2vbench"]["skips"]] == [reason]
    assert f"nothing to train: {reason}" in user.run(*flags, "-k", "cbow").err
