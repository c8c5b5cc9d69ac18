"""A task: one framework under one setting, with all that is needed to train and to judge it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self
from zlib import crc32

from w2vbench.corpus.checks import text_needed
from w2vbench.corpus.prepared import PreparedCorpus
from w2vbench.files.writing import slug
from w2vbench.flags import as_command, to_flags
from w2vbench.frameworks.contract import Framework, Job
from w2vbench.frameworks.registry import why_unavailable
from w2vbench.machine import usable_memory_bytes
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
    framework: Framework
    planned: NamedSetting  # known without reading the corpus
    first_seed: int
    timeout_s: float | None
    corpus_share: float = 1
    given_corpus: PreparedCorpus | None = None  # in place of the plan's
    given_thresholds: Mapping[str, float] | None = None
    half: int | None = None  # it is scored on only this half of the questions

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
        return f"{self.framework.name}-{self.planned.label}{own}"

    def flags_for(self, command: str) -> list[str]:
        """Spell the flags with which another command trains on its data, under its one setting."""
        return to_flags(self.plan.options_for(command) | self._setting_flags)

    @property
    def _setting_flags(self) -> dict[str, object]:
        # A value that the user gave counts even if the named setting has it too, since it is then not fitted.
        names = dict.fromkeys([*self.setting.overrides, *self.plan.given_settings])
        values = {name: getattr(self.setting.values, name) for name in names}
        return {
            "settings": self.setting.name,
            **values,
            "parameters": self.framework.varied_parameters or None,
        }

    @property
    def export_command(self) -> str:
        """The command that trains this on all the data, with the paths as they are from here."""
        is_waived = self.plan.minimums.get("heldout", 1) <= 0
        # A timeout and thresholds were meant for less text, and for questions that an export does not hold out.
        own = {"train_timeout": None, "min_quality": "heldout=0" if is_waived else None, "output": "model"}
        flags = to_flags(self.plan.options_for("export") | self._setting_flags | own)
        return as_command(["export", self.framework.side, *flags])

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
        name = self.framework.name
        objectives = self.framework.objectives
        if problem := why_unavailable(self.framework):
            return f"{name} cannot run: {problem}"
        if self.planned.values.objective in objectives:
            return None
        model, loss = objectives[0].split("-")
        flags = f"--sg {int(model == 'sg')} --negative {0 if loss == 'hs' else 5}"
        return (
            f"{name} has only {', '.join(objectives)}; include it with --settings {objectives[0]}, or {flags}"
        )

    @property
    def corpus(self) -> PreparedCorpus:
        return self.given_corpus or self.plan.data.corpus(self.corpus_share)

    @property
    def scorer(self) -> Scorer:
        return self.plan.data.scorer(self.corpus, self.setting.values.min_count, self.half)

    @property
    def thresholds(self) -> dict[str, float]:
        """The lowest scores that pass: the user's own over the named setting's, and those over the floor."""
        plan = self.plan
        applicable = self.scorer.applicable
        if self.given_thresholds is not None:
            wanted = self.given_thresholds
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
        return Job(
            settings=self.setting.values,
            seed=self.first_seed + round_number - 1,
            corpus=self.corpus.path,
            corpus_sha256=summary.sha256,
            distinct_words=len(summary.counts),
            vocabulary_size=len(self.scorer.vocabulary),
        )

    def check(self) -> None:
        """Refuse it if it cannot be trained or judged. This reads the corpus."""
        if reason := self.skip_reason:
            raise nothing_to_train([reason])
        if self.corpus_share == 1:
            self._require_scores("--min-quality", self.plan.minimums)
            self._require_scores("--target", dict.fromkeys(self.plan.target, 1))
        self.framework.command(job := self.job())  # where an adapter refuses what its framework cannot hold
        if (needed := 2 * job.matrix_bytes) > (usable := usable_memory_bytes()):  # each holds two, or more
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
