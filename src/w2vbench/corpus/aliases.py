"""Stand-ins for the tokens that some framework would cut short, skip or treat as a command."""

import hashlib
from collections.abc import Iterable

_PREFIX = "w2vbench_alias_"
_MAX_TOKEN_BYTES = 98  # the C tool cuts here, which would merge words
_RESERVED = frozenset({"</s>", "UNK", "STOP"})


def choose_aliases(words: Iterable[str]) -> dict[str, str]:
    """Map each troublesome word to its stand-in."""
    return {
        word: _PREFIX + hashlib.sha256(word.encode()).hexdigest()[:24] for word in filter(_is_trouble, words)
    }


def _is_trouble(word: str) -> bool:
    # A word that looks like an alias gets one too, so that no two words can merge.
    return (
        word in _RESERVED or word.startswith(("__label__", _PREFIX)) or len(word.encode()) > _MAX_TOKEN_BYTES
    )


def apply_aliases(line: bytes, aliases: dict[str, str]) -> bytes:
    if not aliases:
        return line
    return (" ".join([aliases.get(word, word) for word in line.decode().split()]) + "\n").encode()
