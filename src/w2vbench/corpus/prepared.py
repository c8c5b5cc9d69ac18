"""A corpus as the frameworks get it: normalised, counted, split from its held-out sample, and cached by content."""

import hashlib
import itertools
import random
import tempfile
from array import array
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from pydantic import BaseModel

from w2vbench.corpus.checks import token_warnings
from w2vbench.corpus.formats import format_by_name
from w2vbench.corpus.normalising import MAX_LINE_TOKENS, choose_aliases, line_rewriter, normalise
from w2vbench.corpus.reading import Facts, Reading
from w2vbench.files.cache import cached_folder
from w2vbench.files.finding import files_in, printable
from w2vbench.messages import InputError, Note, Progress, silent
from w2vbench.repositories.code import sha256_of

# Raise this when the same source would be prepared differently.
_RULES_VERSION = 7
_BUFFER_BYTES = 1 << 20
_TRAINING = "training.txt"
_HELD_OUT = "held-out.txt"
_SUMMARY = "summary.json"

MAX_HELD_TOKENS = 200_000
_MOST_SESSIONS_ASKED = 20_000
# Short passages spread the sample over the whole corpus, where whole lines would cover a few topics.
_PASSAGE_TOKENS = 50
_SEED = 2017


class Summary(BaseModel):
    """The facts of a corpus's training part. Words are spelled as the source does, without aliases."""

    sha256: str
    tokens: int
    longest_line: int  # in tokens, before anything is held out
    changes: dict[str, int]
    aliases: dict[str, str]
    counts: dict[str, int]
    # Under --next-item: each item that is held out, after the one before it.
    last_items: list[tuple[str, str]] = []
    spellings: dict[str, str] = {}  # the user's own id, for each token that is spelled otherwise


