"""`tox -e playbook`: the playbook over real SSH, with an sshd on loopback for each host."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests.deployment.installed import call, copy_of_checkout, succeed
from tests.user import wait_until
from w2vbench.corpus.sources import built_in_corpus
from w2vbench.messages import silent


@contextmanager
def sshd(folder, key):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    options = {
        "ListenAddress": f"127.0.0.1:{port}",
        "HostKey": key,
        "AuthorizedKeysFile": f"{key}.pub",
        "PasswordAuthentication": "no",
        "StrictModes": "no",
        "PidFile": "none",
        "Subsystem": "sftp internal-sftp",
    }
    config = folder / f"sshd-{port}"
    config.write_text("".join(f"{name} {value}\n" for name, value in options.items()))
    with psutil.Popen([shutil.which("sshd") or "/usr/sbin/sshd", "-D", "-f", config]) as server:
        try:
            wait_until(lambda: server.net_connections())
            yield server, port
        finally:
            for process in [*server.children(), server]:
                process.kill()


@pytest.fixture
def servers(tmp_path):
    """Two hosts that work, and one whose Python is missing."""
    succeed("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key := tmp_path / "key")
    corpus = shutil.copy(built_in_corpus("planted:1m").fetch(silent).text, tmp_path / "my corpus.txt")
    with ExitStack() as stack:
        started = {name: stack.enter_context(sshd(tmp_path, key)) for name in ("small", "large", "broken")}
        own = {
            "small": {"w2vbench_platform": "small 'one'", "w2vbench_price_per_hour": 0.1},
            "large": {"w2vbench_price_per_hour": 2},
            "broken": {"w2vbench_python": "absent-python"},
        }
        hosts = {
            name: {"ansible_port": port, "w2vbench_folder": str(tmp_path / name), **own[name]}
            for name, (_, port) in started.items()
        }
        shared = {
            "ansible_host": "127.0.0.1",
            "ansible_ssh_private_key_file": str(key),
            "ansible_ssh_args": f"-o UserKnownHostsFile={tmp_path}/known -o StrictHostKeyChecking=accept-new",
            "ansible_python_interpreter": sys.executable,
            "w2vbench_python": sys.executable,
            "w2vbench_packages": [],
            "w2vbench_extras": ["originalc"],
            "w2vbench_corpus": str(corpus),
            "w2vbench_flags": [
                "--frameworks",
                "gensim",
                "originalc",
                "--settings",
                "sg-hs",
                "--size",
                16,
                "--rounds",
                1,
            ],
        }
        inventory = {"all": {"children": {"machines": {"vars": shared, "hosts": hosts}}}}
        (tmp_path / "inventory.json").write_text(json.dumps(inventory))
        yield [server for server, _ in started.values()]


def test_a_dropped_connection_and_a_broken_host_lose_nothing(servers, tmp_path):
    checkout = copy_of_checkout(tmp_path / "checkout")
    play = [
        Path(sys.executable).with_name("ansible-playbook"),
        "-i",
        "inventory.json",
        checkout / "ansible/benchmark.yml",
    ]

    def both_have(pattern):
        return len(list(tmp_path.glob(f"*/job-*/{pattern}"))) >= 2

    with subprocess.Popen(play, cwd=tmp_path, stdin=subprocess.DEVNULL) as first:
        wait_until(lambda: both_have("log") or first.poll() is not None, timeout_s=900)
        assert both_have("log")
        assert not both_have("status")
        for process in [
            *psutil.Process(first.pid).children(),
            first,
            *(c for one in servers for c in one.children()),
        ]:
            with suppress(psutil.Error):
                process.kill()
    wait_until(lambda: both_have("status"), timeout_s=900)

    second = call(*play, cwd=tmp_path)

    print(second.stdout[-1_500:])
    assert second.returncode == 2  # for the broken host
    assert len(list(tmp_path.glob("*/job-*/persistent/runs/*"))) == 2  # nothing was trained twice
    page = (checkout / "persistent/hosts/report.html").read_text()
    for words in ("Machines side by side", "Cheapest", "gensim on small &#39;one&#39;", "originalc on large"):
        assert words in page
