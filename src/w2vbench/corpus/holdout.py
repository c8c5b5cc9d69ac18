"""Keep a fixed sample of passages, and of sessions' last items, out of training."""

import random
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from w2vbench.corpus.normalising import MAX_LINE_TOKENS

MAX_HELD_TOKENS = 200_000
_MOST_SESSIONS_ASKED = 20_000
# Short passages spread the sample over the whole corpus, where whole lines would cover a few topics.
_PASSAGE_TOKENS = 50
_SEED = 2017


def split(lines: Iterable[bytes], line_tokens: Sequence[int], share: float) -> Iterator[tuple[bytes, bool]]:
    """Yield normalised text line by line, each with whether it is held out.

    A line is broken where a passage leaves it, so that no false neighbours meet across the gap.
    """
    held = _held_passages(line_tokens, share)
    for number, line in enumerate(lines):
        if number not in held:
            yield line, False
            continue
        words = line.split()
        for is_held, run in groupby(range(0, len(words), _PASSAGE_TOKENS), held[number].__contains__):
            starts = list(run)
            yield b" ".join(words[starts[0] : starts[-1] + _PASSAGE_TOKENS]) + b"\n", is_held


def without_last_items(
    lines: Iterable[bytes], line_tokens: Sequence[int], hold: Callable[[tuple[str, str]], None]
) -> Iterator[bytes]:
    """`hold` gets the last two items of a session. One that ends in a repeat asks nothing, and stays whole."""
    # A full line may be the start of a longer session.
    sessions = array(
        "Q", (number for number, tokens in enumerate(line_tokens) if 1 < tokens < MAX_LINE_TOKENS)
    )
    chosen = set(random.Random(_SEED).sample(sessions, min(len(sessions), _MOST_SESSIONS_ASKED)))
    for number, line in enumerate(lines):
        if number in chosen and (words := line.split())[-2] != words[-1]:
            hold((words[-2].decode(), words[-1].decode()))
            yield b" ".join(words[:-1]) + b"\n"
        else:
            yield line


def _held_passages(line_tokens: Sequence[int], share: float) -> dict[int, set[int]]:
    """By line, the tokens at which they start."""
    passages = sum(-(-tokens // _PASSAGE_TOKENS) for tokens in line_tokens)
    wanted = round(passages * min(share, MAX_HELD_TOKENS / sum(line_tokens)))
    chosen = set(random.Random(_SEED).sample(range(passages), wanted))
    every = (
        (line, start)
        for line, tokens in enumerate(line_tokens)
        for start in range(0, tokens, _PASSAGE_TOKENS)
    )
    held = defaultdict(set)
    for number, (line, start) in enumerate(every):
        if number in chosen:
            held[line].add(start)
    return held
