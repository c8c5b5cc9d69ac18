"""The mini-batches of `batches.py`, made on the GPU. From the host, they would keep it waiting."""

from argparse import Namespace

import numpy as np
import torch
from torch.nn.functional import pad

from .eager import Step
from .numbering import ABSENT
from .on_device import Passage
from .vocabulary import Vocabulary


class DeviceBatches:
    def __init__(self, job: Namespace, vocabulary: Vocabulary, device: str) -> None:
        self._job, self._device = job, device
        if job.negative:
            tables: list[np.ndarray] = [vocabulary.noise_table(job.ns_exponent)]
        else:
            paths = vocabulary.huffman_paths()
            tables = [paths.nodes, paths.turns, *(vocabulary.damping(job, paths) if job.sg else ())]
        self._tables = [torch.as_tensor(table, device=device) for table in tables]

    def steps(self, passage: Passage) -> Step[torch.Tensor]:
        """Return the fields of all the steps of a passage."""
        job, (inputs, word) = self._job, self._examples(passage)
        count, steps = len(word), -(-len(word) // job.batch_size)
        # Each place in the batch follows its own stretch of text. Those past the end repeat the start, at no rate.
        places = torch.arange(steps * job.batch_size, device=self._device).view(job.batch_size, steps).T
        inputs, word = inputs[places % max(1, count)], word[places % max(1, count), None]
        rates = torch.linspace(passage.first_rate, passage.last_rate, steps, device=self._device)[:, None]
        if job.negative:
            (noise,) = self._tables
            drawn = noise[torch.randint(len(noise), (*places.shape, job.negative), device=self._device)]
            targets, signs = torch.cat([word, drawn], 2), pad(-(drawn != word).float(), (1, 0), value=1)
        else:
            targets, signs = self._tables[0][word[..., 0]], self._tables[1][word[..., 0]].float()
        present, inputs, targets = (inputs != ABSENT).float(), inputs.clamp(min=0).long(), targets.long()
        input_weights, target_weights = present, torch.ones_like(signs)
        if damped := self._tables[2:]:
            input_weights, target_weights = present * damped[0][inputs], damped[1][targets]
        shares = present if job.sg else present / present.sum(2, keepdim=True)
        signed_rates = (rates * (places < count))[..., None] * signs
        parts = inputs, shares, input_weights, targets, -signs, signed_rates, target_weights
        return Step(*(part.contiguous() for part in parts))

    def _examples(self, passage: Passage) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the inputs and the word of each window, or of each pair."""
        window, words = self._job.window, passage.words

        def around(values: torch.Tensor) -> torch.Tensor:
            spans = pad(values, (window, window), value=ABSENT).unfold(0, 2 * window + 1, 1)
            return torch.cat([spans[:, :window].flip(1), spans[:, window + 1 :]], 1)

        distance = torch.arange(1, window + 1, device=self._device).repeat(2)
        reach = torch.randint(1, window + 1, (len(words), 1), device=self._device)
        in_window = (distance <= reach) & (around(passage.lines) == passage.lines[:, None])
        if self._job.sg and self._job.negative:
            centres, sides = torch.where(in_window)
            return around(words)[centres, sides, None], words[centres]
        (centres,) = torch.where(in_window.any(1))
        return torch.where(in_window, around(words), ABSENT)[centres], words[centres]
