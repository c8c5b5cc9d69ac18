"""The labelled sets that vectors are scored on: the three standard ones, and the user's."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Protocol

from w2vbench.files.finding import files_in, gensim_data, unpacked_name
from w2vbench.messages import InputError, Progress, silent, unknown_name
from w2vbench.options import Options
from w2vbench.quality.analogies import Analogies, read_analogies
from w2vbench.quality.classifying import read_classification
from w2vbench.quality.linear import Probe
from w2vbench.quality.next_item import NextItems
from w2vbench.quality.score import Score, score_names
from w2vbench.quality.similarity_sets import POOLS, SETS, fetch_similarity_sets
from w2vbench.quality.tagging import read_tagging
from w2vbench.quality.vectors import Case, Vectors
from w2vbench.quality.word_pairs import WordPairs, pooled, read_word_pairs
from w2vbench.tables.columns import chosen_columns
from w2vbench.tables.kinds import are_parts

_TAKEN_NAMES = ("heldout", "time", "memory", "score", "cost")
_NOT_SETS = ("readme", "license", "licence")


class LabelledSet(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def content(self) -> object:
        """Its items, in the form in which saved runs hash them."""

    @property
    def case(self) -> Case: ...

    @property
    def summary(self) -> str:
        """A line that says what was read of its file, and what was skipped."""

    def half(self, which: int) -> "LabelledSet":
        """Return the first (0) or the second (1) of two parts that share no question."""

    def score(self, vectors: Vectors) -> dict[str, Score]:
        """Return its scores, under any of its `score_names`."""


@dataclass(frozen=True)
class Evaluation:
    analogy_limit: int
    standard_sets: Sequence[LabelledSet] = ()
    added_sets: Mapping[str, LabelledSet] = field(default_factory=dict)

    @classmethod
    @cache  # reading them takes half a second, and a script may make many benches
    def standard(cls, analogy_limit: int) -> "Evaluation":
        sets: list[LabelledSet] = [
            read_word_pairs(gensim_data("wordsim353.tsv"), "wordsim353"),
            read_word_pairs(gensim_data("simlex999.txt"), "simlex999"),
            read_analogies(gensim_data("questions-words.txt"), "analogy", analogy_limit),
        ]
        return cls(analogy_limit, sets)

    def with_files(self, options: Options, progress: Progress = silent) -> "Evaluation":
        added = dict(self.added_sets)
        for path, new in _read_sets(options, self.analogy_limit, progress):
            known: dict[str, LabelledSet] = {one.name: one for one in self.standard_sets} | added
            if new.name in known and known[new.name].content == new.content:
                continue
            if score_names(new.name) & set(_TAKEN_NAMES).union(*map(score_names, known)):
                raise InputError(f"{path} would be a second score named {new.name}; rename the file")
            added[new.name] = new
        return replace(self, added_sets=added)

    def with_held_out(self, questions: LabelledSet, *more_names: str) -> "Evaluation":
        """Add the questions that were kept out of a log or a graph, before the other sets."""
        if taken := self.added_sets.keys() & {questions.name, *more_names}:
            raise InputError(f"one of your sets would be a second score named {taken.pop()}; rename its file")
        return replace(self, added_sets={questions.name: questions, **self.added_sets})

    def half(self, which: int) -> "Evaluation":
        added = {name: one.half(which) for name, one in self.added_sets.items()}
        return Evaluation(self.analogy_limit, [one.half(which) for one in self.standard_sets], added)

    def score(self, vectors: Vectors) -> dict[str, Score]:
        return {name: score for one in self.sets for name, score in one.score(vectors).items()}

    @property
    def sets(self) -> list[LabelledSet]:
        return [*self.standard_sets, *self.added_sets.values()]

    @property
    def next_items(self) -> NextItems | None:
        return next((one for one in self.sets if isinstance(one, NextItems)), None)

    @property
    def probes(self) -> list[str]:
        return [name for name, one in self.added_sets.items() if isinstance(one, Probe)]

    @property
    def summaries(self) -> list[str]:
        credits = {name: f" (by {authors})" for name, (authors, _) in SETS.items()}
        return [f"{name}{credits.get(name, '')}: {one.summary}" for name, one in self.added_sets.items()]

    @property
    def fingerprints(self) -> dict[str, str]:
        """The hash of each added set, so that it is not compared with an edited one of its name."""
        return {
            name: hashlib.sha256(ascii(one.content).encode()).hexdigest()[:12]
            + ("-tuned" if isinstance(one, Probe) else "")  # its regularisation is chosen
            + ("-exact" if one.case is Case.EXACT else "")
            + ("-phrases" if isinstance(one, WordPairs | Analogies) and " " in "".join(one.words) else "")
            for name, one in self.added_sets.items()
        }


def _read_sets(
    options: Options, analogy_limit: int, progress: Progress
) -> Iterator[tuple[Path, LabelledSet]]:
    downloaded = fetch_similarity_sets(progress) if options.download_word_pairs else []
    chosen = chosen_columns(options.columns)
    case = Case.EXACT if options.keep_case else Case.EXACT_FIRST
    pairs = list(_each_file([*downloaded, *options.word_pairs]))
    analogies = list(_each_file(options.analogies))
    probes = [
        (read, [path.expanduser() for path in paths])
        for read, whole, splits in (
            (read_classification, options.classify, options.classify_split),
            (read_tagging, options.tag, options.tag_split),
        )
        for paths in [*([path] for path in _each_file(whole)), *splits]
    ]
    stems = [_name_of(path) for path in (*pairs, *analogies, *(path for _, some in probes for path in some))]
    for stem in chosen.keys() - set(stems):
        if not stems:
            raise InputError(
                f"--columns {stem}=… is for a set's file, but none is given; a corpus has --text-column"
            )
        raise unknown_name("file in --columns:", stem, stems)
    rated = {}
    for path in pairs:
        name = _name_of(path)
        rated[name] = read_word_pairs(
            path, name, None if path in downloaded else options.encoding, chosen.get(name, ()), case
        )
        if downloaded and name in POOLS:
            raise InputError(
                f"{path} has the name of a score that --download-word-pairs adds; rename the file"
            )
        yield path, rated[name]
    for name, parts in POOLS.items() if downloaded else ():
        yield Path(name), pooled(name, [rated[part] for part in parts])
    for path in analogies:
        name = _name_of(path)
        yield path, read_analogies(path, name, analogy_limit, options.encoding, chosen.get(name, ()), case)
    for read, paths in probes:  # the two files of a split share their columns
        columns = chosen.get(name := _name_of(paths[-1])) or chosen.get(_name_of(paths[0]), [])
        yield paths[-1], read(paths, name, options.encoding, columns, case)


def _each_file(paths: Sequence[Path]) -> Iterator[Path]:
    """Yield each set: a file, or a folder of the pieces of one table."""
    for named in (path.expanduser() for path in paths):
        files = [path for path in files_in(named) if path == named or path.stem.lower() not in _NOT_SETS]
        is_one_table = are_parts(path.relative_to(named) for path in files)
        yield from [named] if is_one_table else files


def _name_of(path: Path) -> str:
    return unpacked_name(path.name).stem
