"""What any method is asked, and what it answers. A method never sees a label, or which answer is right."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from w2vbench.prose import as_token
from w2vbench.quality.analogies import Analogies
from w2vbench.quality.evaluation import LabelledSet
from w2vbench.quality.linear import Features, Probe
from w2vbench.quality.links import Links, Pair
from w2vbench.quality.next_item import Lists, NextItems
from w2vbench.quality.vectors import Case, Matrix, RowOf, Vectors
from w2vbench.quality.word_pairs import WordPairs


@dataclass(frozen=True)
class Answers:
    """What one round of a contestant gave. Each set takes the answer that was made for it, or else the vectors."""

    vectors: Vectors | None = None
    texts: Mapping[str, Features] = field(default_factory=dict)  # by set
    lists: Lists | None = None
    list_scores: Mapping[str, Sequence[float]] = field(default_factory=dict)
    pair_scores: NDArray[np.float64] | None = None
    output_matrix: Matrix | None = None  # word2vec's second matrix, with the rows of `vectors`


@dataclass(frozen=True)
class Questions:
    words: Sequence[str]  # those that should get a vector: the vocabulary, and then the sets' other words
    needed_words: Sequence[str] = ()  # the fewest that serve, for a method that is slow to make a vector
    texts: Mapping[str, Mapping[str, Sequence[str]]] = field(default_factory=dict)  # by set, and then by part
    queries: Sequence[str] | None = None  # None asks for the list of every item
    pairs: Sequence[Pair] = ()

    @classmethod
    def of(cls, sets: Sequence[LabelledSet], vocabulary: Sequence[str]) -> Self:
        probes = [one for one in sets if isinstance(one, Probe)]
        of_words = [one for one in sets if isinstance(one, WordPairs | Analogies)]
        in_texts = [(one.case, word) for one in probes for word in one.words_in([*one.training, *one.test])]
        in_sets = [(one.case, word) for one in of_words for word in one.words]
        beyond = words_beyond(vocabulary, in_sets)
        has_only_pairs = all(isinstance(one, WordPairs | Probe) for one in sets)
        return cls(
            words=list(dict.fromkeys([*vocabulary, *beyond, *words_beyond(vocabulary, in_texts)])),
            needed_words=words_beyond([], in_sets) if has_only_pairs else [*vocabulary, *beyond],
            texts={
                one.name: {"training": one.texts(one.training), "test": one.texts(one.test)} for one in probes
            },
            queries=[query for one in sets if isinstance(one, NextItems) for query in one.queries],
            pairs=[pair for one in sets if isinstance(one, Links) for pair in one.pairs],
        )

    def write(self, folder: Path, as_in_the_text: Callable[[str], str]) -> None:
        """Write a file for each kind, so that a child spends no time on those that it does not answer."""
        for name, words in ("words", self.words), ("needed-words", self.needed_words):
            if words:
                lines = "".join(f"{as_in_the_text(word)}\n" for word in words)
                (folder / f"{name}.txt").write_text(lines, "utf-8")
        documents = {
            "texts": list(self.texts.values()) or None,
            "queries": self.queries and list(map(as_in_the_text, self.queries)),
            "pairs": [list(map(as_in_the_text, pair)) for pair in self.pairs] or None,
        }
        for name, document in documents.items():
            if document is not None:
                (folder / f"{name}.json").write_text(json.dumps(document))


def words_beyond(vocabulary: Sequence[str], words: Sequence[tuple[Case, str]]) -> list[str]:
    """Return those of a set's words that the vocabulary lacks, each as one token."""
    rows = {case: RowOf(vocabulary, case) for case in {case for case, _ in words}}
    unknown = ((case, word) for case, word in dict.fromkeys(words) if rows[case][word] < 0)
    spelled = (as_token(word.lower() if case is Case.IGNORED else word) for case, word in unknown)
    return list(dict.fromkeys(spelled))
