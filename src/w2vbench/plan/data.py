"""Choose a plan's corpus, and make its prepared text, evaluation sets and scorers."""

from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from w2vbench.corpus.prepared import PreparedCorpus, first_part, prepare
from w2vbench.corpus.reading import Reading
from w2vbench.corpus.sources import CorpusSource, SourceFiles, built_in_corpus, users_corpus, users_graph
from w2vbench.files.cache import cached_folder
from w2vbench.files.finding import require_apart, unpacked_name
from w2vbench.messages import InputError, Progress
from w2vbench.options import SOURCES, Options
from w2vbench.quality.answers import Questions
from w2vbench.quality.evaluation import Evaluation
from w2vbench.quality.links import Links
from w2vbench.quality.next_item import NDCG, NextItems
from w2vbench.quality.scorer import Scorer
from w2vbench.repositories.code import hash_of
from w2vbench.store.output_folder import OutputFolder
from w2vbench.tables.columns import chosen_columns


class Data:
    """A plan's prepared corpus, evaluation sets and scorers. Each is made once, and outside the timing."""

    def __init__(self, source: CorpusSource, options: Options, progress: Progress) -> None:
        self._source = source
        self._options = options
        self._progress = progress
        self._corpora: dict[float, PreparedCorpus] = {}
        self._scorers: dict[tuple[Path, int, int | None], Scorer] = {}
        self._questions: dict[Scorer, Path] = {}

    def corpus(self, share: float = 1) -> PreparedCorpus:
        if share not in self._corpora:
            _ = self.evaluation  # a bad set is found before the slow reading of a corpus
            self._corpora[share] = (
                first_part(self.corpus(), share, self._progress) if share < 1 else self._whole()
            )
        return self._corpora[share]

    def scorer(self, corpus: PreparedCorpus, min_count: int, half: int | None = None) -> Scorer:
        if (key := (corpus.folder, min_count, half)) not in self._scorers:
            self._scorers[key] = (
                self._scorer(corpus, min_count) if half is None else self.scorer(corpus, min_count).half(half)
            )
        return self._scorers[key]

    def questions(self, corpus: PreparedCorpus, scorer: Scorer, is_export: bool) -> Path:
        """Return the folder of what other methods are asked. For an export, that is the whole vocabulary."""
        if scorer not in self._questions:
            asked = Questions(scorer.vocabulary, scorer.vocabulary) if is_export else scorer.questions
            aliases = corpus.summary.aliases
            write = partial(asked.write, as_in_the_text=lambda word: aliases.get(word, word))
            key = f"questions/{hash_of([asked, aliases])[:32]}"
            self._questions[scorer] = cached_folder(key, write, self._progress)
        return self._questions[scorer]

    @cached_property
    def evaluation(self) -> Evaluation:
        options = self._options
        files = self._files
        of_corpus = Options(word_pairs=list(files.word_pairs), analogies=list(files.analogies))
        columns = [word for word in options.columns if word.partition("=")[0] != _edges_stem(options)]
        evaluation = Evaluation.standard(options.analogy_limit).with_files(of_corpus)
        evaluation = evaluation.with_files(options.model_copy(update={"columns": columns}), self._progress)
        return evaluation.with_held_out(Links(**dict(files.links))) if files.links else evaluation

    def evaluation_on(self, corpus: PreparedCorpus) -> Evaluation:
        """Return the sets, with the items that were held out of this corpus."""
        if not (questions := corpus.summary.last_items):
            return self.evaluation
        next_items = NextItems(
            questions, list(corpus.summary.counts), self._options.top_k, self._options.baskets
        )
        return self.evaluation.with_held_out(next_items, NDCG)

    @property
    def node_ids(self) -> dict[str, str]:
        return self._files.node_ids

    @cached_property
    def _files(self) -> SourceFiles:
        return self._source.fetch(self._progress)

    def _whole(self) -> PreparedCorpus:
        source = self._source
        prepared = prepare(
            self._files.text, source.name, self._options.holdout, self._progress, source.reading
        )
        if not (found := prepared.summary.sha256).startswith(wanted := self._options.corpus_sha256 or ""):
            raise InputError(
                f"{source.name} gives another text than --corpus-sha256 {wanted} asks for (its hash starts with "
                f"{found[:12]}); name the same file, or leave that flag out to train on this one"
            )
        return replace(prepared, made_with=source.made_with)

    def _scorer(self, corpus: PreparedCorpus, min_count: int) -> Scorer:
        # A miniature holds nothing out, and is asked what the whole is.
        held_out = (self.corpus() if corpus.part_of and not corpus.holdout else corpus).held_out()
        return Scorer(self.evaluation_on(corpus), corpus.vocabulary(min_count), held_out)


def choose_corpus(options: Options, holds_nothing_out: bool = False) -> CorpusSource:
    if len(named := [f"--{name}" for name in SOURCES if getattr(options, name)]) > 1:
        raise InputError(f"{named[0]} and {named[1]} each choose the corpus; give only one of them")
    of_walks = [*filter(options.has, ["walk_length", "walks"]), *(["bipartite"] if options.bipartite else [])]
    if of_walks and not options.edges:
        raise InputError(f"--{of_walks[0].replace('_', '-')} is for a graph; name its file with --edges")
    if options.has("top_k") and not (
        options.next_item or options.baskets or options.group_by or options.edges
    ):
        raise InputError("--top-k is the length of the list that --next-item is scored on; add that")
    reading = Reading.of(options)
    if holds_nothing_out:
        reading = replace(reading, split_time=None, holds_nothing_out=True)
    if options.fname:
        corpus = users_corpus(path := options.fname, reading)
        require_apart(OutputFolder.of(options).root, path, "--output-dir")
        return corpus
    # An encoding may be that of a set.
    allowed = (
        "--encoding",
        *(
            ["--where", "--select", "--date-format", "--missing", "--bipartite"]
            if options.edges
            else ["--next-item", "--baskets"]
        ),
    )
    if flags := [flag for flag in reading.flags if not flag.startswith(allowed)]:
        raise InputError(f"{flags[0].partition('=')[0]} says how to read your corpus; name it with --fname")
    if options.edges:
        columns = chosen_columns(options.columns).get(_edges_stem(options), [])
        return users_graph(options.edges, options.walks, options.walk_length, reading, columns)
    return replace(built_in_corpus(options.corpus or "wiki-sample"), reading=replace(reading, encoding=None))


def _edges_stem(options: Options) -> str:
    return unpacked_name(options.edges.name).stem if options.edges else ""
