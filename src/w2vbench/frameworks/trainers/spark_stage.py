"""Copy the corpus to where a cluster's executors can read it, through Hadoop's file systems."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from .spark_trainer import start_session

ADVICE = (
    "Check --spark-stage. pip's Spark can write to file:///FOLDER and hdfs://NAMENODE:PORT/FOLDER. Any other store "
    "needs its connector, through --spark-conf spark.jars.packages=…"
)


def main() -> None:
    parser = ArgumentParser()
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--to", required=True)
    parser.add_argument("--conf", action="append", default=[])
    job = parser.parse_args()
    spark: Any = start_session(job.conf)
    hadoop_path = spark._jvm.org.apache.hadoop.fs.Path
    try:
        target = hadoop_path(job.to)
        files = target.getFileSystem(spark._jsc.hadoopConfiguration())
        if not (files.exists(target) and files.getFileStatus(target).getLen() == job.corpus.stat().st_size):
            files.copyFromLocalFile(hadoop_path(f"file://{job.corpus}"), target)
    except Exception as error:
        cause = str(getattr(error, "java_exception", error)).splitlines()[0]
        raise SystemExit(f"cannot write to {job.to} ({cause}).\n{ADVICE}") from None
    finally:
        spark.stop()


if __name__ == "__main__":
    main()
