"""scripts/set_up, in a folder of its own, with an index on loopback in place of the usual one."""

import json
import sys
import zipfile

import pytest

from tests.deployment.installed import call, succeed
from tests.user import CHECKOUT

STEP = """
import json, pathlib, sys
from pip_settings import uv_settings
from steps import Step, run_step

step = Step("it", "Doing it", json.loads(sys.argv[1]))
sys.exit(not run_step(step, pathlib.Path("it.log"), uv_settings(sys.executable)))
"""


@pytest.fixture
def take_step(tmp_path):
    pytest.importorskip("pip")  # tox's environments have none

    def take(*commands, **environment):
        words = sys.executable, "-c", STEP, json.dumps(commands)
        return call(*words, cwd=tmp_path, PYTHONPATH=str(CHECKOUT / "scripts/set_up"), **environment)

    return take


def test_a_step_takes_one_line_and_shows_its_log_only_if_it_fails(take_step, tmp_path):
    done = take_step(["echo", "chatter"])
    assert (done.returncode, done.stdout.count("\n"), done.stderr) == (0, 1, "")
    assert "chatter" in (tmp_path / "it.log").read_text()

    done = take_step(["sh", "-c", "seq 100; exit 1"], ["touch", "went-on"])
    assert (done.returncode, done.stdout.split()[-1]) == (1, "FAILED")
    assert done.stderr.startswith("Its log, it.log, ends:\n  76\n")
    assert not (tmp_path / "went-on").exists()


@pytest.mark.parametrize("where", ["file", "variable", "find-links"])
def test_uv_installs_from_where_pip_is_set_to(take_step, tmp_path, server, where):
    (folder := tmp_path / "only-here").mkdir()
    with zipfile.ZipFile(folder / "only_here-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr(
            "only_here-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: only-here\nVersion: 1\n"
        )
        wheel.writestr("only_here-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("only_here-1.dist-info/RECORD", "")
    index = server if where == "file" else f"{server}/nothing"
    (tmp_path / "pip.conf").write_text(f"[global]\nquiet = 1\nindex-url = {index}\n")
    variables = {
        "file": {},
        "variable": {"PIP_INDEX_URL": server},
        "find-links": {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": f"{tmp_path}/absent {folder}"},
    }[where]
    succeed(sys.executable, "-m", "venv", "--without-pip", tmp_path / "new")

    done = take_step(
        [
            sys.executable,
            "-m",
            "uv",
            "pip",
            "install",
            "--no-cache",
            "--python",
            "new/bin/python",
            "only-here",
        ],
        **{"PIP_CONFIG_FILE": "pip.conf", "PIP_INDEX_URL": ""} | variables,
    )

    assert done.returncode == 0, done.stderr
    assert list(tmp_path.glob("new/lib/*/site-packages/only_here-1.dist-info"))
