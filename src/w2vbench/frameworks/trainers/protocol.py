"""What a trainer is told, and what it tells the harness."""

from argparse import ArgumentParser
from collections.abc import Iterable, Sequence
from pathlib import Path

PREFIX = "w2vbench: "
# As in the C tool, the learning rate falls linearly to this share of its start.
FINAL_ALPHA_SHARE = 1e-4
# If this variable is set, it names a .npy file for the output matrix, with its rows in the order of the vectors.
OUTPUT_MATRIX_VARIABLE = "W2VBENCH_OUTPUT_MATRIX"


def argument_parser() -> ArgumentParser:
    parser = ArgumentParser()
    for name in ("corpus", "output"):
        parser.add_argument(f"--{name}", required=True)
    for name in ("seed", "epochs", "size", "window", "min_count", "negative", "sg", "workers", "batch_size"):
        parser.add_argument(f"--{name}", type=int)
    for name in ("sample", "alpha"):
        parser.add_argument(f"--{name}", type=float)
    parser.add_argument("--ns_exponent", type=float, default=0.75)
    return parser


def start_phase(phase: str) -> None:
    print(f"{PREFIX}phase {phase}", flush=True)


def show_progress(share: float) -> None:
    print(f"{PREFIX}progress {share:.0%}", flush=True)


def save_vectors(words: Sequence[bytes], rows: Iterable[Sequence[float]], size: int, output: Path) -> None:
    """Write vectors in the C tool's text format."""
    row_format = b"%s" + b" %.6f" * size + b"\n"
    with output.open("wb") as file:
        file.write(b"%d %d\n" % (len(words), size))
        for word, row in zip(words, rows, strict=True):
            file.write(row_format % (word, *row))
