import os
import re
import sysconfig
import venv
import zipfile
from functools import partial
from pathlib import Path

import pytest

from tests.repository import Repository
from w2vbench.frameworks.contract import AdapterOptions
from w2vbench.frameworks.sides import choose_side, on_same_dependencies
from w2vbench.messages import silent
from w2vbench.run.checks import other_dependencies
from w2vbench.run.launch import run_untimed

# A build backend of its own, so that no registry is needed.
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = """
import pathlib, zipfile

def build_wheel(folder, config_settings=None, metadata_directory=None):
    version = pathlib.Path("VERSION").read_text()
    needs = "".join(f"Requires-Dist: {path.read_text()}\\n" for path in pathlib.Path().glob("NEEDS"))
    pathlib.Path("litter").touch()
    name, info = f"gensim-{version}-py3-none-any.whl", f"gensim-{version}.dist-info"
    with zipfile.ZipFile(f"{folder}/{name}", "w") as wheel:
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\\nName: gensim\\nVersion: {version}\\n" + needs)
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr(f"{info}/RECORD", "")
    return name
"""


def untimed(logs):
    return partial(run_untimed, logs=logs, progress=silent)


@pytest.mark.slow
def test_a_source_folder_is_built_once_and_again_when_it_changes(tmp_path):
    source = tmp_path / "my checkout"
    source.mkdir()
    for name, text in {"pyproject.toml": PYPROJECT, "backend.py": BACKEND, "VERSION": "9.1"}.items():
        (source / name).write_text(text)

    def side():
        return choose_side(f"gensim@{source}", AdapterOptions(), untimed(tmp_path), silent)

    first = side()
    assert first.version() == "9.1"
    assert not (source / "litter").exists()
    os.utime(source / "VERSION")
    (source / ".git").mkdir()
    (source / ".git/HEAD").write_text("moved")
    assert side().options.interpreter == first.options.interpreter
    (source / "VERSION").write_text("9.2")
    assert side().version() == "9.2"


@pytest.mark.slow
def test_a_source_folder_may_take_its_version_from_git(tmp_path):
    from_git = BACKEND.replace(
        'pathlib.Path("VERSION").read_text()',
        '__import__("subprocess").getoutput("git describe --tags --dirty=+dirty")',
    )
    repository = Repository.new(tmp_path / "repository")
    (repository.folder / "python").mkdir()
    repository.commit({"python/pyproject.toml": PYPROJECT, "python/backend.py": from_git, "README": ""})
    repository.git("tag", "9.1")
    index = (repository.folder / ".git/index").read_bytes()

    def version():
        return choose_side(
            f"gensim@{repository.folder}/python", AdapterOptions(), untimed(tmp_path), silent
        ).version()

    assert version() == "9.1"
    assert (repository.folder / ".git/index").read_bytes() == index
    repository.git("tag", "--annotate", "--message", "Release", "9.2")
    assert version() == "9.2"


@pytest.mark.slow
@pytest.mark.extended
def test_a_branch_is_built_again_when_it_moves(tmp_path):
    repository = Repository.new(tmp_path / "gensim", branch="develop")
    repository.commit({"pyproject.toml": PYPROJECT, "backend.py": BACKEND, "VERSION": "9.1"})

    def side():
        text = f"gensim@git+{repository.folder.as_uri()}@develop"
        return choose_side(text, AdapterOptions(), untimed(tmp_path), silent)

    first = side()
    assert (first.version(), side().options.interpreter) == ("9.1", first.options.interpreter)
    repository.commit({"VERSION": "9.2"})
    assert side().version() == "9.2"


@pytest.mark.slow
@pytest.mark.extended
def test_a_base_whose_dependencies_the_head_refuses_gets_those_of_the_head(tmp_path, monkeypatch):
    for version in "12":
        with zipfile.ZipFile(tmp_path / f"helper-{version}-py3-none-any.whl", "w") as wheel:
            info = f"helper-{version}.dist-info"
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: helper\nVersion: {version}\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", "")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    repository = Repository.new(tmp_path / "a@b")
    repository.commit({"pyproject.toml": PYPROJECT, "backend.py": BACKEND, "VERSION": "1", "NEEDS": "helper"})
    repository.commit({"VERSION": "2", "NEEDS": "helper<2"})

    def build(ref):
        text = f"gensim@{repository.folder}@{ref}"
        return partial(choose_side, text, AdapterOptions(), untimed(tmp_path), silent)

    base, head, _ = on_same_dependencies(build("main@{1}"), build("main"))
    assert (base.version(), head.version()) == ("1", "2")
    assert base.dependencies() == head.dependencies() == {"helper": "1"}


def side_with(folder, **versions):
    venv.create(folder, symlinks=True)
    asks = ["NumPy>=1", "smart_open", "scipy", "absent", "pytest; extra == 'test'"]
    for name, version in versions.items():
        info = Path(sysconfig.get_path("purelib", "venv", {"base": folder}), f"{name}-{version}.dist-info")
        info.mkdir()
        requires = "".join(f"Requires-Dist: {one}\n" for one in asks if name == "gensim")
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}")
    return choose_side(f"gensim@{folder}", AdapterOptions(), untimed(folder), silent)


def test_dependencies_that_differ_between_the_sides_are_named(tmp_path):
    old = side_with(tmp_path / "old", gensim="1", numpy="1.26", smart_open="6", scipy="1.13", pytest="7")
    new = side_with(tmp_path / "new", gensim="2", numpy="2.4", smart_open="7", scipy="1.13", pytest="8")
    (warning,) = map(str, other_dependencies(old, new))
    assert re.findall(r"([\w-]+) \((\S+) to (\S+)\)", str(warning)) == [
        ("numpy", "1.26", "2.4"),
        ("smart-open", "6", "7"),
    ]
    assert list(other_dependencies(old, old)) == []
