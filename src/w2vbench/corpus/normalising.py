"""Rewrite text so that every framework reads it alike: UTF-8, single spaces, short lines and no special tokens."""

import hashlib
import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO

from w2vbench.corpus import checks
from w2vbench.corpus.formats import text_of
from w2vbench.corpus.reading import Reading
from w2vbench.files.cache import cache_root
from w2vbench.files.finding import files_in
from w2vbench.files.prose import words_of_prose
from w2vbench.files.reading import Line
from w2vbench.files.unpacking import unpack
from w2vbench.messages import InputError, Progress

# The C tool and Spark split longer lines here, while gensim would silently drop their tails.
MAX_LINE_TOKENS = 1_000
_MOST_TOKEN_CHARACTERS = 100_000
_CHECK_BYTES = 8 << 20

_ALIAS_PREFIX = "w2vbench_alias_"
_MAX_TOKEN_BYTES = 98  # the C tool cuts here, which would merge words
_FEW_ALIASES = 8
_RESERVED = frozenset({"</s>", "UNK", "STOP"})
# fastText's labels and DL4J's encoded words; Java trims control characters, and readers a byte-order mark. A word
# that looks like an alias gets one too, so that no two words can merge.
_SPECIAL = re.compile(rf"^(__label__|B64:|{_ALIAS_PREFIX})|[\x01-\x1f\ufeff]")


@dataclass
class TextCounts:
    """The counts of a text's words, of what had to change in it, and of each line's tokens."""

    counts: Counter[str] = field(default_factory=Counter)
    changes: Counter[str] = field(default_factory=Counter)
    line_tokens: "array[int]" = field(default_factory=lambda: array("H"))


def normalise(source: Path, reading: Reading, output: IO[bytes], progress: Progress) -> TextCounts:
    found, files = TextCounts(), files_in(source)
    on_disk, done = sum(path.stat().st_size for path in files), 0
    written, next_check, members = 0, _CHECK_BYTES, 0
    for path in files:
        for file in unpack(path):
            members += 1
            lines = text_of(file, reading, found.changes, progress)
            for tokens, line in _sentences(file.name, lines, reading, found.changes):
                found.counts.update(tokens)
                written += output.write(f"{line}\n".encode())
                found.line_tokens.append(len(tokens))
                if written >= next_check:
                    next_check, share_read = written + _CHECK_BYTES, (done + file.disk_position()) / on_disk
                    checks.require_disk_space(source, cache_root(), written, share_read)
                    checks.require_few_enough_words(source, found.counts)
                    progress(f"reading {source.name}: {share_read:.0%}")
        done += path.stat().st_size
    if not written:
        changes = "".join(f" ({change}: {count:,})" for change, count in found.changes.items())
        raise InputError(f"{source} holds no words{changes}; name a text file with words separated by spaces")
    checks.require_words(source, found.counts, found.line_tokens, reading.plain_text)
    if members > 1:
        found.changes[checks.FILES_JOINED] = members
    return found


def _sentences(
    name: str, lines: Iterable[Line], reading: Reading, changes: Counter[str]
) -> Iterator[tuple[list[str], str]]:
    """Yield each sentence as its tokens, and as those joined by spaces."""
    split: Callable[[str], list[str]] = (
        partial(words_of_prose, keep_case=reading.keep_case) if reading.tokenize else str.split
    )
    rewritten = "lines lower-cased or stripped of punctuation" if reading.tokenize else "lines respaced"
    pending: list[str] = []
    line_tokens = 0
    for number, text, ends_line in _pieces(name, lines, changes):
        tokens = split(text)
        if len(text) > _MOST_TOKEN_CHARACTERS:
            _require_short(max(tokens, key=len, default=""), name, number)
        if (spaced := " ".join(tokens)) != text and tokens and ends_line:
            changes[rewritten] += 1
        if ends_line and not line_tokens and 1 < len(tokens) <= MAX_LINE_TOKENS:  # nearly every line
            yield tokens, spaced
            continue
        pending += tokens
        line_tokens += len(tokens)
        ready = len(pending) if ends_line else len(pending) - len(pending) % MAX_LINE_TOKENS
        for start in range(0, ready, MAX_LINE_TOKENS):
            yield (sentence := pending[start : start + MAX_LINE_TOKENS]), " ".join(sentence)
        del pending[:ready]
        if ends_line:
            _count_odd_line(line_tokens, changes)
            line_tokens = 0


def _count_odd_line(tokens: int, changes: Counter[str]) -> None:
    if not tokens:
        changes["blank lines dropped"] += 1
    elif tokens == 1:
        changes["lines of one word, which teach nothing"] += 1
    elif tokens > MAX_LINE_TOKENS:
        changes[f"lines split at {MAX_LINE_TOKENS:,} tokens"] += 1


def _pieces(name: str, lines: Iterable[Line], changes: Counter[str]) -> Iterator[tuple[int, str, bool]]:
    """Yield pieces of text that never end inside a token, each with its line and whether it ends that."""
    number, unfinished, in_line = 0, "", False
    for number, piece in lines:
        text, unfinished = unfinished + piece, ""
        in_line = not text.endswith(("\n", "\r"))
        if not in_line:
            if text.endswith(("\r", "\r\n")):
                changes["line endings made LF"] += 1
            yield number, text.rstrip("\r\n"), True
            continue
        if text and not text[-1].isspace():
            _require_short(unfinished := text.rsplit(maxsplit=1)[-1], name, number)
        yield number, text.removesuffix(unfinished), False
    if in_line:
        yield number, unfinished, True


def _require_short(token: str, name: str, number: int) -> None:
    if len(token) > _MOST_TOKEN_CHARACTERS:
        raise InputError(
            f"{name}, line {number}: over {_MOST_TOKEN_CHARACTERS:,} characters without a space; "
            "split the text into words first"
        )


def choose_aliases(words: Iterable[str]) -> dict[str, str]:
    """Return an alias for each word that some framework would cut short, skip or treat as a command."""
    special = filter(_needs_alias, words)
    return {word: _ALIAS_PREFIX + hashlib.sha256(word.encode()).hexdigest()[:24] for word in special}


def _needs_alias(word: str) -> bool:
    return word in _RESERVED or len(word.encode()) > _MAX_TOKEN_BYTES or bool(_SPECIAL.search(word))


def line_rewriter(aliases: dict[str, str]) -> Callable[[bytes], bytes]:
    """Return a function that puts the aliases into a normalised line."""
    encoded = {word.encode(): alias.encode() for word, alias in aliases.items()}

    def rewrite(line: bytes) -> bytes:
        # Few lines have any alias, and a search for a few words is far faster than a split.
        if len(encoded) <= _FEW_ALIASES and not any(map(line.__contains__, encoded)):
            return line
        words = line.split()
        return line if encoded.keys().isdisjoint(words) else b" ".join(map(encoded.get, words, words)) + b"\n"

    return rewrite
