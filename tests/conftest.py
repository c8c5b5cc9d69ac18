import gc
import os
import signal
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import settings

from tests.user import User
from w2vbench.frameworks.contract import AdapterOptions
from w2vbench.frameworks.registry import BUILT_IN, why_unavailable
from w2vbench.machine import gpu_names

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=50)
settings.load_profile("seeded")

# Without the optimising compiler and the checking of classes, a JVM's short training takes far less CPU time.
_BRIEF_JVM = "-XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -XX:-PrintWarnings"
_BRIEF_JVM += " -XX:+UseTransparentHugePages" if sys.platform == "linux" else ""


# Started last, one of these would keep a worker busy long after the others have finished.
_LONGEST_FILES = ("test_conformance.py", "test_spark.py", "test_wheel.py", "test_sides.py")
# These need a JVM, TensorFlow, PyTorch, a browser, a profiler or new environments.
_HEAVY_FILES = (
    "test_conformance.py",
    "test_gpu_trainers.py",
    "test_gpu.py",
    "test_spark.py",
    "test_requires.py",
    "test_sides.py",
    "test_missing_tools.py",
    "test_page.py",
    "test_wheel.py",
    "test_profile.py",
    "test_simd_builds.py",
    "test_encoder.py",
    "test_scores.py",
)
# These check time and memory closely, so nothing may run beside them.
_MEASURING_FILES = (
    "test_fair_turns.py",
    "test_turns.py",
    "test_memory.py",
    "test_child.py",
    "test_suspension.py",
)


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    """Mark whole files. Put the longest files first, and those without a slow test last."""
    for item in items:
        for marker, files in ("heavy", _HEAVY_FILES), ("measuring", _MEASURING_FILES):
            if item.path.name in files:
                item.add_marker(marker)
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: (item.path.name not in _LONGEST_FILES, item.path not in slow))


def pytest_collection_finish():
    gc.freeze()  # the libraries' objects stay to the end, and walking them makes each collection slow


def pytest_configure(config):
    config.option.loadscopereorder = False  # xdist would start with the files that have the most tests
    config.addinivalue_line(
        "markers", "slow: left out of `make test-quick`, as all that need a JVM or TensorFlow are"
    )
    config.addinivalue_line("markers", "heavy: left to `make test-more`, to keep `make test` short")
    config.addinivalue_line("markers", "measuring: run by `make test-more` with nothing beside it")
    config.addinivalue_line("markers", "extended: slow, and left to `make test-all` and tox to keep CI short")


@pytest.fixture(scope="session", autouse=True)
def _own_surroundings(tmp_path_factory):
    # A shell starts a background job deaf to Ctrl-C, and our children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.MonkeyPatch.context() as patch:
        # xdist's workers share one cache, so that each corpus and build is made once.
        own = tmp_path_factory.getbasetemp()
        cache = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "cache"
        cache.mkdir(exist_ok=True)
        patch.setenv("W2VBENCH_CACHE", str(cache))
        patch.setenv("JAVA_TOOL_OPTIONS", f"{os.environ.get('JAVA_TOOL_OPTIONS', '')} {_BRIEF_JVM}")
        patch.setenv("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin; a training gets its own number
        patch.setenv("TF_USE_LEGACY_KERAS", "1")  # it then imports no Keras, which our trainer does not use
        yield


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)


@pytest.fixture(scope="session")
def require():
    """Returns a framework by name, or skips the test if it cannot run. CI names those for which that is a failure."""

    def framework(name):
        adapter = next(adapter for adapter in BUILT_IN if adapter.name == name)(
            AdapterOptions(has_gpu=bool(gpu_names()))
        )
        if problem := why_unavailable(adapter):
            required = name in os.environ.get("W2VBENCH_REQUIRE_FRAMEWORKS", "").split()
            (pytest.fail if required else pytest.skip)(f"{name} cannot run: {problem}")
        return adapter

    return framework


@pytest.fixture
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves the test's folder on loopback, for downloads into an empty cache."""
    monkeypatch.setenv("W2VBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()
