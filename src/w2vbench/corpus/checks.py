"""Refuse a corpus that is too large, or is not the words or sessions that it is taken for.

docs/inputs.md lists the limits. A misread corpus still trains and scores well, so nothing else would show it.
"""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, pairwise
from pathlib import Path

from w2vbench.corpus.formats import TAG, format_of, markup_problem
from w2vbench.corpus.items import JOINED, require_unrounded
from w2vbench.corpus.reading import Facts, Reading
from w2vbench.files.reading import decode_blocks
from w2vbench.files.unpacking import Unpacked
from w2vbench.machine import usable_memory_bytes
from w2vbench.messages import InputError, Note, quoted

_MOST_DISTINCT_WORDS = 100_000_000
_BYTES_PER_DISTINCT_WORD = 400
_MOST_LONE_TOKENS = 0.99  # of the lines; a title or a comment may still have spaces
_FILES_JUDGED = 100
_BLOCKS_JUDGED = 32
_FEWEST_LINES = 20
_TIME = re.compile(r"[1-9]\d{8,}(\.\d+)?|\d{4}-\d\d-\d\d(T.*)?")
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


def require_text(files: Iterable[Unpacked], reading: Reading) -> None:
    """Refuse plain files that start like markup or like a table, before the slow reading of all."""
    problems = []
    a_table = None
    a_text = None
    for file in islice(files, 0 if reading.plain_text else _FILES_JUDGED):
        if format_of(file, reading) != "text":
            continue
        blocks = islice(decode_blocks(file, reading.encoding, cut_lines=True), _BLOCKS_JUDGED)
        start = "".join(block for _, block in blocks)
        lines = map(str.split, reading.spaced(start).split("\n")[:-1])
        rows = [row[reading.skipped_fields :] for row in lines if row[reading.skipped_fields :]]
        is_even = len(rows) > 4 and len(set(map(len, rows))) == 1
        if is_even and all(row[-1].replace(".", "").isdecimal() for row in rows):
            a_table = a_table or file.name
        elif rows:
            a_text = a_text or file.name
        if problem := _markup(start, len(rows)) or _columns(rows[1:], reading):  # the first may be a header
            problems.append(f"{file.name}, {problem}")
    if a_table and a_text and not reading.has_sessions:
        problems[:0] = [
            f"these files are not all text: {a_table} is a table of numbers, and {a_text} is not; "
            "unpack them and name only those of text"
        ]
    if problems:
        raise InputError(f"{problems[0]}, or if the lines really are all words or items, add --plain-text")


def _markup(text: str, lines: int) -> str | None:
    tags = list(TAG.finditer(text))
    if not tags or (tags[0].start() > 0 and len(tags) < max(3, lines / 4, len(text) / 500)):
        return None
    line = text.count("\n", 0, tags[0].start()) + 1
    return f"line {line}: {markup_problem(tags[0][0])}"


def _columns(rows: Sequence[Sequence[str]], reading: Reading) -> str | None:
    """Say how these lines are rows of a table, if they are."""
    if len(rows) < _FEWEST_LINES or (width := max(map(len, rows))) < 2:
        return None
    columns = [*zip(*rows, strict=False), tuple(row[-1] for row in rows)]
    firsts = columns[0]
    is_even = len(columns) > width
    are_times = [all(map(_TIME.fullmatch, column)) for column in columns]
    others = Counter(token for row in rows for token in row[1:])
    are_numbered = all(map(str.isdecimal, firsts)) and all(a < b for a, b in pairwise(map(float, firsts)))
    are_ids = len(set(firsts) - others.keys()) == len(rows) and 2 * len(others) < others.total()
    is_labelled = are_numbered or (are_ids and (reading.has_sessions or are_times[0]))
    # The places in a session share their items, while the columns of a log do not.
    varieties = [len(set(column)) for column in columns]
    differ = is_even and (width == 2 or max(varieties) > 2 * min(varieties))
    has_times = any(are_times[is_labelled and not is_even :]) and not all(are_times)
    if has_times or (differ and reading.has_sessions and not is_labelled):
        return (
            "line 1: the lines have columns, as a log with one event a row has; name those by number "
            "with --text-column, --group-by and --order-by"
        )
    if is_labelled and not reading.skipped_fields:
        return "line 1: each line starts with its own number or id; give --text-column 2- to leave that out"
    return None


def require_few_enough_words(source: Path, counts: Counter[str]) -> None:
    most = min(_MOST_DISTINCT_WORDS, usable_memory_bytes() // _BYTES_PER_DISTINCT_WORD)
    if len(counts) > most:
        raise InputError(
            f"{source} has over {most:,} different words, too many to count on this machine; "
            "leave out unique ids and timestamps, or use a part of it"
        )


def require_words(source: Path, facts: Facts, first_lines: Sequence[str], reading: Reading) -> None:
    counts = facts.counts
    trusted = reading.plain_text
    if facts.line_tokens.count(1) > _MOST_LONE_TOKENS * len(facts.line_tokens):
        advice = (
            "no session has two events, so check --group-by"
            if reading.group_by
            else "if each row is one event, name its columns with --text-column, --group-by and --order-by, and if "
            "each is a session or a sentence, name what separates its tokens with --separator"
        )
        raise InputError(
            f"{source} has no spaces between words: its lines are single tokens, such as "
            f"{quoted(max(counts, key=len))}; {advice}"
        )
    if reading.is_log and not trusted:
        require_unrounded(str(source), "items", counts)
    separator = reading.separator or ""
    if not (trusted or " " in separator) and (found := _stray_punctuation(counts, first_lines)):
        marks = "".join(dict.fromkeys(separator + found[1]))
        flag = (
            f'--separator "{marks}"' if set(marks) <= set("[](){},'") else f"--separator {shlex.quote(marks)}"
        )
        raise InputError(
            f"{source}: {found[0]}, as in {quoted(first_lines[0].strip())}; give {flag} to drop that punctuation, "
            "or if it belongs to the tokens, --separator ' '"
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


def _stray_punctuation(counts: Counter[str], first_lines: Sequence[str]) -> tuple[str, str] | None:
    """Say what punctuation clings to the tokens, and return it."""
    for opening, closing in "[]", "()", "{}":
        lists = sum(line.startswith(opening) and line.rstrip().endswith(closing) for line in first_lines)
        if lists > max(2, len(first_lines) / 2):
            quote = "".join(mark for mark in "'\"" if first_lines[0].startswith(opening + mark))
            return "the lines are printed lists", f"{opening}{closing},{quote}"
    ends = Counter[str]()
    for token, count in counts.items():
        if token[-1] in ',;|"' and len(token) > 1:
            ends[token[-1]] += count
    for mark, count in ends.most_common(1):
        if count >= _FEWEST_LINES and (share := count / counts.total()) > _MOST_WITH_A_SEPARATOR:
            return f"{share:.0%} of the tokens end in {mark!r}", mark
    return None


def token_warnings(counts: Mapping[str, int], changes: Mapping[str, int]) -> Iterator[Note]:
    """Yield signs that the tokens are not those that the user means. `counts` has the commonest token first."""
    commonest, count = next(iter(counts.items()))
    total = sum(counts.values())
    if count / total > _MOST_OF_ONE_TOKEN:
        yield Note(
            f"{quoted(commonest)} is {count / total:.0%} of all tokens",
            "if this is a table, add --text-column, and if --tokenize has cut ids apart, use --separator in its place",
        )
    if 2 * changes.get(JOINED, 0) > total:
        yield Note(
            "each row became one item, but few come twice", "if the rows are sentences, add --separator ' '"
        )
