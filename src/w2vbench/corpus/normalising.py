"""Rewrite text as UTF-8 with single spaces, LF endings and lines that no framework cuts."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from w2vbench.errors import InputError
from w2vbench.files.reading import read_lines
from w2vbench.progress import Progress

# The C tool and Spark split longer lines here, while gensim would silently drop their tails.
MAX_LINE_TOKENS = 1_000
_PIECE_CHARACTERS = 1 << 20
_PROGRESS_TOKENS = 500_000


@dataclass
class Tally:
    """What a text holds, and what had to change."""

    counts: Counter[str] = field(default_factory=Counter)
    changes: Counter[str] = field(default_factory=Counter)


def normalise(source: Path, output: IO[bytes], progress: Progress) -> Tally:
    tally = Tally()
    written = reported = 0
    for tokens in _sentences(source, tally.changes):
        tally.counts.update(tokens)
        output.write((" ".join(tokens) + "\n").encode())
        written += len(tokens)
        if written - reported >= _PROGRESS_TOKENS:
            reported = written
            progress(f"reading {source.name}: {written:,} tokens")
    if not written:
        raise InputError(f"{source} holds no words; name a text file with words separated by spaces")
    return tally


def _sentences(source: Path, changes: Counter[str]) -> Iterator[list[str]]:
    pending: list[str] = []
    line_tokens = 0
    for text, ends_line in _pieces(source, changes):
        tokens = text.split()
        pending += tokens
        line_tokens += len(tokens)
        ready = len(pending) if ends_line else len(pending) - len(pending) % MAX_LINE_TOKENS
        for start in range(0, ready, MAX_LINE_TOKENS):
            yield pending[start : start + MAX_LINE_TOKENS]
        del pending[:ready]
        if not ends_line:
            continue
        if not line_tokens:
            changes["blank lines dropped"] += 1
        elif line_tokens > MAX_LINE_TOKENS:
            changes[f"lines split at {MAX_LINE_TOKENS:,} tokens"] += 1
        if tokens and text != " ".join(tokens):
            changes["lines respaced"] += 1
        line_tokens = 0


def _pieces(source: Path, changes: Counter[str]) -> Iterator[tuple[str, bool]]:
    """Yield bounded pieces of text that never end inside a token, and whether each ends its line."""
    unfinished = ""
    in_line = False
    for number, piece in read_lines(source, _PIECE_CHARACTERS):
        text, unfinished = unfinished + piece, ""
        in_line = not text.endswith(("\n", "\r"))
        if not in_line:
            if text.endswith(("\r", "\r\n")):
                changes["line endings made LF"] += 1
            yield text.rstrip("\r\n"), True
            continue
        if text and not text[-1].isspace():
            unfinished = text.rsplit(maxsplit=1)[-1]
        if len(unfinished) > _PIECE_CHARACTERS:
            raise InputError(
                f"{source}, line {number}: over a million characters without a space; "
                "split the text into words first"
            )
        yield text.removesuffix(unfinished), False
    if in_line:
        yield unfinished, True
