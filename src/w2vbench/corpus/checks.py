"""Refuse a corpus that is too large or not made of words, and warn of one that seems to be misread.

docs/inputs.md lists the limits. A misread corpus still trains and scores well, so nothing else would show it.
"""

import re
import shlex
import shutil
from array import array
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from w2vbench.corpus.events import GROUPED, JOINED, OUT_OF_ORDER
from w2vbench.machine import usable_memory_bytes
from w2vbench.messages import InputError, Note, quoted

FILES_JOINED = "files joined"  # a key of a corpus's `changes`

_MOST_DISTINCT_WORDS = 100_000_000
_BYTES_PER_DISTINCT_WORD = 400
_MOST_LONE_TOKENS = 0.99  # of the lines; a title or a comment may still have spaces
_COPIES_ON_DISK = 2  # the normalised text, and its training part
# Longer than the words of Chinese and Japanese, and of Thai, Lao, Burmese and Khmer.
_UNSPACED = re.compile("[\u3040-\u30ff\u4e00-\u9fff]{7}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{20}")

# In English prose, about 7% of tokens are "the", and about as many end in a comma.
_MOST_OF_ONE_TOKEN, _MOST_WITH_A_SEPARATOR = 0.2, 0.3

# English text gives the heldout score enough pairs from about this size, with this share held out.
_TOKENS_TO_JUDGE, _USUAL_HOLDOUT = 100_000, 0.02


def text_needed(tokens: int, holdout: float) -> str:
    """Say what would let the heldout score judge a corpus that it cannot."""
    # Less than in proportion, since a smaller text also has fewer of its words in the vocabulary.
    enough = float(f"{_TOKENS_TO_JUDGE * (_USUAL_HOLDOUT / (holdout or _USUAL_HOLDOUT)) ** 0.75:.1g}")
    needed = f"about {enough:,.0f} tokens of ordinary text are needed"
    if not holdout:
        return f"{needed}, and a --holdout above 0"
    if tokens >= enough:
        return f"{needed}, and its {tokens:,} hold too few different pairs of words"
    return f"{needed}, and it has {tokens:,} to train on"


def require_disk_space(source: Path, folder: Path, written: int, share_read: float) -> None:
    """Refuse a corpus that will not fit. The estimate is from the part read so far, so that this happens early."""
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


def token_warnings(counts: Mapping[str, int], first_lines: Sequence[str] = ()) -> Iterator[Note]:
    """Yield signs that the tokens are not those that the user means. `counts` has the commonest token first."""
    for opening, closing in "[]", "()", "{}":
        lists = sum(line.startswith(opening) and line.rstrip().endswith(closing) for line in first_lines)
        if 2 * lists > len(first_lines):
            separators = f"{opening}{closing}," + ("'" if "'" in first_lines[0] else "")
            yield Note(
                "the lines look like printed lists",
                f'to drop their punctuation, give --separator "{separators}"',
            )
            return
    total = sum(counts.values())
    for separator in ",;|":
        share = sum(count for token, count in counts.items() if token.endswith(separator)) / total
        if share > _MOST_WITH_A_SEPARATOR:
            yield Note(
                f"{share:.0%} of the tokens end in '{separator}'",
                f"if it separates them, add --separator '{separator}'",
            )
    share = sum(count for token, count in counts.items() if token[0] == token[-1] == '"') / total
    if share > _MOST_WITH_A_SEPARATOR:
        yield Note(
            f"""{share:.0%} of the tokens are in quotes""",
            """to drop these, add " to --separator, as in ',"'""",
        )
    commonest, count = next(iter(counts.items()))
    if count / total > _MOST_OF_ONE_TOKEN:
        yield Note(
            f"{quoted(commonest)} is {count / total:.0%} of all tokens",
            "if this is a table, add --text-column, and if --tokenize has cut ids apart, use --separator in its place",
        )


def log_warnings(changes: Mapping[str, int], counts: Mapping[str, int]) -> Iterator[Note]:
    """Yield signs that the rows of a log were grouped or ordered wrongly."""
    seen_once = (count == 1 and "_" in token for token, count in counts.items())
    if JOINED in changes and 2 * sum(seen_once) > changes[JOINED]:
        yield Note(
            "each row became one item, but few come twice", "if the rows are sentences, add --separator ' '"
        )
    if FILES_JOINED in changes and any(change.startswith(GROUPED) for change in changes):
        yield Note(
            "each file's rows are grouped by themselves",
            "if a session goes on in another file, join the files first",
        )
    for change in changes:
        if change.startswith(OUT_OF_ORDER):
            column = shlex.quote(change.removeprefix(OUT_OF_ORDER))
            yield Note(
                "the rows of some sessions are not in order of time", f"to sort them, add --order-by {column}"
            )
