"""The hash of a trainer's code, and its commit."""

import json
import os
import sys

import pytest

from tests.repository import Repository
from w2vbench.frameworks.contract import AdapterOptions
from w2vbench.frameworks.environments import Package
from w2vbench.frameworks.sides import choose_side
from w2vbench.frameworks.sources import Source
from w2vbench.messages import silent
from w2vbench.run.launch import run_untimed


def description(*words, more=""):
    command = json.dumps([sys.executable, "./train.py", "--notes", "./notes", *words])
    return f'name = "mine"\nobjectives = ["sg-ns"]\ncommand = {command}\n{more}'


@pytest.fixture
def side(tmp_path):
    def run(doing, command, folder):
        run_untimed(doing, command, folder, tmp_path, silent)

    return lambda text: choose_side(str(text), AdapterOptions(), run, silent)


@pytest.mark.parametrize("is_in_git", [True, False])
def test_the_hash_follows_code_and_nothing_else(tmp_path, side, is_in_git):
    folder = tmp_path / "mine"
    Repository.new(folder).commit({"old.c": ""}) if is_in_git else folder.mkdir()

    def hash_with(name, text="new"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        return side(folder / "mine.toml").code_sha256()

    first = hash_with("mine.toml", description())
    others = ("notes", "corpus.txt", "train.log", "env/pyvenv.cfg", "env/lib/a.py", "persistent/a.py")
    assert set(map(hash_with, others)) == {first}
    changed = [*map(hash_with, ["train.py", "lib/helper.py"]), hash_with("mine.toml", description("secret"))]
    assert len({first, *changed}) == 4


def test_a_commit_has_the_hash_of_its_clean_checkout_whatever_its_build_makes(tmp_path, side):
    repository = Repository.new(tmp_path / "mine")
    text = description("./built", more='build = "head -c 99 /dev/urandom >built; chmod +x built"')
    repository.commit({"mine.toml": text, "train.py": "", ".gitignore": "built"})
    file, commit = repository.folder / "mine.toml", repository.git("rev-parse", "HEAD")
    here, there = side(file), side(f"{file}@HEAD")
    assert here.code_sha256() == there.code_sha256()
    assert (here.source(), there.source()) == (str(file), f"{file}@{commit}")

    def commits(*sides):
        return [Source.of(str(one)).clean_commit() for one in sides]

    (untracked := file.with_name("other.toml")).write_text(text)
    assert commits(file, untracked) == [commit, None]
    file.with_name("train.py").write_text("edited")
    assert commits(file, there.source()) == [None, commit]
    assert side(file).code_sha256() != there.code_sha256()


@pytest.mark.parametrize("program", [["-m", "helper"], ["./train.py"]], ids=["module", "script"])
def test_the_hash_follows_a_module_that_is_imported_from_elsewhere(tmp_path, side, monkeypatch, program):
    for name in "mine", "lib":
        (tmp_path / name).mkdir()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "lib"))
    (python := tmp_path / "python").symlink_to(sys.executable)  # ours has been asked for its path already
    (tmp_path / "mine/train.py").write_text("import helper")
    (file := tmp_path / "mine/mine.toml").write_text(
        f'name = "mine"\nobjectives = ["sg-ns"]\ncommand = {json.dumps([str(python), *program])}'
    )
    hashes = set()
    for text in "good", "bad":
        (tmp_path / "lib/helper.py").write_text(text)
        hashes.add(side(file).code_sha256())
    assert len(hashes) == 2


def test_a_built_in_framework_has_one_hash_under_any_name(side):
    same = side("gensim").code_sha256()
    assert side(f"gensim@{sys.executable}").code_sha256() == same != side("gensim-iter").code_sha256()


def test_an_edit_to_an_installed_package_changes_its_hash(tmp_path, monkeypatch):
    (info := tmp_path / "made_up-1.dist-info").mkdir()
    (module := tmp_path / "made_up.py").write_text("a")
    (info / "RECORD").write_text("made_up.py,sha256=noted,1\nmade_up-1.dist-info/RECORD,,\n")
    monkeypatch.syspath_prepend(tmp_path)
    before = Package(["made_up"]).files_hash()
    module.write_text("b")
    os.utime(module, (0, module.stat().st_mtime + 1))
    assert Package(["made_up"]).files_hash() != before
