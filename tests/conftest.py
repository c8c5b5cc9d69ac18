import os

import pytest
from hypothesis import settings

from tests.user import User
from w2vbench.frameworks.contract import Options
from w2vbench.frameworks.registry import BUILT_IN, why_unavailable
from w2vbench.measure.gpu import gpu_names

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("W2VBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)


@pytest.fixture(scope="session")
def require():
    """Returns a framework by name, or skips the test if it cannot run. In CI that is a failure."""

    def framework(name):
        adapter = next(adapter for adapter in BUILT_IN if adapter.name == name)(
            Options(has_gpu=bool(gpu_names()))
        )
        if problem := why_unavailable(adapter):
            required = os.environ.get("W2VBENCH_REQUIRE_FRAMEWORKS") and adapter.device == "cpu"
            (pytest.fail if required else pytest.skip)(f"{name} cannot run: {problem}")
        return adapter

    return framework


@pytest.fixture
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
