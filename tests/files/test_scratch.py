import subprocess
import sys

from w2vbench.files.writing import clear_leftovers, scratch_path

KILLED_MIDWAY = """
import os, pathlib, sys
from w2vbench.files.cache import cached_folder
from w2vbench.files.writing import atomic_write

def build(folder):
    (folder / "link").symlink_to(pathlib.Path("work-mine").absolute())
    with atomic_write(pathlib.Path("run.json")):
        os.kill(os.getpid(), 9)

cached_folder("entry", build, print)
"""


def test_only_what_a_dead_process_left_is_cleared(tmp_path, monkeypatch):
    monkeypatch.setenv("W2VBENCH_CACHE", str(tmp_path))
    (tmp_path / "work-mine").mkdir()
    for name in "work-mine/notes", "thesis.partial", ".0123456789ab.partial", "entry.lock":
        (tmp_path / name).touch()
    with scratch_path(tmp_path, "work-") as live:
        live.mkdir()
        before = set(tmp_path.rglob("*"))
        killed = subprocess.run([sys.executable, "-c", KILLED_MIDWAY], cwd=tmp_path, check=False)
        assert killed.returncode == -9
        assert len(set(tmp_path.glob("*.partial")) - before) == 2
        clear_leftovers(tmp_path)
        assert set(tmp_path.rglob("*")) == before
    assert not list(tmp_path.glob(f"{live.name}*"))
