"""Rewrite text as UTF-8 with single spaces, LF endings and lines that no framework cuts."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO

from w2vbench.corpus import limits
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
_CHECK_BYTES = 8 << 20


@dataclass
class Tally:
    """What a text holds, and what had to change."""

    counts: Counter[str] = field(default_factory=Counter)
    changes: Counter[str] = field(default_factory=Counter)
    line_tokens: "array[int]" = field(default_factory=lambda: array("H"))


def normalise(source: Path, reading: Reading, output: IO[bytes], progress: Progress) -> Tally:
    tally, files = Tally(), files_in(source)
    on_disk, done = sum(path.stat().st_size for path in files), 0
    written, next_check, members = 0, _CHECK_BYTES, 0
    for path in files:
        for file in unpack(path):
            members += 1
            lines = text_of(file, reading, tally.changes, progress)
            for tokens, line in _sentences(file.name, lines, reading, tally.changes):
                tally.counts.update(tokens)
                written += output.write(f"{line}\n".encode())
                tally.line_tokens.append(len(tokens))
                if written >= next_check:
                    next_check, share_read = written + _CHECK_BYTES, (done + file.disk_position()) / on_disk
                    limits.require_disk_space(source, cache_root(), written, share_read)
                    limits.require_few_enough_words(source, tally.counts)
                    progress(f"reading {source.name}: {share_read:.0%}")
        done += path.stat().st_size
    if not written:
        found = "".join(f" ({change}: {count:,})" for change, count in tally.changes.items())
        raise InputError(f"{source} holds no words{found}; name a text file with words separated by spaces")
    limits.require_words(source, tally.counts, tally.line_tokens, reading.plain_text)
    if members > 1:
        tally.changes["files joined"] = members
    return tally


def _sentences(
    name: str, lines: Iterable[Line], reading: Reading, changes: Counter[str]
) -> Iterator[tuple[list[str], str]]:
    """Yield each one's tokens, and those joined."""
    split: Callable[[str], list[str]] = (
        partial(words_of_prose, keep_case=reading.keep_case) if reading.tokenize else str.split
    )
    rewritten = "lines lower-cased or stripped of punctuation" if reading.tokenize else "lines respaced"
    pending: list[str] = []
    line_tokens = 0
    for number, text, ends_line in _pieces(name, lines, changes):
        tokens = split(text)
        if len(text) > limits.MOST_TOKEN_CHARACTERS:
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
            _note_length(line_tokens, changes)
            line_tokens = 0


def _note_length(tokens: int, changes: Counter[str]) -> None:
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
    if len(token) > limits.MOST_TOKEN_CHARACTERS:
        raise InputError(
            f"{name}, line {number}: over {limits.MOST_TOKEN_CHARACTERS:,} characters without a space; "
            "split the text into words first"
        )
