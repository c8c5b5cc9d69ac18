"""Trials of the GPU trainers on a CPU. They import PyTorch, so they get a process of their own, and print JSON."""

import json
import re
import sys
from argparse import Namespace
from collections import Counter
from pathlib import Path

import numpy as np
import torch

from w2vbench.frameworks.trainers.numbering import read_text
from w2vbench.frameworks.trainers.on_device import Passage, passages
from w2vbench.frameworks.trainers.protocol import save_vectors
from w2vbench.frameworks.trainers.vocabulary import Vocabulary

OBJECTIVES = {"sg-ns": (1, 9), "cbow-ns": (0, 3), "sg-hs": (1, 0), "cbow-hs": (0, 0)}
JOB = {"size": 5, "window": 3, "seed": 7, "ns_exponent": 0.75, "device": "cpu", "epochs": 1, "sample": 0}


def draw_below(limit, key):
    mixed = key * 0x2545F4914F6CDD1D % 2**64
    return ((mixed ^ mixed >> 32) * 0x5851F42D4C957F2D % 2**64 >> 33) % limit


def plain_word2vec(job, vocabulary, words, lines, rates, vectors, outputs):
    """word2vec in a few loops, with the kernel's random numbers. It reads eight targets before it updates them."""
    seed = int(np.random.default_rng(job.seed).integers(2**62))
    noise, paths = vocabulary.noise_table(), vocabulary.huffman_paths()

    def predict(hidden, word, key, rate):
        if job.negative:
            drawn = (noise[draw_below(len(noise), key + slot)] for slot in range(1, job.negative + 1))
            targets = [(word, 1), *((row, None if row == word else 0) for row in drawn)]
        else:
            targets = [
                (node, turn > 0)
                for node, turn in zip(paths.nodes[word], paths.turns[word], strict=True)
                if turn
            ]
        correction = np.zeros(job.size)
        for first in range(0, len(targets), 8):
            before = outputs.copy()
            for row, label in targets[first : first + 8]:
                if label is not None and (job.negative or abs(before[row] @ hidden) < 6):
                    error = rate * (label - 1 / (1 + np.exp(-before[row] @ hidden)))
                    correction += error * before[row]
                    outputs[row] += error * hidden
        return correction

    for at, (word, rate) in enumerate(zip(words, rates, strict=True)):
        reach = 1 + draw_below(job.window, key := seed + (at << 32))
        near = range(max(0, at - reach), min(len(words), at + reach + 1))
        window = [other for other in near if other != at and lines[other] == lines[at]]
        if job.sg:
            for other in window:
                own_key = key + (other - at + job.window + 1) * (job.negative + 1)
                vectors[words[other]] += predict(vectors[words[other]].copy(), word, own_key, rate)
        elif window:
            np.add.at(vectors, words[window], predict(vectors[words[window]].mean(axis=0), word, key, rate))


def one_lane():
    """Return, by objective, how far the kernel's matrices are from plain numpy's, and how far they moved."""
    from w2vbench.frameworks.trainers.triton_trainer import Model

    random, found = np.random.default_rng(0), {}
    vocabulary = Vocabulary(
        [b"%d" % rank for rank in range(12)], 2 ** np.arange(12, 0, -1)
    )  # paths of up to 11
    words, lines = random.integers(12, size=16, dtype=np.int32), np.repeat(np.int32([0, 1, 2]), [9, 1, 6])
    for objective, (sg, negative) in OBJECTIVES.items():
        model = Model(job := Namespace(**JOB, sg=sg, negative=negative), vocabulary, lanes=1)
        start = random.normal(0, 1, (2, 12, job.size)).astype(np.float32)
        model.vectors, model.outputs = map(torch.tensor, start)
        model.train(Passage(torch.tensor(words), torch.tensor(lines), 0.2, 0.1))
        plain = start.astype(float)
        plain_word2vec(job, vocabulary, words, lines, np.linspace(0.2, 0.1, 16, endpoint=False), *plain)
        ours = np.stack([model.vectors, model.outputs])
        found[objective] = (
            float(np.abs(ours - plain).max()),
            float(np.abs(ours - start).max(axis=(1, 2)).min()),
        )
    return found


def compiled():
    """Return, by architecture and objective, the widths of the atomic adds in the compiled kernel."""
    import triton
    from triton.backends.compiler import GPUTarget

    from w2vbench.frameworks.trainers.triton_kernel import train_passage
    from w2vbench.frameworks.trainers.triton_trainer import shape_of

    pointers = {
        "words": "*i32",
        "lines": "*i32",
        "inputs": "*fp32",
        "outputs": "*fp32",
        "targets": "*i32",
        "signs": "*i8",
    }
    types = pointers | {"seed": "u64", "first_rate": "fp32", "last_rate": "fp32"}
    aligned = {(train_passage.arg_names.index(name),): [["tt.divisibility", 16]] for name in pointers}
    found = {}
    for architecture in 80, 90:
        for (objective, (sg, negative)), size in zip(OBJECTIVES.items(), (100, 300, 100, 1000), strict=True):
            constants = shape_of(size) | {"SG": bool(sg), "TREE": not negative, "LANES": 1}
            options = {"num_warps": constants.pop("num_warps")}
            signature = {
                name: "constexpr" if name in constants else types.get(name, "i32")
                for name in train_passage.arg_names
            }
            source = triton.compiler.ASTSource(train_passage, signature, constants, aligned)
            kernel = triton.compile(source, GPUTarget("cuda", architecture, 32), options)
            adds = re.findall(r"(?:atom|red)\.global\S*\.add\S*", kernel.asm["ptx"])
            found[f"sm_{architecture} {objective}"] = sorted({4 if ".v4" in one else 1 for one in adds})
    return found


def trained(trainer, corpus, output, settings):
    from w2vbench.frameworks.trainers import pytorch_trainer

    if trainer == "triton":
        from w2vbench.frameworks.trainers.triton_trainer import train
    else:
        train = pytorch_trainer.train_on_device
    job = Namespace(**JOB | {"batch_size": None} | json.loads(settings))
    text = read_text(Path(corpus), job.min_count, Path(output).parent)
    save_vectors(text.vocabulary.words, train(job, text), job.size, Path(output))


def streamed(corpus):
    """Return the lines and the rates that a device gets, from passages far shorter than the text."""
    job = Namespace(**JOB | {"epochs": 2, "alpha": 0.1})
    text = read_text(Path(corpus), 2, Path(corpus).parent)
    lines, rates = Counter(), []
    for passage in passages(job, text, 1_000, "cpu"):
        rates += [passage.first_rate, passage.last_rate]
        for line in passage.lines.unique():
            lines[
                b" ".join(text.vocabulary.words[one] for one in passage.words[passage.lines == line]).decode()
            ] += 1
    return lines, rates


torch.set_num_threads(1)
print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
