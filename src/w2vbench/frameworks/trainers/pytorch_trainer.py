"""Train with PyTorch, which has no word2vec of its own: the C tool's algorithm, in mini-batches."""

from argparse import Namespace

import torch
from torch.nn.functional import embedding, embedding_bag

from . import minibatch
from .batches import ABSENT, Block
from .vocabulary import Floats, Vocabulary


class Model:
    def __init__(self, job: Namespace, vocabulary: Vocabulary) -> None:
        self._device = "cuda" if job.device == "gpu" else "cpu"
        self._vectors = torch.as_tensor(vocabulary.initial_vectors(job.size, job.seed), device=self._device)
        self._outputs = torch.zeros_like(self._vectors)
        self._negative = job.negative
        if not job.negative:
            paths = vocabulary.huffman_paths()
            self._nodes = torch.as_tensor(paths.nodes, device=self._device)
            self._turns = torch.as_tensor(paths.turns, device=self._device)

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def train(self, block: Block) -> None:
        # What does not depend on the weights is done for the whole block, since each call has a fixed cost.
        inputs, word, rate, negatives = (torch.as_tensor(part, device=self._device) for part in block)
        present = (inputs != ABSENT).float()
        targets, signs = self._targets(word, negatives)
        shares = present / present.sum(dim=2, keepdim=True)
        steps = inputs.clamp(min=0).long(), present, shares, targets.long(), -signs, rate[..., None] * signs
        for step in zip(*steps, strict=True):
            self._step(*step)

    def _step(
        self,
        inputs: torch.Tensor,
        present: torch.Tensor,
        shares: torch.Tensor,
        targets: torch.Tensor,
        flipped_signs: torch.Tensor,
        signed_rates: torch.Tensor,
    ) -> None:
        hidden = embedding_bag(inputs, self._vectors, mode="sum", per_sample_weights=shares)
        outputs = embedding(targets, self._outputs)
        errors = (
            torch.bmm(hidden[:, None], outputs.mT)[:, 0].mul_(flipped_signs).sigmoid_().mul_(signed_rates)
        )
        correction = embedding_bag(targets, self._outputs, mode="sum", per_sample_weights=errors)
        _add_rows(self._outputs, targets, errors, hidden)
        _add_rows(self._vectors, inputs, present, correction)

    def _targets(self, word: torch.Tensor, negatives: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The output rows of each example, with +1 to pull towards one, −1 to push away and 0 to leave it."""
        if not self._negative:
            return embedding(word, self._nodes), embedding(word, self._turns).float()
        word = word[..., None]
        signs = [torch.ones_like(word, dtype=torch.float32), -(negatives != word).float()]
        return torch.cat([word, negatives], dim=2), torch.cat(signs, dim=2)

    def result(self) -> tuple[Floats, bool]:
        return self._vectors.cpu().numpy(), self._vectors.is_cuda


def _add_rows(matrix: torch.Tensor, rows: torch.Tensor, weights: torch.Tensor, updates: torch.Tensor) -> None:
    matrix.index_add_(0, rows.flatten(), (weights[:, :, None] * updates[:, None]).flatten(0, 1))


def set_up(job: Namespace) -> None:
    torch.set_num_threads(job.threads)
    if job.device == "gpu" and not torch.cuda.is_available():
        raise SystemExit("PyTorch finds no GPU that it can use; install a build of it for this CUDA driver")


if __name__ == "__main__":
    minibatch.run(set_up, Model)