@dataclass(frozen=True)
class PreparedCorpus:
    name: str
    holdout: float
    folder: Path
    summary: Summary
    reading: Reading
    part_of: str | None = None  # the hash of the whole
    share: float = 1  # of the whole
    made_with: Sequence[str] = ()

    @property
    def flags(self) -> list[str]:
        return list(self.made_with or self.reading.flags)

    @property
    def path(self) -> Path:
        return self.folder / _TRAINING

    @cached_property
    def warnings(self) -> list[Note]:
        is_as_given = self.summary.counts and not self.made_with
        return list(token_warnings(self.summary.counts, self.summary.changes)) if is_as_given else []

    def first_tokens(self, count: int) -> list[str]:
        return next(self.lines(), [])[:count]

    def lines(self) -> Iterator[list[str]]:
        with self.path.open(encoding="utf-8", newline="\n") as text:
            yield from map(self.original_words, map(str.split, text))

    def sample_of_lines(self, tokens: int) -> list[list[str]]:
        """Return lines from all over the text, with about so many tokens in all."""
        with self.path.open("rb") as text:
            some = itertools.islice(text, 0, None, max(1, self.summary.tokens // tokens))
            return [self.original_words(line.decode().split()) for line in some]

    def held_out(self) -> list[list[str]]:
        return [line.split() for line in (self.folder / _HELD_OUT).read_text("utf-8").splitlines()]

    def vocabulary(self, min_count: int) -> dict[str, int]:
        """Return the words that must get vectors, with their counts, commonest first."""
        words = {word: count for word, count in self.summary.counts.items() if count >= min_count}
        if len(words) >= 2:
            return words
        counts = list(self.summary.counts.values())
        if len(counts) < 2:
            raise InputError(f"{self.name} has fewer than two different words; separate its words by spaces")
        raise InputError(
            f"the vocabulary is empty or a single word: fewer than two words of {self.name} occur "
            f"{min_count} times; use a larger corpus, or --min_count {counts[1]} or less"
        )

    def original_words(self, words: list[str]) -> list[str]:
        return [self._word_by_alias.get(word, word) for word in words] if self._word_by_alias else words

    @cached_property
    def _word_by_alias(self) -> dict[str, str]:
        return {alias: word for word, alias in self.summary.aliases.items()}


def prepare(
    source: Path, name: str, share_held: float, progress: Progress = silent, reading: Reading | None = None
) -> PreparedCorpus:
    """Prepare the text of a file or a folder, or find it in the cache."""
    reading = reading or Reading()
    key = f"corpora/{_fingerprint(source, reading, progress)}-holdout{share_held:g}-v{_RULES_VERSION}"
    folder = cached_folder(key, partial(_build, source, reading, share_held, progress), progress)
    summary = Summary.model_validate_json((folder / _SUMMARY).read_bytes())
    return PreparedCorpus(name, share_held, folder, summary, reading)


def _fingerprint(source: Path, reading: Reading, progress: Progress) -> str:
    """Hash everything that decides the prepared text. A file's name may give its format, its place or a column."""
    digest = hashlib.sha256(ascii(reading).encode())
    for path in files_in(source):
        progress(f"reading {printable(path.name)}")
        digest.update(
            ascii([sha256_of(path), format_by_name(path.name), str(path.relative_to(source))]).encode()
        )
    return digest.hexdigest()[:32]


def first_part(whole: PreparedCorpus, share: float, progress: Progress) -> PreparedCorpus:
    """Prepare the first lines of a corpus as a corpus of their own."""

    def cut(folder: Path) -> None:
        wanted = share * whole.summary.tokens
        with whole.path.open("rb") as text, (folder / "part").open("wb") as part:
            while wanted > 0:
                part.write(line := text.readline())
                wanted -= line.count(b" ") + 1

    source = cached_folder(f"sources/{whole.summary.sha256[:32]}-first{share:g}", cut, progress) / "part"
    part = prepare(
        source, f"the first {share:.0%} of {whole.name}", whole.holdout, progress, Reading(plain_text=True)
    )
    summary = part.summary.model_copy(update={"last_items": whole.summary.last_items})
    return replace(part, summary=summary, part_of=whole.summary.sha256, share=share)


def _build(source: Path, reading: Reading, share_held: float, progress: Progress, folder: Path) -> None:
    with (
        tempfile.TemporaryFile(buffering=_BUFFER_BYTES, dir=folder) as text,
        (folder / _TRAINING).open("wb", _BUFFER_BYTES) as training,
        (folder / _HELD_OUT).open("wb") as held_out,
    ):
        found = normalise(source, reading, text, progress)
        aliases = choose_aliases(found.counts)
        progress(f"writing the training text of {source.name}")
        text.seek(0)
        lines: Iterable[bytes] = text
        asks = reading.next_item and not reading.holds_nothing_out
        if asks and not reading.split_time:
            lines = _without_last_items(text, found)
        held: list[bytes] = []
        lines = without_held_out(lines, found.line_tokens, share_held, held.append)
        training.writelines(map(line_rewriter(aliases), lines) if aliases else lines)
        held_out.writelines(held)
    found.counts.subtract(b"".join(held).decode().split())
    if reading.baskets and reading.split_time:
        found.last_items.sort(
            key=lambda pair: hashlib.sha256(ascii(pair).encode()).digest()
        )  # not as the rows came
    if len(last_items := found.last_items) > _MOST_SESSIONS_ASKED:
        last_items = random.Random(_SEED).sample(last_items, _MOST_SESSIONS_ASKED)
    askable = "has two different items" if reading.baskets else "ends in two different items"
    if reading.split_time and not last_items:
        raise InputError(f"no session in {source} {askable} after --split-time; give an earlier time")
    if asks and not last_items:
        raise InputError(
            f"--next-item finds no session in {source} that {askable} and has under "
            f"{MAX_LINE_TOKENS:,}; put each session on a line, or name their column with --group-by"
        )
    (folder / _TRAINING).chmod(0o444)  # every child reads this very file
    if aliases:
        found.changes["words given an alias"] = len(aliases)
    summary = Summary(
        sha256=sha256_of(folder / _TRAINING),
        tokens=found.counts.total(),
        longest_line=max(found.line_tokens),
        changes=+found.changes,
        aliases=aliases,
        counts={word: count for word, count in found.counts.most_common() if count},
        last_items=last_items,
        spellings={token: item for token, item in found.spellings.items() if token != item},
    )
    (folder / _SUMMARY).write_text(summary.model_dump_json(), "utf-8")


def without_held_out(
    lines: Iterable[bytes], line_tokens: Sequence[int], share: float, hold: Callable[[bytes], None]
) -> Iterator[bytes]:
    """Yield the lines of normalised text to train on, and give `hold` the others.

    A line is broken where a passage leaves it, so that no false neighbours meet across the gap.
    """
    lines = iter(lines)
    done = 0
    for number, held in _held_passages(line_tokens, share).items():
        yield from itertools.islice(lines, number - done)
        words = next(lines).split()
        done = number + 1
        for is_held, run in itertools.groupby(range(0, len(words), _PASSAGE_TOKENS), held.__contains__):
            starts = list(run)
            part = b" ".join(words[starts[0] : starts[-1] + _PASSAGE_TOKENS]) + b"\n"
            if is_held:
                hold(part)
            else:
                yield part
    yield from lines


def _without_last_items(lines: Iterable[bytes], facts: Facts) -> Iterator[bytes]:
    """Cut the last item off a sample of sessions, and note the last two. A final repeat is no question."""
    # A full line may be the start of a longer session.
    sessions = array("Q", (at for at, tokens in enumerate(facts.line_tokens) if 1 < tokens < MAX_LINE_TOKENS))
    chosen = set(random.Random(_SEED).sample(sessions, min(len(sessions), _MOST_SESSIONS_ASKED)))
    for number, line in enumerate(lines):
        if number in chosen and (words := line.split())[-2] != words[-1]:
            facts.last_items.append((words[-2].decode(), last := words[-1].decode()))
            facts.counts[last] -= 1
            yield b" ".join(words[:-1]) + b"\n"
        else:
            yield line


def _held_passages(line_tokens: Sequence[int], share: float) -> dict[int, set[int]]:
    """Choose the passages to hold out. Return the tokens at which they start, by line, in the lines' order."""
    passages_in = [-(-tokens // _PASSAGE_TOKENS) for tokens in range(MAX_LINE_TOKENS + 1)]
    starts = array("Q", itertools.accumulate(map(passages_in.__getitem__, line_tokens), initial=0))
    wanted = round(starts[-1] * min(share, MAX_HELD_TOKENS / sum(line_tokens)))
    held = defaultdict(set)
    for passage in sorted(random.Random(_SEED).sample(range(starts[-1]), wanted)):
        line = bisect(starts, passage) - 1
        held[line].add((passage - starts[line]) * _PASSAGE_TOKENS)
    return held
