"""Stand-ins for the tokens that some framework would cut short, skip or treat as a command."""

import hashlib
import re
from collections.abc import Callable, Iterable

_PREFIX = "w2vbench_alias_"
_MAX_TOKEN_BYTES = 98  # the C tool cuts here, which would merge words
_FEW = 8
_RESERVED = frozenset({"</s>", "UNK", "STOP"})
# fastText's labels and DL4J's encoded words; Java trims control characters, and readers a byte-order mark. A word
# that looks like an alias gets one too, so that no two words can merge.
_SPECIAL = re.compile(rf"^(__label__|B64:|{_PREFIX})|[\x01-\x1f\ufeff]")


def choose_aliases(words: Iterable[str]) -> dict[str, str]:
    """Map each troublesome word to its stand-in."""
    return {
        word: _PREFIX + hashlib.sha256(word.encode()).hexdigest()[:24] for word in filter(_is_trouble, words)
    }


def _is_trouble(word: str) -> bool:
    return word in _RESERVED or len(word.encode()) > _MAX_TOKEN_BYTES or bool(_SPECIAL.search(word))


def line_rewriter(aliases: dict[str, str]) -> Callable[[bytes], bytes]:
    """For normalised lines. Few have any alias, and a search for a few words is far faster than a split."""
    encoded = {word.encode(): alias.encode() for word, alias in aliases.items()}

    def rewrite(line: bytes) -> bytes:
        if len(encoded) <= _FEW and not any(map(line.__contains__, encoded)):
            return line
        words = line.split()
        return line if encoded.keys().isdisjoint(words) else b" ".join(map(encoded.get, words, words)) + b"\n"

    return rewrite
