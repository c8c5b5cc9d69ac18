"""Train with our own fused kernel: the C tool's algorithm, with a lane of the GPU for each of its threads."""

from argparse import Namespace
from itertools import product
from typing import Any

import numpy as np
import torch
import triton

from . import minibatch
from .numbering import Text
from .on_device import Passage, passages, require_device
from .triton_kernel import train_passage
from .vocabulary import Floats, Vocabulary

_PASSAGE_TOKENS = 1 << 22
_MOST_LANES = 2048  # more were no faster on an H100
_TARGETS = 8  # output rows that a lane handles at once
_FLOATS_PER_WARP, _MOST_WARPS = 256, 16


class Model:
    def __init__(self, job: Namespace, vocabulary: Vocabulary, lanes: int) -> None:
        self._job, self._lanes, self._random = job, lanes, np.random.default_rng(job.seed)
        self.device = "cuda" if job.device == "gpu" else "cpu"  # the CPU needs TRITON_INTERPRET=1
        if job.negative:
            targets, signs = vocabulary.noise_table(job.ns_exponent), np.zeros(1, np.int8)
        else:
            targets, signs = (paths := vocabulary.huffman_paths()).nodes, paths.turns
        arrays = vocabulary.initial_vectors(job.size, job.seed), targets, signs
        self.vectors, self._targets, self._signs = (
            torch.as_tensor(one, device=self.device) for one in arrays
        )
        self.outputs = torch.zeros_like(self.vectors)

    def train(self, passage: Passage) -> None:
        job, length = self._job, len(passage.words)
        together = 1 if job.device == "gpu" else triton.next_power_of_2(self._lanes)
        train_passage[(triton.cdiv(self._lanes, together),)](
            passage.words, passage.lines, length, triton.cdiv(length, self._lanes),
            self.vectors, self.outputs, self._targets, self._signs, self._targets.shape[-1],
            job.negative, job.window, int(self._random.integers(2**62)), passage.first_rate, passage.last_rate,
            **shape_of(job.size), SG=bool(job.sg), TREE=not job.negative, LANES=together,
        )  # fmt: skip


def shape_of(size: int) -> dict[str, Any]:
    """Return the constants of the kernel for vectors of this size. Longer ones are spread over more warps."""
    width = triton.next_power_of_2(size)
    warps = min(max(1, width // _FLOATS_PER_WARP), _MOST_WARPS)
    return {"SIZE": size, "WIDTH": width, "TARGETS": _TARGETS, "num_warps": warps}


def train(job: Namespace, text: Text) -> Floats:
    lanes = min(text.vocabulary.safe_concurrency(job), _MOST_LANES)
    print(f"{lanes} lanes", flush=True)
    model = Model(job, text.vocabulary, lanes)
    for passage in passages(job, text, _PASSAGE_TOKENS, model.device):
        model.train(passage)
    return np.asarray(model.vectors.cpu())


def set_up(job: Namespace) -> None:
    """Compile the kernel, or load it from Triton's cache, by training on one word. Without epochs, end there."""
    require_device(job)
    for sg, negative in [(job.sg, job.negative)] if job.epochs else product([0, 1], [0, 1]):
        objective = Namespace(**vars(job) | {"sg": sg, "negative": negative})
        model = Model(objective, Vocabulary([b"a", b"b"], np.ones(2, np.int64)), lanes=1)
        word = torch.zeros(1, dtype=torch.int32, device=model.device)
        model.train(Passage(word, word, 0.0, 0.0))
    if not job.epochs:
        raise SystemExit(0)


if __name__ == "__main__":
    minibatch.run(set_up, train)
