"""What the trainers of eager libraries share. Each call into those has a fixed cost, and uses one core."""

from abc import ABC, abstractmethod
from argparse import Namespace
from collections.abc import Iterable
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .batches import Block
from .numbering import ABSENT
from .vocabulary import Floats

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
    def __init__(self, job: Namespace) -> None:
        self._is_cbow, self._has_one_input = not job.sg, self.takes_pairs(job)

    @staticmethod
    def takes_pairs(job: Namespace) -> bool:
        # With the tree, all pairs of a window have the same targets, which are then read and written once.
        return bool(job.sg and job.negative)

    @abstractmethod
    def on_device(self, array: NDArray[Any]) -> Tensor:
        """Return an array as a tensor, which on a CPU may use the same memory."""

    @abstractmethod
    def predict_from_mean(self, step: Step[Tensor]) -> None:
        """Take one step of CBOW, or of skip-gram on pairs."""

    @abstractmethod
    def predict_from_each(self, step: Step[Tensor]) -> None:
        """Take one step of skip-gram on whole windows."""

    def load(self, vectors: Floats, outputs: Floats) -> None:
        self._vectors, self._outputs = self.on_device(vectors.copy()), self.on_device(outputs.copy())

    def train(self, block: Block) -> None:
        signs, present = block.signs.astype(np.float32), (block.inputs != ABSENT).astype(np.float32)
        shares = present / present.sum(axis=2, keepdims=True) if self._is_cbow else present
        inputs, targets = np.maximum(block.inputs, 0, dtype=np.int64), block.targets.astype(np.int64)
        of_inputs, of_targets = block.damping or (1, signs)  # only whole windows read the second
        parts = (
            inputs,
            shares,
            present * of_inputs,
            targets,
            -signs,
            block.rate[..., None] * signs,
            of_targets,
        )
        self.take_steps(map(self.on_device, parts))

    def take_steps(self, parts: Iterable[Any]) -> None:
        """Train on the fields of a `Step`, each with a first axis of steps."""
        take = self.predict_from_mean if self._is_cbow or self._has_one_input else self.predict_from_each
        for step in zip(*(part.unbind() for part in parts), strict=True):
            take(Step(*step))
