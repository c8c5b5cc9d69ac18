"""Rewrite text so that every framework reads it alike: UTF-8, single spaces, short lines and no special tokens."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, compress, islice
from operator import ne
from pathlib import Path
from typing import IO

from w2vbench.corpus import checks
from w2vbench.corpus.formats import text_of
from w2vbench.corpus.reading import Block, Facts, Reading
from w2vbench.files.cache import require_disk_space
from w2vbench.files.finding import files_in
from w2vbench.files.unpacking import Unpacked, unpack
from w2vbench.messages import InputError, Progress, quoted

# The C tool and Spark split longer lines here, while gensim would silently drop their tails.
MAX_LINE_TOKENS = 1_000
_MOST_TOKEN_CHARACTERS = 100_000
_CHECK_BYTES = 8 << 20
_LINES_JUDGED = 200

_ALIAS_PREFIX = "w2vbench_alias_"
_MAX_TOKEN_BYTES = 98  # the C tool cuts here, which would merge words
_FEW_ALIASES = 8
_RESERVED = frozenset({"</s>", "UNK", "STOP"})
# fastText's labels and DL4J's encoded words; Java trims control characters, and readers a byte-order mark. A word
# that looks like an alias gets one too, so that no two words can merge.
_SPECIAL = re.compile(rf"^(__label__|B64:|{_ALIAS_PREFIX})|[\x01-\x1f\ufeff]")


def normalise(source: Path, reading: Reading, output: IO[bytes], progress: Progress) -> Facts:
    facts = Facts()
    files = _Files(source)
    checks.require_text(_Files(source), reading)
    written = 0
    next_check = _CHECK_BYTES
    blocks = text_of(source, iter(files), reading, facts, progress)
    if reading.baskets:
        from w2vbench.corpus.baskets import shuffled_baskets  # which needs DuckDB

        blocks = shuffled_baskets(blocks, reading, facts, progress)
    for sentences, text in _sentences(blocks, reading, facts.changes):
        facts.counts.update(chain.from_iterable(sentences))
        facts.line_tokens.extend(map(len, sentences))
        if (written := written + output.write(text.encode())) >= next_check:
            next_check = written + _CHECK_BYTES
            require_disk_space(str(source), written, files.share_read())
            checks.require_few_enough_words(source, facts.counts)
            progress(f"reading {source.name}: {files.share_read():.0%}")
    if not written:
        changes = "".join(f" ({change}: {count:,})" for change, count in (+facts.changes).items())
        advice = (
            "check --where, --select and --split-time"
            if reading.where or reading.select or reading.split_time
            else "name a text file with words separated by spaces"
        )
        raise InputError(f"{source} holds no words{changes}; {advice}")
    facts.changes["files joined"] = files.count if files.count > 1 else 0
    output.seek(0)
    checks.require_words(source, facts, [line.decode() for line in islice(output, _LINES_JUDGED)], reading)
    return facts


class _Files:
    """The files of a corpus, unpacked, and how much of them has been read."""

    def __init__(self, source: Path) -> None:
        self._paths = files_in(source)
        self.count = 0
        self._size = sum(path.stat().st_size for path in self._paths)
        self._done = 0
        self._position: Callable[[], int] = lambda: 0  # in the file at hand

    def __iter__(self) -> Iterator[Unpacked]:
        for path in self._paths:
            for file in unpack(path):
                self.count = self.count + 1
                self._position = file.disk_position
                yield file
            self._done = self._done + path.stat().st_size
            self._position = lambda: 0

    def share_read(self) -> float:
        return (self._done + self._position()) / self._size


def _sentences(
    blocks: Iterable[Block], reading: Reading, changes: Counter[str]
) -> Iterator[tuple[list[list[str]], str]]:
    """Yield the sentences of each block as tokens, and as text. Loops over lines are left to builtins, for speed."""
    split: Callable[[str], list[str]] = reading.words if reading.tokenize else str.split
    rewritten = "lines lower-cased or stripped of punctuation" if reading.tokenize else "lines respaced"
    pending: list[str] = []  # the tokens of a line that goes on in the next block
    unfinished = ""  # and the start of its next token
    for name, number, block in blocks:
        lines = (unfinished + reading.spaced(block)).split("\n")
        if max(map(len, lines)) > _MOST_TOKEN_CHARACTERS:
            _require_short_tokens(name, number, lines, split)
        rest = lines.pop()
        sentences = list(map(split, lines))
        spaced = list(map(" ".join, sentences))
        changes[rewritten] += sum(compress(map(ne, spaced, lines), sentences))
        if sentences and pending:
            sentences[0][:0] = pending
            pending = []
            spaced[0] = " ".join(sentences[0])
        unfinished = rest.rsplit(maxsplit=1)[-1] if rest[-1:].strip() else ""
        pending += split(rest.removesuffix(unfinished))
        lengths = list(map(len, sentences))
        changes["blank lines dropped"] += lengths.count(0)
        changes["lines of one word, which teach nothing"] += lengths.count(1)
        if 0 in lengths or max(lengths, default=0) > MAX_LINE_TOKENS or len(pending) > 3 * MAX_LINE_TOKENS:
            changes[f"lines split at {MAX_LINE_TOKENS:,} tokens"] += sum(
                one > MAX_LINE_TOKENS for one in lengths
            )
            # Enough stays pending for its line to be counted as split.
            ready = max(0, len(pending) // MAX_LINE_TOKENS - 2) * MAX_LINE_TOKENS
            sentences = [
                tokens[start : start + MAX_LINE_TOKENS]
                for tokens in [*sentences, pending[:ready]]
                for start in range(0, len(tokens), MAX_LINE_TOKENS)
            ]
            spaced = list(map(" ".join, sentences))
            pending = pending[ready:]
        yield sentences, "\n".join([*spaced, ""])


def _require_short_tokens(
    name: str, number: int, lines: list[str], split: Callable[[str], list[str]]
) -> None:
    for at, line in enumerate(lines, number):
        tokens = line.split() if line is lines[-1] else split(line)  # the last may not be whole yet
        if len(token := max(tokens, key=len, default="")) > _MOST_TOKEN_CHARACTERS:
            raise InputError(
                f"{name}, {f'line {at}' if number else f'from {quoted(token, 20)} on'}: over "
                f"{_MOST_TOKEN_CHARACTERS:,} characters without a space; split the text into words first"
            )


def choose_aliases(words: Iterable[str]) -> dict[str, str]:
    """Return an alias for each word that some framework would cut short, skip or treat as a command."""
    # Most words are short and of small letters alone, and need no closer look.
    special = filter(
        _needs_alias, (word for word in words if len(word) > 24 or not (word.isalnum() and word.islower()))
    )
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
