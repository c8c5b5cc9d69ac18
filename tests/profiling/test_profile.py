"""Real trainings under real profilers."""

import json
import platform
import re
import shutil
import signal
import subprocess
import sys

import psutil
import pytest

import w2vbench
from tests.user import all_gone, finish, hanging_pids, wait_until

TINY = ("--corpus", "planted:100k", "--settings", "sg-hs", "--size", "16")

# The slowdowns are in threads of a subprocess, while the others wait.
PYTHON = """
import hashlib, multiprocessing, sys, threading, time

def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(10_000))

def sleepy():
    time.sleep({slowdown})

def hashing():
    end = time.thread_time() + {slowdown}
    while time.thread_time() < end:
        hashlib.pbkdf2_hmac("sha512", b"", b"", 10_000)

def work():
    spin(0.5)
    for target in sleepy, hashing:
        thread = threading.Thread(target=target)
        thread.start()
        thread.join()

process = multiprocessing.get_context("fork").Process(target=work)
process.start()
process.join()
open(sys.argv[1], "w").close()
"""
C = """
#include <stdio.h>
volatile long sink;
__attribute__((noinline)) void steady(void) { for (long i = 0; i < 100000000; i++) sink = sink * 3 + i; }
__attribute__((noinline)) void planted(void) { for (long i = 0; i < TURNS; i++) sink = sink * 5 + i; }
int main(int count, char **words) { steady(); planted(); return fclose(fopen(words[1], "w")); }
"""
JAVA = """
public class Trainer {
    static long planted(long x) {
        for (long i = 0; i < 300_000_000L; i++) x = x * 31 + (x >> 7);
        return x;
    }
    public static void main(String[] words) throws Exception {
        var pipe = java.nio.channels.Pipe.open();
        var waiting = new Thread(() -> {
            try { pipe.source().read(java.nio.ByteBuffer.allocate(1)); } catch (Exception closed) {}
        });
        waiting.setDaemon(true);
        waiting.start();
        java.nio.file.Files.writeString(java.nio.file.Path.of(words[0]), "" + planted(1));
    }
}
"""
# Runs a command with ptrace and perf events refused, as a container's seccomp profile does.
CONFINED = """
import ctypes, errno, os, struct, sys
rules = [(0x20, 0, 0, 0)]
for call in 101, 298, 310:
    rules += [(0x15, 0, 1, call), (0x06, 0, 0, 0x50000 | errno.EPERM)]
rules.append((0x06, 0, 0, 0x7FFF0000))
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
prctl = ctypes.CDLL(None).prctl
assert prctl(38, 1, 0, 0, 0) == prctl(22, 2, struct.pack("HP", len(rules), ctypes.addressof(code)), 0, 0) == 0
os.execv(sys.executable, [sys.executable, "-m", "w2vbench", *sys.argv[1:]])
"""

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="py-spy needs root on macOS, which has no perf"
)


def side(folder, name, *command):
    path = folder / f"{name}.toml"
    path.write_text(
        f'name = "mine"\ncommand = {json.dumps([*command, "{output}"])}\nobjectives = ["sg-hs"]\n'
    )
    return path


def python_side(folder, name, slowdown):
    (folder / f"{name}.py").write_text(PYTHON.format(slowdown=slowdown))
    return side(folder, name, sys.executable, f"./{name}.py")


def native_side(folder, name, turns):
    compile_c = ["cc", "-O2", f"-DTURNS={turns}", "-x", "c", "-", "-o", folder / name]
    subprocess.run(compile_c, input=C, text=True, check=True)
    return side(folder, name, f"./{name}")


def profile(user, *words):
    outcome = user.call("profile", *words, *TINY, "--json")
    if "perf cannot profile here" in outcome.err or "perf, which is not on the PATH" in outcome.err:
        pytest.skip(outcome.err)
    assert outcome.status == 0, outcome.text
    return json.loads(outcome.out)


@pytest.mark.slow
def test_gensim_is_sampled_without_the_gil_and_never_enters_the_history(tmp_path):
    bench = w2vbench.Bench("planted:100k", output_dir=tmp_path, progress=False)
    # Ten epochs give the kernel dozens of samples. In one, the imports can outrank it by chance.
    profiles = bench.profile("gensim", epochs=10, sample=0)

    (gensim,) = profiles.sides
    assert (profiles.ok, gensim.profiler, profiles.setting[:5]) == (True, "py-spy", "sg-ns")
    assert "w2v_fast_sentence_sg_neg" in [one.function for one in gensim.functions[:10]]
    assert "w2v_fast_sentence_sg_neg" in repr(profiles)
    saved = json.loads(gensim.speedscope.read_text())
    (graph,) = saved["profiles"]
    assert sum(graph["weights"]) == pytest.approx(gensim.sampled_s)
    assert max(map(max, graph["samples"])) == len(saved["shared"]["frames"]) - 1
    assert not any("/" in frame["file"] for frame in saved["shared"]["frames"])
    assert not list(tmp_path.glob("history/*/*"))
    with pytest.raises(w2vbench.InputError, match="nothing to save"):
        bench.save()


