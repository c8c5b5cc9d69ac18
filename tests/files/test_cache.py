import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from w2vbench.files.cache import cache_root, cached_folder
from w2vbench.messages import InputError, silent


def test_racing_callers_build_once():
    builds = []

    def build(folder):
        builds.append(folder)
        time.sleep(0.2)
        (folder / "done").touch()

    with ThreadPoolExecutor() as pool:
        folders = list(pool.map(lambda _: cached_folder("test/race", build, silent), range(4)))
    assert len(builds) == 1
    assert all((folder / "done").exists() for folder in folders)


def test_an_interrupted_build_leaves_nothing():
    def build(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached_folder("interrupted/entry", build, silent)
    assert not [path for path in (cache_root() / "interrupted").iterdir() if path.suffix != ".lock"]


def test_an_unusable_cache_names_the_remedy(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("W2VBENCH_CACHE", str(tmp_path / "file"))
    with pytest.raises(InputError, match="set W2VBENCH_CACHE"):
        cached_folder("test/entry", print, silent)
