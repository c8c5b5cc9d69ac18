"""A trainer that brings its own environment. Its packages are made here, so pip needs no network."""

import json
import re
import tomllib
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.user import ANY_QUALITY, CHECKOUT, QUICK, code_blocks

pytestmark = pytest.mark.slow

ACTOR = Path(__file__).parent.parent / "actor.py"
EXAMPLES = sorted(CHECKOUT.glob("examples/*/*.toml"))


@pytest.fixture(autouse=True)
def _no_index(tmp_path, monkeypatch, request):
    if not request.node.get_closest_marker("extended"):
        monkeypatch.setenv("PIP_NO_INDEX", "1")
        monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))


def write_wheel(folder, name, version, needs=""):
    """Its program, which has its name, writes random vectors."""
    program = f"import runpy\ndef main():\n    runpy.run_path({str(ACTOR)!r}, run_name='__main__')\n"
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", program)
        wheel.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}"
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/entry_points.txt", f"[console_scripts]\n{name} = {name}:main\n")
        wheel.writestr(f"{info}/RECORD", "")


def trainer(user, name, *requires):
    command = ["outsider", "random", "{corpus}", "{output}", "{size}", "{min_count}"]
    keys = {"name": name, "objectives": ["sg-hs"], "requires": requires, "command": command}
    (user.folder / f"{name}.toml").write_text("".join(f"{key} = {json.dumps(keys[key])}\n" for key in keys))
    return "--add-framework", f"{name}.toml"


def test_its_programs_come_first_its_versions_are_saved_and_a_missing_package_is_a_skip(user):
    write_wheel(user.folder, "outsider", "1.5", "Requires-Dist: helper\n")
    write_wheel(user.folder, "helper", "0.2")
    flags = (*QUICK, *ANY_QUALITY, *trainer(user, "mine", "outsider==1.5"), "--frameworks", "mine")

    outcome = user.run(*flags, *trainer(user, "absent", "outsider==9"))

    assert outcome.status == 0, outcome.text
    record = user.records()["mine"]
    assert (record["framework_version"], record["dependencies"]["helper"]) == ("1.5", "0.2")
    assert not find_spec("outsider")
    (skip,) = user.saved()["w2vbench"]["skips"]
    assert "No matching distribution found for outsider==9" in skip["reason"]
    assert skip["reason"] in outcome.out
    assert str(user.folder) not in json.dumps(user.saved())

    for wheel in user.folder.glob("*.whl"):  # the environment is cached
        wheel.unlink()
    assert user.run(*flags).status == 0
    assert user.records()["mine"]["code_sha256"] == record["code_sha256"]


def test_an_exports_script_never_fetches_a_local_package_by_its_name(user):
    write_wheel(user.folder, "outsider", "1.5", "Requires-Dist: helper\n")
    write_wheel(user.folder, "helper", "0.2")
    _, side = trainer(user, "mine", "./outsider-1.5-py3-none-any.whl")
    outcome = user.call("export", side, *QUICK[:-2], *ANY_QUALITY, "--output", "model")
    assert outcome.status == 0, outcome.text
    script = (user.folder / "model/train.sh").read_text()
    assert "your own build of outsider" in script
    assert "outsider" not in re.search("`pip install (.*helper==0.2.*)`", script)[1]


def test_a_trainer_that_stops_installing_fails_both_gates(user):
    write_wheel(user.folder, "outsider", "1.5")
    flags = (*QUICK, *ANY_QUALITY, *trainer(user, "mine", "outsider==1.5"), "--frameworks", "mine")
    assert user.run(*flags).status == 0
    (user.folder / "mine.toml").rename(user.folder / "old.toml")
    trainer(user, "mine", "outsider==9")

    gated = user.run(*flags, "--fail-on-regression")
    assert (gated.status, "has regressed" in gated.out) == (1, True), gated.text
    paired = user.call("ab", "old.toml", "mine.toml", *QUICK, *ANY_QUALITY, "--json")
    assert (paired.status, {one["verdict"] for one in json.loads(paired.out)}) == (1, {"regressed"})


def test_the_manual_has_the_example_as_it_is():
    blocks = [text for _, text in code_blocks("add-a-trainer.md")]
    for name in "floret.toml", "train.py":
        assert (CHECKOUT / "examples/floret" / name).read_text() in blocks


@pytest.mark.extended
@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_each_example_passes_the_check(user, example):
    file = tomllib.loads(example.read_text())
    if "method" in file:
        outcome = user.run(*QUICK, "--add-framework", example, "--frameworks", "simd")
        assert (outcome.status, "planted_similarity_all" in user.saved_paths()[0].read_text()) == (0, True), (
            outcome.text
        )
    else:
        outcome = user.call("check", example)
        assert f"{file['name']} passes" in outcome.out, outcome.text