@pytest.mark.slow
def test_slowdowns_in_python_are_named_and_those_who_wait_for_them_are_not(user):
    found = profile(user, python_side(user.folder, "old", 0), python_side(user.folder, "new", 1))

    first, second, *others = found["changes"]
    assert {first["function"], second["function"]} == {"sleepy", "hashing"}
    assert second["change_s"] > second["noise_s"]
    assert others[0]["change_s"] < second["change_s"] / 2
    (spin,) = (one for one in others if one["function"] == "spin")
    assert min(spin["base_s"], spin["head_s"]) > 0


@pytest.mark.slow
def test_a_slowdown_in_a_native_program_is_named(user):
    found = profile(user, native_side(user.folder, "old", 1), native_side(user.folder, "new", 400_000_000))

    assert [one["profiler"] for one in found["sides"]] == ["perf", "perf"]
    assert found["changes"][0]["function"] == "planted"
    assert [one["function"] for one in found["changes"]].count("steady") == 1


@pytest.mark.slow
def test_a_java_program_behind_a_script_gets_the_flight_recorder(user, require):
    require("dl4j")  # for its JDK
    (user.folder / "Trainer.java").write_text(JAVA)
    subprocess.run(["javac", "Trainer.java"], cwd=user.folder, check=True)
    (user.folder / "train.sh").write_text('exec java -cp "$(dirname "$0")" Trainer "$@"\n')

    (java,) = profile(user, side(user.folder, "mine", "sh", "./train.sh"))["sides"]

    assert (java["profiler"], java["functions"][0]["function"]) == ("jfr", "Trainer.planted")


def test_a_crash_is_reported_though_py_spy_ends_well(user):
    outcome = user.call("profile", user.actor("crash")[1], *TINY)
    assert outcome.status == 1
    assert "exited with status 1" in outcome.out
    assert "out of [bold]cheese" in outcome.out


def test_a_crash_before_py_spy_finds_python_is_not_hidden_by_its_backtrace(user, monkeypatch):
    monkeypatch.setenv("RUST_BACKTRACE", "1")
    (user.folder / "early.toml").write_text(
        'name = "early"\nobjectives = ["sg-hs"]\n'
        'command = ["sh", "-c", "echo no | tr no NO; exit 1", "{corpus}", "{output}"]\n'
    )
    outcome = user.call("profile", "early.toml", "--profiler", "py-spy", *TINY)
    assert outcome.status == 1
    assert re.search(r"^\s*NO$", outcome.out, re.MULTILINE)


@pytest.mark.slow
@pytest.mark.parametrize(("ending", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_no_process_is_left(user, ending, status):
    pids = user.folder / "pids"
    process = user.start("profile", user.actor("hang", pids)[1], *TINY)
    hanging_pids(pids)
    descendants = psutil.Process(process.pid).children(recursive=True)
    assert "py-spy" in [one.name() for one in descendants]

    process.send_signal(ending)

    assert finish(process).status == status
    wait_until(lambda: all_gone(one.pid for one in descendants))


@pytest.mark.skipif(
    platform.machine() != "x86_64", reason="the numbers of the system calls are those of x86-64"
)
@pytest.mark.parametrize(("profiler", "remedy"), [("py-spy", "SYS_PTRACE"), ("perf", "perf_event_paranoid")])
def test_a_system_that_forbids_profiling_gets_a_remedy(user, profiler, remedy):
    if profiler == "perf" and not shutil.which("perf"):
        pytest.skip("perf is not installed")
    words = [sys.executable, "-c", CONFINED, "profile", "gensim", "--profiler", profiler, *TINY]
    done = subprocess.run(words, cwd=user.folder, capture_output=True, text=True)
    assert done.returncode == 2
    assert remedy in done.stderr.splitlines()[0]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"profiler": "perf"}, "apt-get install linux-perf"),
        ({"profiler": "jfr"}, "part of a JDK"),
        ({"profiler": "pyspy"}, "did you mean py-spy"),
        ({"size": [8, 16]}, "give one of each setting"),
    ],
)
def test_what_is_missing_or_mistyped_is_explained(tmp_path, monkeypatch, keywords, message):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    with pytest.raises(w2vbench.InputError, match=message):
        w2vbench.Bench("planted:100k", output_dir=tmp_path, progress=False).profile("gensim", **keywords)
