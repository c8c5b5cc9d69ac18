"""The text as a GPU gets it, in blocks of a fixed size."""

from argparse import Namespace
from collections.abc import Iterator
from typing import NamedTuple

import torch

from .numbering import Text, ahead
from .protocol import FINAL_ALPHA_SHARE, show_progress


class Passage(NamedTuple):
    """A block of text after subsampling."""

    words: torch.Tensor
    lines: torch.Tensor  # the number of each word's line
    first_rate: float
    last_rate: float


def require_device(job: Namespace) -> None:
    if job.device == "gpu" and not torch.cuda.is_available():
        raise SystemExit("PyTorch finds no GPU that it can use; install a build of it for this CUDA driver")


def passages(job: Namespace, text: Text, size: int, device: str) -> Iterator[Passage]:
    """Yield the passages of all epochs. The next is read from disk while the device trains on the last."""
    torch.manual_seed(job.seed)
    ranks = torch.as_tensor(text.ranks, device=device)
    chances = torch.as_tensor(text.vocabulary.keep_chances(job.sample), device=device)[ranks] * (ranks >= 0)
    for piece, *shares_done in ahead(text.pieces(size, job.epochs)):
        codes = torch.tensor(piece, device=device)
        numbers, ends = codes >> 1, codes & 1
        # The one wait for the device, since only it knows how many words are kept.
        (kept,) = torch.where(torch.rand(len(codes), device=device) < chances[numbers])
        lines = torch.cumsum(ends, 0, dtype=torch.int32) - ends
        rates = (job.alpha * max(1 - done, FINAL_ALPHA_SHARE) for done in shares_done)
        if len(kept):
            yield Passage(ranks[numbers[kept]], lines[kept], *rates)
        show_progress(shares_done[1])
