"""The matrices and tables of the `simd` trainer, laid out as simd_kernel.c reads them."""

import ctypes
import math
from argparse import Namespace
from ctypes import c_float, c_int64, c_uint64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .vocabulary import Floats, Ids, Vocabulary

_CACHE_LINE_FLOATS = 16
# These are measured: see docs/simd.md.
# While one worker trains on its copies, all together train this many examples at most,
_MOST_EXAMPLES_BETWEEN_MERGES = 40_000
# and the learning rates of a typical word's updates add up to this at most.
_MOST_SUMMED_RATE_BETWEEN_MERGES = 3
_FEWEST_UPDATES_OF_A_COPY = 16  # between merges, or merging the row costs more than sharing it
# How much of a row's error one update is taken to remove, at a rate of 1. An input learns from all its targets at
# once, and most negatives are already predicted well.
_CURVATURE = {"input": 1, "sampled target": 0.06, "node": 0.25}


def _fields(kind: type, names: str) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


class _Matrix(ctypes.Structure):
    _fields_ = (*_fields(c_void_p, "shared private at_last_merge pulls"), ("private_rows", c_int64))


class _Model(ctypes.Structure):
    _fields_ = (
        *_fields(c_void_p, "ranks keep_up_to noise path_nodes path_turns"),
        *_fields(c_int64, "noise_slots depth window examples_between_merges merges"),
    )


class _Worker(ctypes.Structure):
    _fields_ = (
        ("model", ctypes.POINTER(_Model)),
        *_fields(_Matrix, "inputs outputs"),
        *_fields(c_uint64, "text_random noise_random"),
        *_fields(c_int64, "examples examples_at_last_merge merges_at_last_merge"),
    )


class Model:
    """What all workers share. `job.kernel` must have been compiled for the job's size, negatives and objective."""

    def __init__(self, job: Namespace, vocabulary: Vocabulary, ranks: Ids) -> None:
        self.kernel = ctypes.CDLL(job.kernel)
        words = len(vocabulary.words)
        self.inputs, self.outputs = _aligned_zeros(2, words, job.size + -job.size % _CACHE_LINE_FLOATS)
        self.vectors: Floats = self.inputs[:, : job.size]
        self.vectors[:] = vocabulary.initial_vectors(job.size, job.seed)

        kept = np.maximum(vocabulary.kept_counts(job.sample), 1e-9)  # the tiniest --sample keeps nothing
        shares = kept / kept.sum()
        self.tables: dict[str, NDArray[Any]] = {
            "ranks": ranks,
            "keep_up_to": _as_draws(vocabulary.keep_chances(job.sample)),
        }
        if job.negative:
            self.tables["noise"] = noise_slots(vocabulary.counts, job.ns_exponent)
            noise = vocabulary.counts ** float(job.ns_exponent)
            output_updates = shares + job.negative * noise / noise.sum()
            sizes = {"noise_slots": len(self.tables["noise"])}
        else:
            paths = vocabulary.huffman_paths()
            nodes = words - 2 - paths.nodes  # numbered from the root, so that the busiest come first
            self.tables |= {"path_nodes": nodes, "path_turns": paths.turns}
            output_updates = np.bincount(nodes.ravel(), (np.abs(paths.turns) * shares[:, None]).ravel())
            sizes = {"depth": nodes.shape[1]}
        input_updates = shares * (1 if job.sg else job.window + 1)

        period = _examples_between_merges(job, shares, max(input_updates.sum(), output_updates.sum()))
        self.pulls = (
            _pulls_of_private_rows(period * input_updates, "input", job.workers),
            _pulls_of_private_rows(
                period * output_updates, "sampled target" if job.negative else "node", job.workers
            ),
        )
        addresses = {name: table.ctypes.data for name, table in self.tables.items()}
        self.layout = _Model(**addresses, **sizes, window=job.window, examples_between_merges=period)


