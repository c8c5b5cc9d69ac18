"""A wheel, built through the sdist and installed without extras."""

import os
import sys
import zipfile

import pytest

from tests.deployment.installed import Installed, succeed
from tests.user import CHECKOUT, QUICK, User, code_blocks

pytestmark = pytest.mark.slow

SMALL = "epochs=2, size=16, min_count=10"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    succeed(sys.executable, "-m", "build", "--installer", "uv", "--outdir", folder, CHECKOUT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    return Installed.from_requirement(wheel, tmp_path_factory.mktemp("environment"))


# This comes first because it leaves byte code, which `w2vbench run` would compile anew each time.
@pytest.mark.extended
def test_the_manuals_python_runs_outside_the_checkout(installed, tmp_path):
    trainer = dict(reversed(code_blocks("add-a-trainer.md")))
    trainer["toml"] = trainer["toml"].replace('name = "floret"', 'name = "mine"')
    script, conftest, test, own_bench = (code for kind, code in code_blocks("python.md") if kind == "python")
    briefly = script.replace("time_budget=60", "time_budget=1, rounds=2").replace("rounds=3", "rounds=1")
    briefly = briefly.replace("epochs=2", SMALL)
    files = {"train.py": trainer["python"], "mine.toml": trainer["toml"], "script.py": briefly}
    for name, code in (files | {"conftest.py": conftest, "test_mine.py": test}).items():
        (tmp_path / name).write_text(code)
    here = {"cwd": tmp_path, "PATH": f"{installed.environment / 'bin'}:{os.environ['PATH']}"}

    first, *findings, last = succeed("python", "script.py", **here).splitlines()
    ok, _, _, wordsim353, vectors = first.split()
    assert (ok, vectors) == (
        "True",
        f"{tmp_path}/out/vectors/gensim-sg-ns+epochs2+size16+min_count10-wiki-sample.txt",
    )
    assert float(last) == pytest.approx(float(wordsim353))
    assert {"time", "memory", "wordsim353"} < {line.split()[0] for line in findings if line}
    assert any(line.startswith(("Use gensim", "Use mine")) for line in findings)
    succeed("w2vbench", "report", "out", "--output", "report.html", **here)

    assert "1 passed" in succeed("pytest", "--benchmark-autosave", **here)
    assert User(tmp_path).records()["mine"]["corpus"]["name"] == "wiki-sample"
    (tmp_path / "test_own.py").write_text(f"{own_bench}\ndef test_it(bench): assert 'planted' in repr(bench)")
    assert "1 passed" in succeed("pytest", "test_own.py", **here)

    with pytest.raises(AssertionError, match="No module named 'floret'"):
        succeed("python", "-c", "import floret", **here)


def test_it_runs_gensim_from_any_folder_and_writes_nothing_into_its_suite(installed, tmp_path):
    (suite,) = installed.environment.glob("lib/*/site-packages/w2vbench/_suite")
    before = set(suite.rglob("*"))
    (tmp_path / "conftest.py").write_text("raise SystemExit('the conftest of another project was read')")
    installed.check_that_gensim_runs(tmp_path)
    installed.run(tmp_path, "-m", "gensim", "-n", "2")
    assert set(suite.rglob("*")) == before


def test_its_ids_are_those_of_the_checkout(installed, user):
    def ids(output):
        return [line for line in output.splitlines() if "::" in line]

    assert ids(installed.run(user.folder, "--co", "-q")) == ids(user.run(*QUICK, "--co", "-q").out) != []


def test_it_holds_the_sources_of_dl4js_trainer(wheel):
    names = {name.rpartition("/")[2] for name in zipfile.ZipFile(wheel).namelist()}
    assert {"pom.xml", "Train.java", "spark-log4j2.properties"} < names


def test_it_leaves_other_projects_flags_alone(installed, tmp_path):
    (tmp_path / "conftest.py").write_text("def pytest_addoption(parser): parser.addoption('--workers')")
    (tmp_path / "test_it.py").write_text(
        "def test_it(pytestconfig): assert pytestconfig.option.workers == 'many'"
    )
    assert "1 passed" in succeed(installed.environment / "bin/pytest", "--workers=many", cwd=tmp_path)
    assert not (tmp_path / "persistent").exists()
