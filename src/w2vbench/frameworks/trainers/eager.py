"""What the trainers of eager libraries share. Each call into those has a fixed cost, and uses about one core."""

from abc import ABC, abstractmethod
from argparse import Namespace
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .batches import ABSENT, Block
from .damping import damping
from .vocabulary import Floats, Vocabulary

Tensor = TypeVar("Tensor")


class Step(NamedTuple, Generic[Tensor]):
    """All of a mini-batch that does not depend on the weights. Axes: example, and its inputs or its targets."""

    inputs: Tensor
    shares: Tensor  # of the mean in CBOW, and 1 in skip-gram; 0 for padding
    input_weights: Tensor  # of their updates: 1, or less if damped; 0 for padding
    targets: Tensor  # output rows
    flipped_signs: Tensor  # −1 to pull towards a target, +1 to push away and 0 to leave it
    signed_rates: Tensor
    target_weights: Tensor


class EagerModel(ABC, Generic[Tensor]):
    """A model whose steps run on two threads without a lock, as in the C tool.

    More would queue for the interpreter, and see staler weights. Further workers go to the library's own threads.
    """

    def __init__(self, job: Namespace, vocabulary: Vocabulary) -> None:
        self._paths = None if job.negative else vocabulary.huffman_paths()
        # With the tree, all pairs of a window have the same targets, which are then read and written once.
        self.takes_pairs = bool(job.sg and job.negative)
        self._damping = damping(job, vocabulary, self._paths) if job.sg and self._paths else None
        self._is_cbow = not job.sg
        self._lanes = 2 if job.workers > 1 and job.device == "cpu" else 1
        # Each lane must say it, since OpenMP keeps that number by thread.
        limit = partial(self.limit_threads, job.workers // self._lanes)
        limit()
        self._pool = ThreadPoolExecutor(self._lanes, initializer=limit) if job.workers > 1 else None
        self._running: list[Future[None]] = []

    @abstractmethod
    def limit_threads(self, count: int) -> None:
        """Set the number of threads that the library may use for one operation."""

    @abstractmethod
    def by_step(self, array: NDArray[Any]) -> Iterable[Tensor]:
        """Move an array to the device, and split it along its first axis."""

    @abstractmethod
    def predict_from_mean(self, step: Step[Tensor]) -> None:
        """Take one step of CBOW, or of skip-gram on pairs."""

    @abstractmethod
    def predict_from_each(self, step: Step[Tensor]) -> None:
        """Take one step of skip-gram on whole windows."""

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
        take = self.predict_from_mean if self._is_cbow or self.takes_pairs else self.predict_from_each
        for step in steps:
            take(step)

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
        shares = present / present.sum(axis=2, keepdims=True) if self._is_cbow else present
        inputs, targets = np.maximum(block.inputs, 0, dtype=np.int64), targets.astype(np.int64)
        input_weights, target_weights = present, np.ones_like(signs)
        if self._damping:
            input_weights = present * self._damping.words[inputs]
            target_weights = self._damping.nodes[targets]
        signed_rates = block.rate[..., None] * signs
        return Step(inputs, shares, input_weights, targets, -signs, signed_rates, target_weights)
