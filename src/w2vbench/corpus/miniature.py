"""A short corpus with the vocabulary of a long one, so that its matrices, cache misses and saving are the same."""

import math
import random
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from w2vbench.corpus.prepared import PreparedCorpus, prepare
from w2vbench.corpus.reading import Reading
from w2vbench.files.cache import cached_folder
from w2vbench.messages import Progress
from w2vbench.settings import Settings

MIN_COUNT = 2  # of a miniature, which has each word of the vocabulary at least twice and each rare word once
_LINE_TOKENS = 50
_SEED = 2017


@dataclass(frozen=True)
class Growth:
    """What a corpus would be at another size. Vocabularies grow as a power of the tokens (Heaps' law)."""

    corpus: PreparedCorpus
    min_count: int

    @cached_property
    def _spectrum(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each count, and the number of words that have it."""
        counts, words = np.array(list(Counter(self.corpus.summary.counts.values()).items()), float).T
        return counts, words

    def words(self, tokens: float, least: int | None = None) -> int:
        """Return the size of the vocabulary, or the number of words that occur at least so often."""
        return max(
            2, round(self._words_now(least) * (tokens / self.corpus.summary.tokens) ** self._power(least))
        )

    def _words_now(self, least: int | None) -> float:
        counts, words = self._spectrum
        return float(words[counts >= (least or self.min_count)].sum())

    def _power(self, least: int | None) -> float:
        """Estimate the power from the words that a random half of the tokens would still have."""
        from scipy.special import bdtrc

        counts, words = self._spectrum
        least = least or self.min_count
        chances = np.where(counts >= least, bdtrc(least - 1, np.maximum(counts, least).astype(int), 0.5), 0)
        return min(1, math.log2(self._words_now(least) / float(words @ chances)))

    def updates(self, tokens: float, settings: Settings) -> float:
        """Return an epoch's work: the tokens that survive subsampling, each times its depth in any Huffman tree."""
        counts, words = self._spectrum
        counts = counts * tokens / self.corpus.summary.tokens
        counts, words = counts[counts >= self.min_count], words[counts >= self.min_count]
        shares = counts / (counts @ words)
        rarity = settings.sample / shares if settings.sample else np.ones_like(shares)
        kept = counts * np.minimum(1, np.sqrt(rarity) + rarity)
        return float(words @ (kept * (np.maximum(1, -np.log2(shares)) if settings.hs else 1)))


def miniature(
    whole: PreparedCorpus, words: int, rare_words: int, tokens: int, progress: Progress
) -> PreparedCorpus:
    """Make a corpus of about so many tokens from lines all over the whole, and add the words that it then lacks."""

    def write(folder: Path) -> None:
        made_up = (f"word-{number}-of-a-larger-corpus"[: 8 + len(str(number))] for number in count())
        names = chain(whole.summary.counts, (one for one in made_up if one not in whole.summary.counts))
        missing = Counter(dict.fromkeys(islice(names, words), MIN_COUNT))
        share = tokens / whole.summary.tokens
        owed = 0.0
        lines = []
        with whole.path.open("rb") as text:
            for line in text if tokens else ():
                owed += share
                while owed >= 1:  # a file that is shorter than the miniature is repeated
                    owed -= 1
                    kept = [word for word in whole.original_words(line.decode().split()) if word in missing]
                    missing.subtract(kept)
                    lines.append(" ".join(kept))
        rest = [*missing.elements(), *islice(names, rare_words)]
        (draw := random.Random(_SEED)).shuffle(rest)
        lines += (" ".join(rest[at : at + _LINE_TOKENS]) for at in range(0, len(rest), _LINE_TOKENS))
        draw.shuffle(lines)  # workers split the text by position, and must each get the same work
        (folder / "text").write_bytes("\n".join([*lines, ""]).encode())

    progress(f"making a miniature of {whole.name}")
    key = f"sources/{whole.summary.sha256[:32]}-miniature-{words}-{rare_words}-{tokens}"
    name = f"a miniature of {tokens:,} tokens and {words:,} words"
    made = prepare(cached_folder(key, write, progress) / "text", name, 0, progress, Reading(plain_text=True))
    summary = made.summary.model_copy(update={"last_items": whole.summary.last_items})
    return replace(made, summary=summary, part_of=whole.summary.sha256)
