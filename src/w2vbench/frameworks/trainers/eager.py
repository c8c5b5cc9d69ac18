"""What the trainers of eager libraries share. Each call into those has a fixed cost, and uses about one core."""

from abc import ABC, abstractmethod
from argparse import Namespace
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .batches import ABSENT, Block
from .vocabulary import Floats, Vocabulary

Tensor = TypeVar("Tensor")


class Step(NamedTuple, Generic[Tensor]):
    """All of a mini-batch that does not depend on the weights. Axes: example, and its inputs or its targets."""

    inputs: Tensor
    present: Tensor  # 1, or 0 for padding
    shares: Tensor  # of the mean
    targets: Tensor  # output rows
    flipped_signs: Tensor  # −1 to pull towards a target, +1 to push away and 0 to leave it
    signed_rates: Tensor


class EagerModel(ABC, Generic[Tensor]):
    """Steps run on two threads without a lock, as in the C tool.

    More would queue for the interpreter, and see staler weights. Further workers go to the library's own threads.
    """

    def __init__(self, job: Namespace, vocabulary: Vocabulary) -> None:
        self._paths = None if job.negative else vocabulary.huffman_paths()
        self._lanes = 2 if job.workers > 1 and job.device == "cpu" else 1
        self._pool = ThreadPoolExecutor(self._lanes) if job.workers > 1 else None
        self._running: list[Future[None]] = []
        self.threads_per_step: int = job.workers // self._lanes

    @abstractmethod
    def by_step(self, array: NDArray[Any]) -> Iterable[Tensor]:
        """On the device, and split along its first axis."""

    @abstractmethod
    def take(self, step: Step[Tensor]) -> None: ...

    @abstractmethod
    def fetch(self) -> tuple[Floats, bool]: ...

    def train(self, block: Block) -> None:
        steps = iter([Step(*parts) for parts in zip(*map(self.by_step, self._prepared(block)), strict=True)])
        if self._pool:
            self._wait()
            self._running = [self._pool.submit(self._take_all, steps) for _ in range(self._lanes)]
        else:
            self._take_all(steps)

    def result(self) -> tuple[Floats, bool]:
        self._wait()
        return self.fetch()

    def _take_all(self, steps: Iterator[Step[Tensor]]) -> None:
        for step in steps:
            self.take(step)

    def _wait(self) -> None:
        for lane in self._running:
            lane.result()

    def _prepared(self, block: Block) -> Step[NDArray[Any]]:
        if self._paths:
            targets, signs = self._paths.nodes[block.word], self._paths.turns[block.word].astype(np.float32)
        else:
            targets = np.concatenate([word := block.word[..., None], block.negatives], axis=2)
            signs = -(targets != word).astype(np.float32)
            signs[..., 0] = 1
        present = (block.inputs != ABSENT).astype(np.float32)
        shares = present / present.sum(axis=2, keepdims=True)
        inputs = np.maximum(block.inputs, 0, dtype=np.int64)
        return Step(inputs, present, shares, targets.astype(np.int64), -signs, block.rate[..., None] * signs)
