"""No command replaces a file that it reads, or one under a name of ours that it did not write."""

import pytest

from tests.made_up import record, run
from tests.user import ANY_QUALITY
from w2vbench.store.output_folder import OutputFolder

TINY = ("--corpus", "planted:10k", "--settings", "sg-hs", "--rounds", "1", *ANY_QUALITY)


@pytest.mark.parametrize(
    "words",
    [
        "report run.json --output run.json",
        "report . --output link.json",
        "ab random.toml gensim --markdown random.toml",
        "ab gensim gensim --fname run.json --markdown link.json",
        "run --frameworks gensim --fname run.json --benchmark-json run.json",
    ],
)
def test_an_output_that_is_an_input_is_refused(user, words):
    user.actor("random")
    (user.folder / "run.json").write_bytes(run(record()).to_json())
    (user.folder / "link.json").symlink_to("run.json")
    before = {path: path.read_bytes() for path in user.folder.iterdir()}
    outcome = user.call(*words.split())
    assert "would replace a file that this command reads" in outcome.err
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.slow
def test_a_run_writes_beside_the_users_files_and_replaces_only_its_own(user):
    names = "report.html", "local-report.json", "vectors/random-sg-hs-planted_10k.txt"
    theirs = [user.folder / "persistent" / name for name in names]
    theirs[2].parent.mkdir(parents=True)
    for path in theirs:
        path.write_text("mine")
    for _ in range(2):
        assert user.run(*TINY, *user.actor("random"), "--frameworks", "random").status == 0
    for path in theirs:
        assert path.read_text() == "mine"
        assert [one.name for one in path.parent.glob(f"{path.stem}.*.*")] == [f"{path.stem}.2{path.suffix}"]


@pytest.mark.parametrize(
    ("text", "name"), [("notes", "ab.2.md"), ("### w2vbench: nothing was compared", "ab.md")]
)
def test_the_markdown_of_ab_replaces_only_ours(tmp_path, text, name):
    (tmp_path / "ab.md").write_text(text)
    assert OutputFolder(tmp_path).ab_markdown == tmp_path / name
