"""What is refused as too large, or as not made of words. docs/inputs.md lists these limits."""

import re
import shutil
from array import array
from collections import Counter
from pathlib import Path

from w2vbench.machine import usable_memory_bytes
from w2vbench.messages import InputError, quoted

MOST_TOKEN_CHARACTERS = 100_000
_MOST_DISTINCT_WORDS = 100_000_000
_BYTES_PER_DISTINCT_WORD = 400
_MOST_LONE_TOKENS = 0.99  # of the lines; a title or a comment may still have spaces
_COPIES_ON_DISK = 2  # the normalised text, and its training part
# Longer than the words of Chinese and Japanese, and of Thai, Lao, Burmese and Khmer.
_UNSPACED = re.compile("[\u3040-\u30ff\u4e00-\u9fff]{7}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{20}")


def require_disk_space(source: Path, folder: Path, written: int, share_read: float) -> None:
    """Judged by how the part that is read has unpacked, so that a hopeless file is refused at its start."""
    needed, free = _COPIES_ON_DISK * written / share_read, shutil.disk_usage(folder).free + written
    if needed > free:
        raise InputError(
            f"{source} needs about {needed / 1e9:,.1f} GB of disk to be prepared, and {free / 1e9:,.1f} GB are "
            "free; set W2VBENCH_CACHE to a folder on a larger disk, or use a part of the corpus"
        )


def require_few_enough_words(source: Path, counts: Counter[str]) -> None:
    most = min(_MOST_DISTINCT_WORDS, usable_memory_bytes() // _BYTES_PER_DISTINCT_WORD)
    if len(counts) > most:
        raise InputError(
            f"{source} has over {most:,} different words, too many to count on this machine; "
            "leave out unique ids and timestamps, or use a part of it"
        )


def require_words(source: Path, counts: Counter[str], line_tokens: "array[int]", trusted: bool) -> None:
    if line_tokens.count(1) > _MOST_LONE_TOKENS * len(line_tokens):
        raise InputError(
            f"{source} has no spaces between words: its lines are single tokens, such as "
            f"{quoted(max(counts, key=len))}; name what separates them with --separator, or, if each row of a "
            "table is one event, name the column of its session with --group-by"
        )
    unspaced = {
        word: count for word, count in counts.items() if not word.isascii() and _UNSPACED.search(word)
    }
    if unspaced and not trusted and 2 * _characters(unspaced) > _characters(counts):
        raise InputError(
            f"{source} is mostly in a script that has no spaces between words, as in "
            f"{quoted(next(iter(unspaced)), 30)}; segment it first, or keep these tokens with --plain-text"
        )


def _characters(counts: dict[str, int]) -> int:
    return sum(len(word) * count for word, count in counts.items())
