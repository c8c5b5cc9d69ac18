"""Train with Spark ML. All the work stays in the JVM: no Python worker starts."""

from pathlib import Path

from pyspark.ml.feature import Word2Vec
from pyspark.sql import SparkSession, functions

from .protocol import argument_parser, save_vectors, start_phase

UNREADABLE = (
    "Spark's executors cannot read {}. Pass --spark-stage with the URI of a folder that this machine can write "
    "and every executor can read, such as hdfs://NAMENODE:8020/tmp, or file:///shared on a shared disk."
)


def main() -> None:
    parser = argument_parser()
    parser.add_argument("--partitions", type=int)
    parser.add_argument("--conf", action="append", default=[])
    job = parser.parse_args()
    spark = start_session(job.conf)
    corpus = job.corpus if "://" in job.corpus else f"file://{Path(job.corpus).resolve()}"
    start_phase("vocabulary")  # Spark's own log says when training starts
    word2vec = Word2Vec(
        inputCol="words",
        vectorSize=job.size,
        windowSize=job.window,
        minCount=job.min_count,
        maxIter=job.epochs,
        stepSize=job.alpha,
        numPartitions=job.partitions,
        seed=job.seed,
    )
    lines = spark.read.text(corpus)
    try:
        model = word2vec.fit(lines.select(functions.split("value", " ").alias("words")))
    except Exception as error:
        if "FileNotFoundException" in str(error) or "FILE_NOT_EXIST" in str(error):
            spark.stop()
            raise SystemExit(UNREADABLE.format(corpus)) from None
        raise
    start_phase("saving")
    rows = model.getVectors().collect()  # Spark has no writer of this format
    words, vectors = [word.encode() for word, _ in rows], (vector.toArray().tolist() for _, vector in rows)
    save_vectors(words, vectors, job.size, Path(job.output))
    spark.stop()


def start_session(settings: list[str]) -> SparkSession:
    builder = SparkSession.builder.appName("w2vbench")
    for setting in settings:
        builder = builder.config(*setting.split("=", 1))
    return builder.getOrCreate()


if __name__ == "__main__":
    main()
