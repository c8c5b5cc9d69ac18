"""Valid before ranked: from a child's output file to its scores, or to the reason why it has none."""

import signal
from collections.abc import Mapping
from pathlib import Path

from w2vbench.corpus.prepared import PreparedCorpus
from w2vbench.measure.child import Measurement
from w2vbench.messages import InputError
from w2vbench.quality.scorer import shortfalls
from w2vbench.quality.vector_files import read_vectors, write_vectors
from w2vbench.quality.vectors import Vectors, explosion_fault, non_finite_fault, vocabulary_fault
from w2vbench.store.record import Record, Round, Status

# The C tool and its descendants add this word. A corpus never holds it, because it gets an alias.
_END_OF_SENTENCE = "</s>"
_HIGH_ALPHA = 0.1


class TrainingError(Exception):
    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status


def require_clean_exit(result: Measurement, timeout_s: float | None, record: Record) -> None:
    if result.timed_out:
        raise TrainingError(Status.TIMED_OUT, f"timed out after {timeout_s:g} s; raise --train-timeout")
    # The C tool indexes a table by a dot product, so NaN ends it before it can write any vectors.
    if result.exit_status == -signal.SIGSEGV and record.settings.alpha > _HIGH_ALPHA:
        advice = f"it may have diverged, so try an --alpha lower than {record.settings.alpha:g}"
        raise TrainingError(Status.CRASHED, f"{result.ending}; {advice}")
    if result.exit_status:
        raise TrainingError(Status.CRASHED, result.ending)
    if result.peak_gpu_memory_mib == 0:
        raise TrainingError(
            Status.CRASHED,
            f"took no memory on the {result.gpu}, so it ran on the CPU or on another GPU; "
            "put the one that it uses first in CUDA_VISIBLE_DEVICES",
        )


def collect_vectors(written: Path, kept: Path, corpus: PreparedCorpus) -> Vectors:
    """Read what the child wrote, and keep it for the user with every word under its own name."""
    if not written.is_file():
        raise TrainingError(Status.BAD_OUTPUT, "exited normally but wrote no vectors")
    try:
        vectors = read_vectors(written)
    except InputError as error:
        reason = str(error).replace(str(written), kept.name)
        raise TrainingError(Status.BAD_OUTPUT, f"wrote unreadable vectors: {reason}") from error
    finally:
        kept.parent.mkdir(exist_ok=True)
        written.replace(kept)
    if _END_OF_SENTENCE in vectors.words:
        vectors = vectors.in_order([word for word in vectors.words if word != _END_OF_SENTENCE])
    if corpus.summary.aliases:
        vectors = Vectors(corpus.original_words(list(vectors.words)), vectors.matrix)
        write_vectors(vectors, kept)
    return vectors


def require_valid(vectors: Vectors, vocabulary: list[str], record: Record) -> None:
    settings = record.settings
    size = vectors.matrix.shape[1]
    if size != settings.size and "size" not in record.ignored:
        raise TrainingError(Status.BAD_OUTPUT, f"wrote vectors of size {size} in place of {settings.size}")
    if fault := vocabulary_fault(vectors.words, vocabulary):
        raise TrainingError(
            Status.WRONG_VOCABULARY,
            f"trained another vocabulary, {fault}; it must keep exactly the words that occur at least "
            f"{settings.min_count} times",
        )
    if fault := non_finite_fault(vectors) or explosion_fault(vectors):
        smaller_batch = ", or a smaller --batch_size" if "batch_size" in record.details else ""
        advice = f"try an --alpha lower than {settings.alpha:g}{smaller_batch}"
        raise TrainingError(Status.DIVERGED, f"diverged: {fault}; {advice}")


def require_quality(finished: Round, thresholds: Mapping[str, float]) -> None:
    if missed := shortfalls(finished.quality, thresholds):
        raise TrainingError(
            Status.BELOW_THRESHOLD, f"learned too little with seed {finished.seed}: {'; '.join(missed)}"
        )
