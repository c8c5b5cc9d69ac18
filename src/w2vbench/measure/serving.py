"""A child that loads each of some .npy files into an exhaustive faiss index, and writes down what that costs."""

import json
import multiprocessing
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any

import faiss
import numpy as np
import psutil
from numpy.typing import NDArray

_ROWS_AT_ONCE = 1_024
_QUERIES = 21
_NEIGHBOURS = 10


def as_input(rows: NDArray[Any]) -> NDArray[Any]:
    return np.array(rows, np.uint8 if rows.dtype == np.uint8 else np.float32)


def loaded(matrix: NDArray[Any]) -> Any:
    size = matrix.shape[1]
    index: Any
    if matrix.dtype == np.uint8:
        index = faiss.IndexBinaryFlat(8 * size)
    else:
        codes = {"float32": "Flat", "float16": "SQfp16", "int8": "SQ8_direct_signed"}[matrix.dtype.name]
        index = faiss.index_factory(size, codes, faiss.METRIC_INNER_PRODUCT)
    for start in range(0, len(matrix), _ROWS_AT_ONCE):
        index.add(as_input(matrix[start : start + _ROWS_AT_ONCE]))
    return index


def costs_of(path: str) -> dict[str, float]:
    faiss.omp_set_num_threads(1)
    queries = as_input(np.load(path, mmap_mode="r")[:_QUERIES])
    # A first search maps the library's code, which is not the index's memory.
    loaded(np.load(path, mmap_mode="r")[:_NEIGHBOURS]).search(queries[:1], _NEIGHBOURS)
    process = psutil.Process()
    before = process.memory_info().rss
    started = time.perf_counter()
    index = loaded(np.load(path, mmap_mode="r"))
    load_s = time.perf_counter() - started
    grown = process.memory_info().rss - before
    times = []
    for query in queries:
        started = time.perf_counter()
        index.search(query[None], _NEIGHBOURS)
        times.append(time.perf_counter() - started)
    return {"load_s": load_s, "memory_mib": max(0, grown) / 2**20, "query_ms": 1_000 * median(times)}


if __name__ == "__main__":
    output, *paths = sys.argv[1:]
    # A new process for each, since freed memory would be used again.
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        Path(output).write_text(json.dumps(pool.map(costs_of, paths, chunksize=1)))
