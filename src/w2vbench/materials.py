"""What a plan's trainings need, made once and outside the timing: the corpus, the sets and the scorers."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from w2vbench.corpus.prepared import PreparedCorpus, first_part, prepare
from w2vbench.corpus.sources import SourceFiles
from w2vbench.frameworks.contract import Job
from w2vbench.machine import usable_memory_bytes
from w2vbench.messages import InputError, Progress, unknown_name
from w2vbench.plan import Entry, Plan
from w2vbench.quality.evaluation import Evaluation, SetFiles
from w2vbench.quality.links import Links
from w2vbench.quality.next_item import NDCG, NextItems
from w2vbench.quality.scorer import HELDOUT_FLOOR, Scorer
from w2vbench.runner.training import Task


class Materials:
    def __init__(self, plan: Plan, progress: Progress) -> None:
        self.plan, self._progress = plan, progress
        self._parts: dict[float, PreparedCorpus] = {}
        self._scorers: dict[tuple[Path, int], Scorer] = {}

    def under(self, plan: Plan, corpus: PreparedCorpus | None = None) -> "Materials":
        """For another plan with the same corpus and sets, which are not made again."""
        _ = self.evaluation, corpus or self.whole_corpus
        other = copy(self)
        other.plan, other._parts = plan, {corpus.share: corpus} if corpus else self._parts
        return other

    @cached_property
    def whole_corpus(self) -> PreparedCorpus:
        source, holdout = self.plan.corpus, self.plan.options.holdout
        prepared = prepare(self._files.text, source.name, holdout, self._progress, source.reading)
        return replace(prepared, made_with=source.made_with)

    @cached_property
    def evaluation(self) -> Evaluation:
        options = self.plan.options
        of_corpus = SetFiles(word_pairs=self._files.word_pairs, analogies=self._files.analogies)
        standard = Evaluation.standard(options.analogy_limit).with_files(of_corpus)
        evaluation = standard.with_files(options.set_files, self._progress)
        return evaluation.with_held_out(Links(**dict(held))) if (held := self._files.links) else evaluation

    @cached_property
    def _files(self) -> SourceFiles:
        return self.plan.corpus.fetch(self._progress)

    def corpus(self, entry: Entry) -> PreparedCorpus:
        return self.part_of_corpus(entry.corpus_share)

    def part_of_corpus(self, share: float) -> PreparedCorpus:
        if share not in self._parts:
            whole = self.whole_corpus
            self._parts[share] = first_part(whole, share, self._progress) if share < 1 else whole
        return self._parts[share]

    def scorer(self, entry: Entry) -> Scorer:
        evaluation = self.evaluation  # a bad set is found before the slow reading of a corpus
        corpus, min_count = self.corpus(entry), entry.setting.values.min_count
        if (key := (corpus.folder, min_count)) not in self._scorers:
            if questions := corpus.summary.last_items:
                self._progress("counting which items follow which")
                next_items = NextItems.beside_counting(questions, corpus.lines(), list(corpus.summary.counts))
                evaluation = evaluation.with_held_out(next_items, NDCG)
            self._scorers[key] = Scorer(evaluation, corpus.vocabulary(min_count), corpus.held_out())
        return self._scorers[key]

    def thresholds(self, entry: Entry) -> dict[str, float]:
        """The user's own win over the named setting's, and those over the floor that every training has."""
        applicable, minimums = self.scorer(entry).applicable, self.plan.minimums
        if entry.corpus_share < 1:  # less text is expected to teach less
            minimums = {"heldout": min(minimums.get("heldout", HELDOUT_FLOOR), HELDOUT_FLOOR)}
        else:
            self._require_scores("--min-quality", minimums, applicable)
            self._require_scores("--target", dict.fromkeys(self.plan.target, 1), applicable)
        wanted = {"heldout": HELDOUT_FLOOR} | self.plan.named_thresholds(entry) | minimums
        return {name: minimum for name, minimum in wanted.items() if applicable.get(name)}

    def task(self, entry: Entry) -> Task:
        scorer = self.scorer(entry)
        task = self.plan.task(entry, self.corpus(entry), scorer, self.thresholds(entry))
        entry.framework.command(task.job())  # where an adapter refuses what its framework cannot hold
        _require_memory(task.job())
        return task

    def _require_scores(
        self, flag: str, minimums: Mapping[str, float], applicable: Mapping[str, bool]
    ) -> None:
        for name, minimum in minimums.items():
            if name not in applicable:
                raise unknown_name("score", name, applicable)
            if not applicable[name] and minimum > 0:
                raise InputError(
                    f"{flag} {name} cannot be checked, because {self.whole_corpus.name} gives too little "
                    "evidence for that score; choose another score or a larger corpus"
                )


def _require_memory(job: Job) -> None:
    """Every framework holds two matrices, and most hold more."""
    if (needed := 2 * job.matrix_bytes) > (usable := usable_memory_bytes()):
        raise InputError(
            f"a model of {job.vocabulary_size:,} words × size {job.settings.size:,} needs at least "
            f"{needed / 2**30:,.1f} GiB of memory, and this machine has {usable / 2**30:,.1f}; "
            "lower --size, or raise --min_count"
        )
