"""Whether a user's trainer does the work, or only returns vectors that it had saved."""

from w2vbench.frameworks.registry import BY_NAME
from w2vbench.store.record import Record

_NO_TIME_S = 0.1
_MOST_WORDS_PER_CPU_S = 10e6


def did_no_work(record: Record) -> bool:
    """Tell whether a user's trainer repeats its vectors implausibly fast. An honest one may repeat them too."""
    if not (_wrote_the_same_vectors(record) and _is_implausibly_fast(record)):
        return False
    # One round repeats nothing, so all that can be held against it is that it took no time at all.
    return _has_two_seeds(record) or (record.device == "cpu" and _cpu_seconds(record) < _NO_TIME_S)


def needs_a_second_seed(record: Record) -> bool:
    """Tell whether only another round can show if it is very fast or copies a file."""
    return _is_implausibly_fast(record) and not _has_two_seeds(record)


def _is_implausibly_fast(record: Record) -> bool:
    # A GPU's work takes no CPU time, though starting it does.
    words = (record.corpus.tokens or 0) * (record.known_epochs or 1) if record.device == "cpu" else 0
    return record.framework not in BY_NAME and _cpu_seconds(record) < max(
        _NO_TIME_S, words / _MOST_WORDS_PER_CPU_S
    )


def _cpu_seconds(record: Record) -> float:
    return record.median_of(lambda finished: finished.cpu_s) or 0


def _has_two_seeds(record: Record) -> bool:
    return len(record.rounds) + len(record.confirming_rounds) > 1


def ignores_seed(record: Record) -> bool:
    """Tell whether it claims to take a seed, and yet wrote the same vectors for several."""
    return "seed" not in record.ignored and _has_two_seeds(record) and _wrote_the_same_vectors(record)


def _wrote_the_same_vectors(record: Record) -> bool:
    hashes = {finished.vectors_sha256 for finished in (*record.rounds, *record.confirming_rounds)}
    return len(hashes) == 1 and None not in hashes
