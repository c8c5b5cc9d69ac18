"""What a plan's trainings need, made once and outside the timing: the corpus, the sets and the scorers."""

from collections.abc import Mapping
from functools import cached_property

from w2vbench.corpus.prepared import PreparedCorpus, first_part, prepare
from w2vbench.corpus.sources import SourceFiles
from w2vbench.errors import InputError, unknown_name
from w2vbench.plan import Entry, Plan
from w2vbench.progress import Progress
from w2vbench.quality.evaluation import Evaluation
from w2vbench.quality.scorer import Scorer
from w2vbench.quality.thresholds import HELDOUT_FLOOR
from w2vbench.runner.training import Task


class Materials:
    def __init__(self, plan: Plan, progress: Progress) -> None:
        self._plan, self._progress = plan, progress
        self._parts: dict[float, PreparedCorpus] = {}
        self._scorers: dict[tuple[float, int], Scorer] = {}

    @cached_property
    def whole_corpus(self) -> PreparedCorpus:
        return prepare(self._files.text, self._plan.corpus.name, self._plan.options.holdout, self._progress)

    @cached_property
    def evaluation(self) -> Evaluation:
        standard = Evaluation.standard(self._plan.options.analogy_limit)
        return standard.with_files(self._files.analogies, self._files.word_pairs)

    @cached_property
    def _files(self) -> SourceFiles:
        return self._plan.corpus.fetch(self._progress)

    def corpus(self, entry: Entry) -> PreparedCorpus:
        share = entry.corpus_share
        if share < 1 and share not in self._parts:
            self._parts[share] = first_part(self.whole_corpus, share, self._progress)
        return self._parts.get(share, self.whole_corpus)

    def scorer(self, entry: Entry) -> Scorer:
        corpus, min_count = self.corpus(entry), entry.setting.values.min_count
        if (key := (entry.corpus_share, min_count)) not in self._scorers:
            self._scorers[key] = Scorer(self.evaluation, corpus.vocabulary(min_count), corpus.held_out())
        return self._scorers[key]

    def thresholds(self, entry: Entry) -> dict[str, float]:
        """The user's own win over the named setting's, and those over the floor that every training has."""
        applicable, minimums = self.scorer(entry).applicable, self._plan.minimums
        if entry.corpus_share < 1:  # less text is expected to teach less
            minimums = {"heldout": min(minimums.get("heldout", HELDOUT_FLOOR), HELDOUT_FLOOR)}
        else:
            self._require_scores("--min-quality", minimums, applicable)
            self._require_scores("--target", dict.fromkeys(self._plan.target, 1), applicable)
        wanted = {"heldout": HELDOUT_FLOOR} | self._plan.named_thresholds(entry) | minimums
        return {name: minimum for name, minimum in wanted.items() if applicable.get(name)}

    def task(self, entry: Entry) -> Task:
        task = self._plan.task(entry, self.corpus(entry), self.scorer(entry), self.thresholds(entry))
        entry.framework.command(task.job())  # where an adapter refuses what its framework cannot hold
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
