"""What makes vectors unfit to be scored. Each check returns the fault in words, or None."""

from collections.abc import Collection

import numpy as np

from w2vbench.errors import quoted
from w2vbench.quality.vectors import Vectors

# Sound trainings keep every value in the low tens. See docs/method.md.
EXPLODED = 1_000


def vocabulary_fault(words: Collection[str], expected: Collection[str]) -> str | None:
    found, wanted = set(words), set(expected)
    differences = {
        "missing": [word for word in expected if word not in found],
        "unexpected": [word for word in words if word not in wanted],
    }
    faults = [
        f"{len(odd):,} {kind} (such as {', '.join(quoted(word, 40) for word in odd[:3])})"
        for kind, odd in differences.items()
        if odd
    ]
    return f"{len(found):,} words in place of {len(wanted):,}: {' and '.join(faults)}" if faults else None


def non_finite_fault(vectors: Vectors) -> str | None:
    broken = np.count_nonzero(~np.isfinite(vectors.matrix).all(axis=1))
    return f"{broken:,} of {len(vectors.words):,} vectors hold NaN or infinite values" if broken else None


def explosion_fault(vectors: Vectors) -> str | None:
    largest = np.abs(vectors.matrix).max()
    return f"the vectors exploded, with values up to {largest:.3g}" if largest > EXPLODED else None