class Worker:
    """One thread's random numbers, and its copies of the busiest rows."""

    def __init__(self, model: Model, seed: int, number: int) -> None:
        self._model = model
        self._copies = []  # which the kernel points into
        matrices = []
        for shared, pulls in zip((model.inputs, model.outputs), model.pulls, strict=True):
            private, at_last_merge = copies = _aligned_zeros(2, len(pulls), shared.shape[1])
            private[:] = shared[: len(pulls)]
            at_last_merge[:] = private  # and not from the shared rows, which others may be changing
            self._copies.append(copies)
            addresses = (one.ctypes.data for one in (shared, private, at_last_merge, pulls))
            matrices.append(_Matrix(*addresses, len(pulls)))
        states = np.random.SeedSequence([seed, number]).generate_state(2, np.uint64).tolist()
        self.layout = _Worker(
            ctypes.pointer(model.layout), *matrices, *states, merges_at_last_merge=model.layout.merges
        )

    def train(self, codes: Ids, first_rate: float, last_rate: float) -> None:
        rates = c_float(first_rate), c_float(last_rate)
        self._model.kernel.train(ctypes.byref(self.layout), codes.ctypes, c_int64(len(codes)), *rates)

    def merge(self, rate: float) -> None:
        self._model.kernel.merge(ctypes.byref(self.layout), c_float(rate))


def _examples_between_merges(job: Namespace, shares: NDArray[np.float64], updates_each: float) -> int:
    """Return how long a worker trains alone. In a small catalogue every row is busy, so it merges sooner."""
    typical_share = math.exp((shares * np.log(shares)).sum())
    safe = _MOST_SUMMED_RATE_BETWEEN_MERGES / (job.alpha * updates_each * typical_share)
    return math.ceil(min(safe, _MOST_EXAMPLES_BETWEEN_MERGES) / int(job.workers))


def _pulls_of_private_rows(updates: NDArray[Any], kind: str, workers: int) -> Floats:
    """Choose the rows to copy, given each row's updates between merges. Return how hard those updates pull them."""
    is_worth_a_copy = np.logical_and.accumulate(updates >= _FEWEST_UPDATES_OF_A_COPY) & (workers > 1)
    return np.asarray(_CURVATURE[kind] * updates[is_worth_a_copy], np.float32)


def noise_slots(counts: NDArray[np.int64], exponent: float) -> NDArray[np.uint32]:
    """Return Walker's alias table for negatives. It has a slot for each distinct count, so it fits in the cache."""
    starts = np.flatnonzero(np.diff(counts, prepend=-1))
    lengths = np.diff(starts, append=len(counts))
    weights = lengths * counts[starts] ** float(exponent)
    filled = (weights * len(weights) / weights.sum()).tolist()
    others = list(range(len(filled)))
    underfull = [run for run, share in enumerate(filled) if share < 1]
    overfull = [run for run, share in enumerate(filled) if share >= 1]
    while underfull and overfull:
        taker = underfull.pop()
        others[taker] = giver = overfull[-1]
        filled[giver] -= 1 - filled[taker]
        if filled[giver] < 1:
            underfull.append(overfull.pop())
    columns = _as_draws(np.array(filled)), starts, lengths, starts[others], lengths[others]
    return np.stack(columns, axis=1).astype(np.uint32)


def _as_draws(chances: NDArray[Any]) -> NDArray[np.uint32]:
    return np.asarray(np.clip(chances.astype(float) * 2**32, 0, 2**32 - 1), np.uint32)


def _aligned_zeros(*shape: int) -> Floats:
    """Return an array that starts a cache line. numpy asks for huge pages for a large one."""
    size = math.prod(shape)
    with_room = np.zeros(size + _CACHE_LINE_FLOATS, np.float32)
    start = -with_room.ctypes.data // 4 % _CACHE_LINE_FLOATS
    return with_room[start : start + size].reshape(shape)
