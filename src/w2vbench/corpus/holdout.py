"""Keep a fixed sample of passages out of training."""

import random
from collections.abc import Iterator
from itertools import groupby
from typing import IO

MAX_HELD_TOKENS = 200_000
# Short passages spread the sample over the whole corpus, where whole lines would cover a few topics.
_PASSAGE_TOKENS = 50
_SEED = 2017


def split(text: IO[bytes], tokens: int, share: float) -> Iterator[tuple[bytes, bool]]:
    """Yield normalised text line by line, each with whether it is held out.

    A line is broken where a passage leaves it, so that no false neighbours meet across the gap.
    """
    passages = sum(map(_passages_in, text))
    wanted = round(passages * min(share, MAX_HELD_TOKENS / tokens))
    held = set(random.Random(_SEED).sample(range(passages), wanted))
    text.seek(0)
    first = 0
    for line in text:
        numbers = range(first, first + _passages_in(line))
        first = numbers.stop
        if held.isdisjoint(numbers):
            yield line, False
            continue
        words = line.split()
        start = 0
        for is_held, run in groupby(numbers, held.__contains__):
            stop = start + _PASSAGE_TOKENS * len(list(run))
            yield b" ".join(words[start:stop]) + b"\n", is_held
            start = stop


def _passages_in(line: bytes) -> int:
    return line.count(b" ") // _PASSAGE_TOKENS + 1
