"""The labelled sets that vectors are scored on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from w2vbench.errors import InputError
from w2vbench.files.gensim_data import gensim_data
from w2vbench.quality.analogies import Analogies, read_analogies, score_analogies
from w2vbench.quality.score import Score
from w2vbench.quality.vectors import Vectors
from w2vbench.quality.word_pairs import WordPairs, read_word_pairs, score_word_pairs


@dataclass(frozen=True)
class Evaluation:
    analogies: Sequence[Analogies]
    word_pairs: Sequence[WordPairs]
    analogy_limit: int

    @classmethod
    def standard(cls, analogy_limit: int) -> "Evaluation":
        return cls(
            [read_analogies(gensim_data("questions-words.txt"), "analogy")],
            [
                read_word_pairs(gensim_data("wordsim353.tsv"), "wordsim353"),
                read_word_pairs(gensim_data("simlex999.txt"), "simlex999"),
            ],
            analogy_limit,
        )

    def with_files(self, analogies: Sequence[Path], word_pairs: Sequence[Path]) -> "Evaluation":
        """Add sets, each named by its file's stem."""
        names = {
            "heldout",
            *(known.name for known in self.analogies),
            *(known.name for known in self.word_pairs),
        }
        for path in (*analogies, *word_pairs):
            if path.stem in names:
                raise InputError(f"{path} would be a second score named {path.stem}; rename the file")
            names.add(path.stem)
        return replace(
            self,
            analogies=[*self.analogies, *(read_analogies(path, path.stem) for path in analogies)],
            word_pairs=[*self.word_pairs, *(read_word_pairs(path, path.stem) for path in word_pairs)],
        )

    def score(self, vectors: Vectors) -> dict[str, Score]:
        scores = {pairs.name: score_word_pairs(vectors, pairs) for pairs in self.word_pairs}
        for analogies in self.analogies:
            scores |= score_analogies(vectors.commonest(self.analogy_limit), analogies)
        return scores
