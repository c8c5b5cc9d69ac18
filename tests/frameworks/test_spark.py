"""Spark on a real standalone cluster, with a master and two workers on loopback. test_conformance has local runs."""

import os
import re
import shutil
import socket
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

import psutil
import pytest

import w2vbench
from tests.user import QUICK, wait_until
from w2vbench.run.training import blank_record

pytestmark = pytest.mark.slow

SPARK = (*QUICK, "--frameworks", "spark", "--workers", "2", "--epochs", "1")


@dataclass
class Cluster:
    url: str
    folder: Path
    hides_corpora: bool


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def cluster(require, tmp_path_factory):
    require("spark")
    folder, home = tmp_path_factory.mktemp("cluster"), distribution("pyspark").locate_file("pyspark")
    url = f"spark://127.0.0.1:{free_port()}"
    environment = os.environ | {
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_DIRS": str(folder),
        "SPARK_SCALA_VERSION": "2.13",
        "SPARK_DAEMON_JAVA_OPTS": "-Dspark.master.rest.enabled=false",
    }
    # Workers on other machines would not see our cache, so where the system allows it these do not either.
    corpora = Path(os.environ["W2VBENCH_CACHE"], "corpora")
    corpora.mkdir(exist_ok=True)
    hiding = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', corpora]
    can_hide = (
        bool(shutil.which("unshare"))
        and subprocess.run([*hiding, "true"], capture_output=True).returncode == 0
    )
    daemons = []

    def start(name, kind, *flags, prefix=()):
        command = [*prefix, "bash", home / "bin/spark-class", f"org.apache.spark.deploy.{kind}"]
        with (folder / f"{name}.log").open("wb") as log:
            addresses = ["--host", "127.0.0.1", "--webui-port", "0"]
            daemons.append(
                psutil.Popen([*command, *addresses, *flags], env=environment, stdout=log, stderr=log)
            )

    def master_said(text, times):
        wait_until(lambda: (folder / "master.log").read_text().count(text) >= times)

    try:
        start("master", "master.Master", "--port", url.rpartition(":")[2])
        master_said("I have been elected leader", 1)
        for name in ("one", "two"):
            flags = ("--cores", "1", "--memory", "2g", "--work-dir", folder / name, url)
            start(name, "worker.Worker", *flags, prefix=hiding if can_hide else ())
        master_said("Registering worker", 2)
        yield Cluster(url, folder, can_hide)
    finally:
        for process in [
            process for daemon in daemons for process in (daemon, *daemon.children(recursive=True))
        ]:
            with suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(daemons)


@pytest.mark.extended
def test_a_cluster_trains_on_a_staged_corpus(user, cluster):
    stage = user.folder / "shared disk"
    outcome = user.run(
        *SPARK, "--spark-master", cluster.url, "--spark-stage", f"file://{stage}", "--spark-partitions", "3",
        "--spark-conf", "spark.app.name=from-the-flag", "--jvm-heap", "700m",
    )  # fmt: skip
    assert outcome.status == 0, outcome.text
    record = user.records()["spark"]
    assert record["rounds"][0]["quality"]["planted_similarity"] > 0.7
    assert record["ignored"] == []
    # The driver's JVM is measured beside the Python that starts it.
    assert record["rounds"][0]["peak_memory_mib"] > record["rounds"][0]["peak_rss_mib"] > 200
    assert re.fullmatch("[0-9a-f]{12}", record["details"].pop("cluster"))
    assert record["details"] == {
        "partitions": "3",
        "heap": "700m",
        "memory and CPU time": "of the driver alone",
    }
    assert "of the driver alone" in outcome.out
    assert str(user.folder) not in " ".join(record["command"])
    assert "Registering app from-the-flag" in (cluster.folder / "master.log").read_text()
    executor_logs = [log.read_text() for log in cluster.folder.glob("*/app-*/*/stderr")]
    assert len([log for log in executor_logs if re.search(r"Running task \d", log)]) == 2


@pytest.mark.extended
def test_executors_that_cannot_read_the_corpus_are_explained(user, cluster):
    if not cluster.hides_corpora:
        pytest.skip("needs a mount namespace")
    outcome = user.run(*SPARK, "--spark-master", cluster.url, "--workers", "1")
    assert (outcome.status, user.records()["spark"]["status"]) == (1, "crashed")
    assert re.search("executors cannot read file://.*Pass --spark-stage", outcome.out, re.DOTALL)


@pytest.mark.extended
def test_a_stage_that_pips_spark_cannot_reach_is_explained(user, require):
    require("spark")
    outcome = user.run(*SPARK, "--spark-stage", "hdfs:///tmp")
    assert outcome.status == pytest.ExitCode.USAGE_ERROR
    assert re.search("no host.*hdfs://NAMENODE:PORT/FOLDER", outcome.err, re.DOTALL)


@pytest.mark.parametrize(
    ("setting", "keywords", "message"),
    [
        ("sg-ns", {}, "spark has only sg-hs"),
        ("sg-hs", {"size": 100_000, "min_count": 1}, "under 2³¹"),
        ("sg-hs", {"spark_conf": ["spark.cores.max"]}, "cannot read 'spark.cores.max'"),
        ("sg-hs", {"spark_master": "somewhere"}, "spark://HOST:7077"),
        ("sg-hs", {"jvm_heap": "4"}, "512m or 4g"),
    ],
    ids=["objective", "size", "conf", "master", "heap"],
)
def test_what_spark_cannot_do_is_refused_before_training(tmp_path, require, setting, keywords, message):
    require("spark")
    with pytest.raises(w2vbench.InputError, match=message):
        w2vbench.Bench(output_dir=tmp_path, progress=False).train("spark", setting, **keywords)


def test_details_tell_clusters_apart_and_name_no_host(tmp_path, require, monkeypatch):
    require("spark")
    bench = w2vbench.Bench("planted:4k", output_dir=tmp_path, progress=False)

    def cluster_of(**keywords):
        record = blank_record("", bench.task("spark", "sg-hs", **keywords))
        assert ".invalid" not in str(record.details)
        return record.details.get("cluster")

    def yarn_at(host):
        (tmp_path / "yarn-site.xml").write_text(f"<value>{host}</value>")
        monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path))
        return cluster_of(spark_master="yarn")

    one, other = (cluster_of(spark_master=f"spark://{host}.invalid:7077") for host in "ab")
    assert len({one, other, yarn_at("a.invalid"), yarn_at("b.invalid"), None}) == 5
    assert cluster_of(spark_conf=["spark.master=spark://a.invalid:7077"]) == one
    assert cluster_of() is None
