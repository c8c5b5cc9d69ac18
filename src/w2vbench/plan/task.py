"""A task: one contestant under one setting, with all that is needed to train and to judge it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self
from zlib import crc32

from w2vbench.alternatives.adapters import Alternative, Sizes
from w2vbench.alternatives.registry import ALTERNATIVES
from w2vbench.corpus.checks import text_needed
from w2vbench.corpus.prepared import PreparedCorpus
from w2vbench.files.writing import slug
from w2vbench.flags import as_command, to_flags
from w2vbench.frameworks.contract import WITH_OUTPUT, Answer, Contestant, Job
from w2vbench.frameworks.registry import why_unavailable
from w2vbench.machine import free_memory_bytes, usable_memory_bytes
from w2vbench.messages import InputError, unknown_name
from w2vbench.quality.scorer import HELDOUT_FLOOR, Scorer
from w2vbench.settings import (
    LogSetting,
    NamedSetting,
)

if TYPE_CHECKING:
    from w2vbench.plan import Plan


@dataclass(frozen=True)
class Task:
    """One framework under one setting. Its corpus and scorer are made when they are first asked for."""

    plan: "Plan" = field(repr=False)
    framework: Contestant
    planned: NamedSetting  # known without reading the corpus
    first_seed: int
    timeout_s: float | None
    corpus_share: float = 1
    given_corpus: PreparedCorpus | None = None  # in place of the plan's
    given_thresholds: Mapping[str, float] | None = None
    half: int | None = None  # it is scored on only this half of the questions
    meets_other_methods: bool = False  # so word2vec gets its best: its own prediction is scored too
    meets_other_vocabularies: bool = False  # so sets of words are also scored with no question left out

    @cached_property
    def setting(self) -> NamedSetting:
        """The setting that is trained. On a log this reads the corpus, of which all parts share one fit."""
        if not isinstance(self.planned, LogSetting):
            return self.planned
        whole = self.corpus if self.corpus_share == 1 else self.plan.data.corpus()
        return self.planned.fitted(
            whole.vocabulary(self.planned.values.min_count).values(), whole.summary.longest_line
        )

    @property
    def id(self) -> str:
        part = f"-first{self.corpus_share * 100:g}pct" if self.corpus_share < 1 else ""
        return f"{self._label}-{slug(self.plan.source.name)}{part}"

    @property
    def title(self) -> str:
        """What findings call it."""
        return f"{self._label}-{self.plan.source.name}"

    @property
    def _label(self) -> str:
        own = "".join(f"+{_in_an_id(word.replace('=', ''))}" for word in self.framework.varied_parameters)
        if self.framework.is_word2vec:
            return f"{self.framework.name}-{self.planned.label}{own}"
        return f"{slug(self.framework.name)}{self._overrides_in_use}{own}"

    @property
    def setting_label(self) -> str:
        """What its record calls its setting. Another method takes some values from it, but is not named after it."""
        return (
            self.setting.label
            if self.framework.is_word2vec
            else self.framework.method + self._overrides_in_use
        )

    @property
    def _overrides_in_use(self) -> str:
        names = (name for name in self.planned.overrides if name not in self.framework.ignores)
        return "".join(f"+{name}{getattr(self.planned.values, name)}" for name in names)

    def flags_for(self, command: str) -> list[str]:
        """Spell the flags with which another command trains on its data, under its one setting."""
        return to_flags(self.plan.options_for(command) | self._setting_flags)

    @property
    def _setting_flags(self) -> dict[str, object]:
        # A value that the user gave counts even if the named setting has it too, since it is then not fitted.
        names = dict.fromkeys([*self.setting.overrides, *self.plan.given_settings])
        if not self.framework.is_word2vec:
            names = {
                name: None for name in names if name == "min_count" or name not in self.framework.ignores
            }
        values = {name: getattr(self.setting.values, name) for name in names}
        return {
            "settings": self.setting.name,
            **values,
            "parameters": self.framework.varied_parameters or None,
        }

    @property
    def can_be_exported(self) -> bool:
        """Whether an export would ship what was scored. A model that embeds texts is used as it is."""
        answers = self.framework.answers
        return bool(answers & {Answer.WORD_VECTORS, Answer.LISTS}) and Answer.TEXT_VECTORS not in answers

    @property
    def export_command(self) -> str:
        """The command that trains this on all the data, with the paths as they are from here."""
        return self.export_command_as(self.framework.side)

    def export_command_as(self, side: str) -> str:
        is_waived = self.plan.minimums.get("heldout", 1) <= 0
        # A timeout and thresholds were meant for less text, and for questions that an export does not hold out.
        own = {
            "train_timeout": None,
            "limit": None,
            "min_quality": "heldout=0" if is_waived else None,
            "output": "model",
        }
        flags = to_flags(self.plan.options_for("export") | self._setting_flags | own)
        return as_command(["export", side, *flags])

    def changed(self, **settings: object) -> Self:
        # A value that equals the fitted one is no change.
        before = self.setting if settings.keys() & self.planned.to_fit else self.planned
        return replace(self, planned=before.changed(**settings))

    def with_corpus(self, corpus: PreparedCorpus) -> Self:
        """Return the task that trains on this corpus: this very one, if it does already."""
        return (
            self if corpus is self.corpus else replace(self, given_corpus=corpus, corpus_share=corpus.share)
        )

    def with_thresholds(self, thresholds: Mapping[str, float]) -> Self:
        return self if thresholds == self.thresholds else replace(self, given_thresholds=thresholds)

    @property
    def skip_reason(self) -> str | None:
        if problem := why_unavailable(self.framework):
            return f"{self.framework.name} cannot run: {problem}"
        return self.framework.why_not_under(self.planned.values)

    def too_large(self, allowed_s: float = math.inf) -> str | None:
        """Say why an alternative is not started: it would not fit in memory, or take longer than is allowed."""
        if not isinstance(self.framework, Alternative):
            return None
        name = self.framework.name
        summary = self.corpus.summary
        vocabulary = len(self.scorer.vocabulary)
        sizes = Sizes(
            summary.tokens, len(summary.counts), vocabulary, summary.longest_line, self.setting.values
        )
        needs = self.framework.needs(sizes)
        if needs.memory_bytes > (free := free_memory_bytes()):
            return (
                f"{name} would need about {needs.memory_bytes / 2**30:,.0f} GiB of memory for {vocabulary:,} words, "
                f"and {free / 2**30:,.0f} are free; raise --min_count, or use less data"
            )
        if needs.seconds > allowed_s:
            return (
                f"{name} would take about {needs.seconds:,.0f} s, which is longer than the trainings; "
                f"to run it anyway, give --alternatives {name}"
            )
        return None

    @property
    def corpus(self) -> PreparedCorpus:
        return self.given_corpus or self.plan.data.corpus(self.corpus_share)

    @property
    def scorer(self) -> Scorer:
        scorer = self.plan.data.scorer(self.corpus, self.setting.values.min_count, self.half)
        return scorer.asking_all if self.meets_other_vocabularies else scorer

    @property
    def scores_its_prediction(self) -> bool:
        """Whether its trainer is asked for the output matrix, with which negative sampling predicts the next item."""
        has_one = self.framework.is_word2vec and self.planned.values.negative > 0
        return has_one and self.meets_other_methods and (self.plan.options.next_item or self.plan.is_export)

    @property
    def thresholds(self) -> dict[str, float]:
        """The lowest scores that pass: the user's own over the named setting's, and those over the floor."""
        plan = self.plan
        applicable = self.scorer.applicable
        if self.given_thresholds is not None:
            wanted = self.given_thresholds
        elif not self.framework.must_learn:
            wanted = {}
        elif self.corpus_share < 1:  # less text is expected to teach less
            wanted = {"heldout": min(plan.minimums.get("heldout", HELDOUT_FLOOR), HELDOUT_FLOOR)}
        else:
            wanted = {"heldout": HELDOUT_FLOOR} | plan.named_thresholds(self) | plan.minimums
        return {name: minimum for name, minimum in wanted.items() if applicable.get(name)}

    def require_large_enough(self) -> None:
        """Refuse to let a gate judge it if no score applies, unless the user gave --min-quality."""
        if not (self.plan.minimums or any(self.scorer.applicable.values())):
            corpus = self.corpus
            raise InputError(
                f"no score applies to {corpus.name}, so a gate could not tell a training from random vectors; "
                f"{text_needed(corpus.summary.tokens, corpus.holdout)}; --min-quality heldout=0 waives this check"
            )

    def job(self, round_number: int = 1) -> Job:
        """Describe one round to the framework's adapter."""
        summary = self.corpus.summary
        plan = self.plan
        is_asked = not self.framework.is_word2vec
        return Job(
            settings=self.setting.values,
            seed=self.first_seed + round_number - 1,
            corpus=self.corpus.path,
            corpus_sha256=summary.sha256,
            distinct_words=len(summary.counts),
            vocabulary_size=len(self.scorer.vocabulary),
            questions=plan.data.questions(self.corpus, self.scorer, plan.is_export) if is_asked else None,
            top_k=plan.options.top_k,
            are_baskets=plan.options.baskets,
        )

    def check(self) -> None:
        """Refuse it if it cannot be trained or judged. This reads the corpus."""
        if reason := self.skip_reason:
            raise nothing_to_train([reason])
        if (method := self.framework.method) in ALTERNATIVES and not isinstance(self.framework, Alternative):
            raise InputError(f"{self.framework.name}: {method} is a built-in method; give yours another name")
        if self.corpus_share == 1:
            self._require_scores("--min-quality", self.plan.minimums)
            self._require_scores("--target", dict.fromkeys(self.plan.target, 1))
        self.framework.command(job := self.job())  # where an adapter refuses what its framework cannot hold
        needed = 2 * job.matrix_bytes if self.framework.is_word2vec else 0  # each holds two, or more
        if needed > (usable := usable_memory_bytes()):
            raise InputError(
                f"a model of {job.vocabulary_size:,} words × size {job.settings.size:,} needs at least "
                f"{needed / 2**30:,.1f} GiB of memory, and this machine has {usable / 2**30:,.1f}; "
                "lower --size or raise --min_count, and see what fits with `w2vbench forecast`"
            )

    def _require_scores(self, flag: str, minimums: Mapping[str, float]) -> None:
        applicable = replace(self, half=None).scorer.applicable
        for name, minimum in minimums.items():
            if name not in applicable:
                raise unknown_name("score", name, applicable)
            if not applicable[name] and minimum > 0:
                raise InputError(
                    f"{flag} {name} cannot be checked, because {self.corpus.name} gives too little "
                    "evidence for that score; choose another score or a larger corpus"
                )


def _in_an_id(text: str) -> str:
    """Spell text for a test's id and a file's name, where different texts must stay different."""
    return text if slug(text) == text else f"{slug(text)[:20]}_{crc32(text.encode()):08x}"


def export_commands(tasks: Mapping[str, Task]) -> dict[str, str]:
    """Return the command that exports each task, and each one's own prediction, by the names of their records."""
    commands = {name: task.export_command for name, task in tasks.items() if task.can_be_exported}
    return commands | {
        name + WITH_OUTPUT: task.export_command_as(task.framework.side + WITH_OUTPUT)
        for name, task in tasks.items()
        if task.scores_its_prediction
    }


def nothing_to_train(reasons: Iterable[str]) -> InputError:
    return InputError(
        f"nothing to train: {'; '.join(dict.fromkeys(reasons)) or 'no benchmark matches -k and -m'}"
    )


def only_task(tasks: Sequence[Task]) -> Task:
    if len(tasks) > 1:
        raise InputError(
            f"these values make {len(tasks)} trainings; "
            "give one of each setting, and one of each parameter with --parameters"
        )
    return tasks[0]
