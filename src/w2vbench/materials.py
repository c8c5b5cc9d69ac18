"""What a plan's trainings need, made once and outside the timing: the corpus, the sets and the scorers."""

from functools import cached_property

from w2vbench.corpus.prepared import PreparedCorpus, prepare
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
        self._scorers: dict[int, Scorer] = {}

    @cached_property
    def corpus(self) -> PreparedCorpus:
        return prepare(self._files.text, self._plan.corpus.name, self._plan.options.holdout, self._progress)

    @cached_property
    def evaluation(self) -> Evaluation:
        standard = Evaluation.standard(self._plan.options.analogy_limit)
        return standard.with_files(self._files.analogies, self._files.word_pairs)

    @cached_property
    def _files(self) -> SourceFiles:
        return self._plan.corpus.fetch(self._progress)

    def scorer(self, min_count: int) -> Scorer:
        if min_count not in self._scorers:
            vocabulary = self.corpus.vocabulary(min_count)
            self._scorers[min_count] = Scorer(self.evaluation, vocabulary, self.corpus.held_out())
        return self._scorers[min_count]

    def thresholds(self, entry: Entry) -> dict[str, float]:
        """The user's own win over the named setting's, and those over the floor that every training has."""
        applicable = self.scorer(entry.setting.values.min_count).applicable
        for name, minimum in self._plan.minimums.items():
            if name not in applicable:
                raise unknown_name("score", name, applicable)
            if not applicable[name] and minimum > 0:
                raise InputError(
                    f"--min-quality {name} cannot be checked, because {self.corpus.name} gives too little "
                    "evidence for that score; choose another score or a larger corpus"
                )
        wanted = {"heldout": HELDOUT_FLOOR} | self._plan.named_thresholds(entry) | self._plan.minimums
        return {name: minimum for name, minimum in wanted.items() if applicable.get(name)}

    def task(self, entry: Entry) -> Task:
        task = self._plan.task(
            entry, self.corpus, self.scorer(entry.setting.values.min_count), self.thresholds(entry)
        )
        entry.framework.command(task.job())  # where an adapter refuses what its framework cannot hold
        return task
