"""A commit's checkout is whole, whatever kind of clone it comes from."""

import pytest

import w2vbench
from tests.repository import Repository
from w2vbench.frameworks.sources import Source
from w2vbench.messages import InputError, silent


@pytest.fixture
def origin(tmp_path, monkeypatch):
    monkeypatch.setenv("W2VBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    made = Repository.new(tmp_path / "origin")
    made.git("config", "uploadpack.allowFilter", "true")
    for text in ("first", "second", "third"):
        made.commit({"t.toml": text, "train.py": text})
        made.git("tag", text)
    return made


def clone(origin, *flags):
    origin.git("clone", *flags, origin.folder.as_uri(), folder := origin.folder.with_name("clone"))
    return Repository(folder)


def checked_out(repository, ref):
    return Source.of(f"{repository.folder}/t.toml@{ref}").checked_out(lambda file: None, silent)


@pytest.mark.parametrize("flags", [["--filter=blob:none"], ["--filter=tree:0", "--depth=2"], ["--depth=2"]])
def test_a_clone_that_lacks_files_gives_the_old_ones_and_is_left_alone(origin, flags):
    mine = clone(origin, *flags)
    before = set(mine.folder.rglob("*"))
    file = checked_out(mine, "HEAD~1")
    assert file.read_text() == file.with_name("train.py").read_text() == "second"
    assert Repository(file.parent).git("describe", "--tags") == "second"
    assert set(mine.folder.rglob("*")) == before


def test_files_that_cannot_be_fetched_are_an_error_and_nothing_is_cached(origin):
    mine = clone(origin, "--filter=blob:none")
    moved = origin.folder.rename(origin.folder.with_name("away"))
    with pytest.raises(InputError, match="cannot check out all of commit"):
        checked_out(mine, "first")
    moved.rename(origin.folder)
    assert checked_out(mine, "first").read_text() == "first"


def test_a_damaged_or_unverified_checkout_in_the_cache_is_made_again(origin):
    file = checked_out(origin, "first")
    file.with_name("train.py").unlink()
    assert checked_out(origin, "first").with_name("train.py").exists()
    file.write_text("today's")
    file.parent.with_name(f"{file.parent.name}.built").write_text("")  # as earlier releases marked it
    assert checked_out(origin, "first").read_text() == "first"


def test_a_submodule_may_have_a_relative_url(origin, tmp_path):
    Repository.new(tmp_path / "library").commit({"part.py": "shared"})
    origin.git("-c", "protocol.file.allow=always", "submodule", "add", "../library")
    origin.commit({})
    assert (checked_out(clone(origin), "HEAD").parent / "library/part.py").read_text() == "shared"


def test_a_shallow_clone_is_not_told_that_an_ancestor_is_none(origin, tmp_path):
    mine = clone(origin, "--depth=1")
    mine.git("fetch", "--depth=1", "origin", "tag", "first")
    bench = w2vbench.Bench("planted:10k", output_dir=tmp_path, progress=False)
    for good in ("first", "HEAD~1"):
        with pytest.raises(InputError, match="git fetch --unshallow"):
            bench.bisect(good, "main", mine.folder / "t.toml")
