"""The models and the questions of `evaluate` and `diff`, which train nothing."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path

from w2vbench.corpus.seen import Hashes, hashes_of, telling_hashes
from w2vbench.files.finding import files_in, from_here, unpacked_name
from w2vbench.messages import InputError, Progress
from w2vbench.options import SOURCES, Options
from w2vbench.plan.data import Data, choose_corpus
from w2vbench.quality.analogies import Analogies
from w2vbench.quality.evaluation import Evaluation
from w2vbench.quality.heldout import build_heldout, score_heldout
from w2vbench.quality.links import Links
from w2vbench.quality.models import Model
from w2vbench.quality.published_vectors import read_published_vectors
from w2vbench.quality.score import Score
from w2vbench.quality.vectors import Vectors, non_finite_problem
from w2vbench.quality.word_pairs import WordPairs
from w2vbench.repositories.code import sha256_of
from w2vbench.store.export_folder import ExportFolder
from w2vbench.tables.columns import chosen_columns

_MOST_SEEN = 0.1  # some sessions recur by chance
_SHARE_OF_A_FRESH_TEXT = 0.5


class Examination:
    """Asks these files of vectors, or exports, what a run with the same flags would ask."""

    def __init__(
        self, paths: Sequence[Path], options: Options, progress: Progress, warn: Callable[[str], None]
    ) -> None:
        self._progress = progress
        self._warn = warn
        self._exports = list(filter(None, map(ExportFolder.at, paths)))
        stems = {unpacked_name(path.name).stem for path in paths} - _stems_of_inputs(options)
        of_vectors = [word for word in options.columns if word.rpartition("=")[0] in stems]
        self._columns = chosen_columns(of_vectors)
        changes: dict[str, object] = {"columns": [word for word in options.columns if word not in of_vectors]}
        if not options.has("holdout") and (options.next_item or options.edges):
            changes["holdout"] = 0  # those passages could be from before --split-time
        elif not options.has("holdout") and len(self._exports) == len(paths):
            changes["holdout"] = _SHARE_OF_A_FRESH_TEXT  # no run's choice of passages need be matched
        self._options = options = options.model_copy(update=changes)
        source = choose_corpus(options)
        has_data = any(getattr(options, name) for name in SOURCES)
        if not has_data and (options.next_item or options.baskets):
            raise InputError("--next-item and --baskets describe a log; name it with --fname")
        self._data = Data(source, options, progress) if has_data else None

    @cached_property
    def evaluation(self) -> Evaluation:
        """The sets. Questions that an export was trained on are refused."""
        if not (data := self._data):
            return Evaluation.standard(self._options.analogy_limit).with_files(self._options, self._progress)
        evaluation = data.evaluation_on(data.corpus())
        if self._exports:
            asked = self._hashes_of_the_questions(data, evaluation)
            for export in self._exports:
                self._require_unseen(export, asked)
        return evaluation

    def model(self, path: Path, own_words: Path | None = None) -> Model:
        self._progress(f"reading {path.name}")
        if export := ExportFolder.at(path):
            model = export.model()
            self._require_whole_lists(export, model)
        else:
            words = own_words or self._options.words
            columns = self._columns.get(unpacked_name(path.name).stem, [])
            vectors = read_published_vectors(
                path,
                words and words.expanduser(),
                self._options.encoding,
                columns,
                self._warn,
                self._progress,
            )
            model = Model.without_counts(vectors)
        if model.answers.vectors and (problem := non_finite_problem(model.answers.vectors)):
            raise InputError(f"{path}: {problem}; train again with a lower learning rate")
        return model

    def scores(self, model: Model, shared_words: Sequence[str] | None = None) -> dict[str, Score]:
        """Score a model. Sets that leave out a question with an unknown word then ask only about `shared_words`."""
        scores: dict[str, Score] = {}
        self._progress(f"scoring {len(model.counts):,} words")
        if model.answers.vectors:
            vectors = replace(model.answers.vectors)  # whose large tables of words are freed afterwards
            shared = vectors
            if shared_words is not None and shared_words != vectors.words:
                shared = vectors.in_order(shared_words)
            scores |= self._heldout(shared)
            for one in self.evaluation.sets:
                if (asked := shared if isinstance(one, WordPairs | Analogies) else vectors).words:
                    scores |= one.score(asked)
        if (next_items := self.evaluation.next_items) and model.answers.lists is not None:
            scores |= next_items.score_lists(model.answers.lists)
        return scores

    def _require_whole_lists(self, export: ExportFolder, model: Model) -> None:
        top_k = export.manifest.get("neighbours", {}).get("top_k", 0)
        if model.answers.lists is not None and top_k < self._options.top_k:
            raise InputError(
                f"{from_here(export.path)} has lists of only {top_k} items, and {self._options.top_k} are asked for; "
                f"give --top-k {top_k}"
            )

    def _heldout(self, vectors: Vectors) -> dict[str, Score]:
        if not (self._data and self._options.holdout):
            return {}
        corpus = self._data.corpus()
        known = set(vectors.words)
        if not (counts := {word: count for word, count in corpus.summary.counts.items() if word in known}):
            return {}
        return {
            "heldout": score_heldout(vectors.in_order(list(counts)), build_heldout(corpus.held_out(), counts))
        }

    def _hashes_of_the_questions(self, data: Data, evaluation: Evaluation) -> Hashes:
        """Hash the edges that are asked about, or the lines of which something is held out."""
        if links := next((one for one in evaluation.sets if isinstance(one, Links)), None):
            return hashes_of(edge for edge, _ in links.test)
        options = self._options.model_copy(update={"holdout": 0, "corpus_sha256": None})
        whole = Data(choose_corpus(options, holds_nothing_out=True), options, self._progress).corpus()
        self._progress("checking that the questions are new")
        return telling_hashes(whole.lines(), but_not=hashes_of(data.corpus().lines()))

    def _require_unseen(self, export: ExportFolder, asked: Hashes) -> None:
        source = self._options.fname or self._options.edges
        name = from_here(export.path)
        advice = (
            "so its scores would be too high; an export can only be scored on data from after it was trained, "
            "so name a later file, pick later rows with --split-time or --where, or `evaluate` an older export"
        )
        if export.seen:
            if (share := export.seen.least_share_of(asked)) > _MOST_SEEN:
                raise InputError(f"{name} was trained on at least {share:.0%} of these questions, {advice}")
        elif source and _are_among(source, export.manifest.get("source_sha256", {}).values()):
            raise InputError(f"{name} was trained on {source.name}, {advice}")
        else:
            self._warn(
                f"{name} does not record what it was trained on; make sure that these questions are later"
            )


def _are_among(source: Path, hashes: Collection[str]) -> bool:
    return any(sha256_of(path) in hashes for path in files_in(source))


def _stems_of_inputs(options: Options) -> set[str]:
    """Return the stems that --columns means first, as with words.csv beside words.vec."""
    splits = chain.from_iterable([*options.classify_split, *options.tag_split])
    paths = [*options.word_pairs, *options.analogies, *options.classify, *options.tag, *splits, options.edges]
    return {unpacked_name(path.name).stem for path in paths if path}
