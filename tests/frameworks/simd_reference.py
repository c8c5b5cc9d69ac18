"""The C tool's steps in plain numpy, with the kernel's own draws, and their comparison with a compiled kernel.

`python -m tests.frameworks.simd_reference COMPILER [FLAGS]` checks every case with that compiler.
"""

import json
import subprocess
import sys
from argparse import Namespace
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from w2vbench.frameworks.trainers.simd_model import Model, Worker
from w2vbench.frameworks.trainers.vocabulary import Vocabulary

# Sizes around the widths of a register, and more targets than one holds. Few words make a negative come twice.
CASES = {
    "sg-ns": {"sg": 1, "negative": 5, "size": 100, "words": 30},
    "cbow-ns": {"sg": 0, "negative": 7, "size": 17, "words": 30},
    "sg-hs": {"sg": 1, "negative": 0, "size": 33, "words": 400},
    "cbow-hs": {"sg": 0, "negative": 0, "size": 7, "words": 400},
    "sg-ns with many negatives": {"sg": 1, "negative": 18, "size": 31, "words": 400, "ns_exponent": -0.5},
    "cbow-ns with one number": {"sg": 0, "negative": 1, "size": 1, "words": 3},
}
LARGEST_DIFFERENCE = 1e-5  # of a number, where the kernel has 32 bits and the reference 64
RATE = 0.01
_USUAL = {"seed": 1, "window": 4, "sample": 0.02, "alpha": RATE, "ns_exponent": 0.75, "workers": 1}
_MASK = 2**64 - 1


def random_numbers(state):
    while True:
        state = (state + 0xA0761D6478BD642F) & _MASK
        product = state * (state ^ 0xE7037ED1A0B428DB)
        yield (product >> 64) ^ (product & _MASK)


def negatives_from(state, slots):
    for draw in random_numbers(state):
        slot, coin = divmod((draw >> 32) * len(slots), 2**32)
        threshold, *runs = slots[slot].tolist()
        start, length = runs[:2] if coin < threshold else runs[2:]
        yield start + (draw % 2**32 * length >> 32)


class Reference:
    def __init__(self, job, vocabulary, model, worker):
        self.job = job
        self.inputs = model.inputs[:, : job.size].astype(float)
        self.outputs = model.outputs[:, : job.size].astype(float)
        self.events = Counter()
        self._keep_chances = vocabulary.keep_chances(job.sample)
        self._paths = vocabulary.huffman_paths()
        self._draws = (draw % 2**32 / 2**32 for draw in random_numbers(worker.layout.text_random))
        self._negatives = negatives_from(worker.layout.noise_random, model.tables.get("noise"))

    def train(self, line):
        words = [word for word in line if word >= 0 and next(self._draws) <= self._keep_chances[word]]
        for at, centre in enumerate(words if len(words) > 1 else []):
            reach = 1 + int(next(self._draws) * self.job.window)
            context = words[max(0, at - reach) : at] + words[at + 1 : at + 1 + reach]
            for group in [[word] for word in context] if self.job.sg else [context]:
                correction = self._step(self.inputs[group].mean(axis=0), centre)
                for word in group:
                    self.inputs[word] += correction

    def _step(self, hidden, centre):
        correction = np.zeros_like(hidden)
        for row, label in self._targets(centre):
            score = hidden @ self.outputs[row]
            if abs(score) >= 6:
                self.events["score past 6"] += 1
                error = label - (score > 0) if self.job.negative else 0
            else:
                error = label - 1 / (1 + np.exp(-score))
            correction += RATE * error * self.outputs[row]
            self.outputs[row] += RATE * error * hidden
        return correction

    def _targets(self, centre):
        if not self.job.negative:
            root = len(self.inputs) - 2
            path = zip(self._paths.nodes[centre], self._paths.turns[centre], strict=True)
            return [(root - node, float(turn > 0)) for node, turn in path if turn]
        drawn = [next(self._negatives) for _ in range(self.job.negative)]
        self.events["negative drawn twice"] += len(set(drawn)) < len(drawn)
        self.events["centre drawn"] += centre in drawn
        return [(centre, 1.0), *((word, 0.0) for word in drawn if word != centre)]


def compile_kernel(compiler, job, folder):
    source = Path(sys.modules[Model.__module__].__file__).with_name("simd_kernel.c")
    library = Path(folder, f"{job.size}-{job.negative}-{job.sg}.so")
    shape = [f"-DSIZE={job.size}", f"-DNEGATIVE={job.negative}", f"-DSKIP_GRAM={job.sg}"]
    strict = ["-Wall", "-Wextra", "-Werror"]
    subprocess.run([*compiler, *strict, "-fPIC", "-shared", *shape, source, "-o", library], check=True)
    return str(library)


def compare(compiler, case, folder):
    """Train both on one text. Return their largest difference, how far the matrices moved, and what came up."""
    job = Namespace(**_USUAL | case)
    job.kernel = compile_kernel(compiler, job, folder)
    random = np.random.default_rng(0)
    vocabulary = Vocabulary([b""] * job.words, 1 + 2_000 // np.arange(1, job.words + 1))
    ranks = np.append(random.permutation(job.words), -1).astype(np.int32)  # the last word is too rare
    lines = [random.integers(len(ranks), size=length) for length in (1, 2, 40, 3, 150)]
    codes = np.concatenate([2 * line + (np.arange(len(line)) == len(line) - 1) for line in lines])

    model = Model(job, vocabulary, ranks)
    for matrix in model.inputs, model.outputs:  # large enough that some scores pass 6
        matrix[:, : job.size] = random.normal(0, 2.2 * job.size**-0.25, (job.words, job.size))
    worker = Worker(model, job.seed, 0)
    reference = Reference(job, vocabulary, model, worker)
    before = np.stack([model.inputs, model.outputs])
    worker.train(codes.astype(np.int32), RATE, RATE)
    for line in lines:
        reference.train(ranks[line].tolist())

    after = np.stack([model.inputs, model.outputs])
    expected = np.zeros_like(after)
    expected[..., : job.size] = reference.inputs, reference.outputs
    _merge_two_workers(Namespace(**vars(job) | {"workers": 2}), vocabulary, ranks, codes)
    difference = np.nan_to_num(np.abs(after - expected), nan=np.inf).max()
    return float(difference), float(np.abs(after - before).max()), +reference.events


def _merge_two_workers(job, vocabulary, ranks, codes):
    """Take the paths that one worker on short lines does not, so that a sanitiser sees those too."""
    model = Model(job, vocabulary, ranks)
    one_long_line = np.tile(codes & ~1, 30).astype(np.int32)
    for worker in Worker(model, 1, 0), Worker(model, 1, 1):
        worker.train(one_long_line, RATE, RATE)
        worker.merge(RATE)
    assert np.isfinite(model.inputs).all()


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        print(json.dumps({name: compare(sys.argv[1:], case, scratch) for name, case in CASES.items()}))
