"""From options to tasks: what will be trained, on which text, and how it is scored. All is checked beforehand."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from w2vbench.alternatives.adapters import Alternative
from w2vbench.alternatives.registry import default_alternatives, named_alternatives
from w2vbench.files.finding import printable, suite_folder
from w2vbench.flags import to_flags
from w2vbench.frameworks.contract import AdapterOptions, Contestant
from w2vbench.frameworks.registry import choose_frameworks, told_apart
from w2vbench.machine import usable_cores
from w2vbench.messages import InputError, Progress, silent
from w2vbench.options import KEYWORDS, OF_THE_DATA, SOURCES, Options, Topic, given, names_under
from w2vbench.plan.data import Data, choose_corpus
from w2vbench.plan.task import Task, nothing_to_train
from w2vbench.quality.scorer import parse_minimums, read_thresholds
from w2vbench.settings import (
    FITTED_TO_A_LOG,
    FITTED_TO_BASKETS,
    NamedSetting,
    Settings,
    choose_settings,
)

_CORPUS_SHARES = (0.25, 0.5)  # in the scaling suite


class Plan:
    def __init__(
        self, keywords: Mapping[str, Any], settings_dir: Path | None = None, progress: Progress = silent
    ) -> None:
        """Check the options and settings among these keywords. Nothing is read of the corpus yet."""
        # The working folder may change before a file is read, or before the next call.
        self.options = options = Options.read(keywords).with_absolute_paths()
        self.absolute_keywords = {**keywords, "output_dir": options.output_dir} | {
            name: getattr(options, name) for name in options.model_fields_set
        }
        self.typed_keywords = keywords
        self.given_settings = {
            name: value if isinstance(value, list | tuple | range) else [value]
            for name, value in given(keywords, Settings.model_fields).items()
        }
        self._folder = Path(settings_dir or suite_folder() / "benchmarks").absolute()
        self._progress = progress
        self.source = choose_corpus(options)
        self.is_export = False
        self.data = Data(self.source, options, progress)
        self.settings = choose_settings(
            self._folder / "settings.toml",
            options.settings,
            self.given_settings,
            usable_cores(),
            FITTED_TO_BASKETS if options.baskets else FITTED_TO_A_LOG if self.source.is_log else frozenset(),
        )
        self.frameworks = choose_frameworks(
            options.frameworks, options.add_framework, AdapterOptions.of(options)
        )
        self._named_alternatives = named_alternatives(options)
        self.minimums = parse_minimums(options.min_quality, "--min-quality")
        self.target = parse_minimums(options.target, "--target")
        has_thresholds = self.source.built_in and not options.next_item
        by_corpus = read_thresholds(self._folder / "thresholds.toml") if has_thresholds else {}
        self._thresholds = by_corpus.get(self.source.name, {})

    def changed(self, **keywords: Any) -> "Plan":
        """Lay these keywords over its own. The corpus and the sets are not read again unless they change."""
        replaced = dict.fromkeys(SOURCES) if keywords.keys() & SOURCES else {}  # each replaces the others
        other = Plan(self.absolute_keywords | replaced | keywords, self._folder, self._progress)
        other.typed_keywords = {**self.typed_keywords, **replaced, **keywords}
        if OF_THE_DATA.isdisjoint(keywords):
            other.data = self.data
        return other

    def holding_nothing_out(self) -> "Plan":
        """Return the plan of one round on all the data."""
        plan = self.changed(holdout=0, rounds=1, min_quality=[], corpus_sha256=None)
        plan.source = choose_corpus(plan.options, holds_nothing_out=True)
        plan.is_export = True
        plan.data = Data(plan.source, plan.options, self._progress)
        return plan

    def task(self, framework: Contestant, setting: NamedSetting) -> Task:
        return Task(self, framework, setting, self.options.seed, self.options.train_timeout)

    def tasks(self, frameworks: Sequence[Contestant] = ()) -> list[Task]:
        """List each of these frameworks, or of the chosen ones, under each setting.

        They go setting by setting, so that the rows of one table are trained close in time.
        """
        variants = [variant for one in frameworks or self.frameworks for variant in one.variants()]
        tasks = [self.task(one, setting) for setting in self.settings for one in variants if one.is_word2vec]
        # Another method has no objective, so it runs under the first setting alone, and any sweep of it.
        firsts = [setting for setting in self.settings if setting.name == self.settings[0].name]
        others = [self.task(one, setting) for one in variants if not one.is_word2vec for setting in firsts]
        first_of_each = {task.id: task for task in reversed(others)}
        return tasks + [task for task in others if first_of_each[task.id] is task]

    def alternatives(self, with_defaults: bool = True) -> list[Alternative]:
        """Return the alternatives that the user named, or else those that suit their task."""
        if self.options.alternatives or not with_defaults:
            return self._named_alternatives
        return default_alternatives(self.options, self.source.is_log)

    def tasks_with_alternatives(
        self, frameworks: Sequence[Contestant] = (), is_gated: bool = False
    ) -> list[Task]:
        """List the tasks of a run that says which method to use. A gate gets only the alternatives that are named."""
        if self.target and self._named_alternatives:
            raise InputError(
                "--target searches for epochs, which alternatives lack; leave out --alternatives"
            )
        alternatives = self.alternatives(with_defaults=not (is_gated or self.target))
        tasks = self.tasks([*(frameworks or self.frameworks), *told_apart(alternatives)])
        others = [task.framework for task in tasks if not task.framework.is_word2vec]
        has_own_words = not all(one.keeps_vocabulary for one in others)
        return [
            replace(task, meets_other_methods=bool(others), meets_other_vocabularies=has_own_words)
            for task in tasks
        ]

    def require_known_parameters(self, frameworks: Iterable[Contestant]) -> None:
        """Refuse a name in --parameters that none of these declares, since it would change nothing."""
        declared = {name for one in frameworks for name in one.variants()[0].parameters}
        for name in (word.partition("=")[0] for word in self.options.parameters):
            if name not in declared:
                raise InputError(
                    f"--parameters {name}=… changes nothing; declare {name} under [parameters] in a TOML file"
                )

    def scaling_tasks(self) -> list[Task]:
        """List each task with 1, 2, 4… of its workers, and with all of them on the first parts of the corpus."""
        if self.target:
            raise InputError("--target and the scaling suite do not combine; run them one after the other")
        tasks: list[Task] = []
        for task in (task for task in self.tasks() if task.framework.is_word2vec):
            powers = range((task.planned.values.workers - 1).bit_length())
            tasks += [*(task.changed(workers=2**power) for power in powers), task]
            tasks += (replace(task, corpus_share=share) for share in _CORPUS_SHARES)
        return list({task.id: task for task in tasks}.values())

    def pairs(
        self, base: Contestant, head: Contestant, on_skip: Progress = silent
    ) -> list[tuple[Task, Task]]:
        """List the two sides' tasks under each setting that suits the base. The head may be unable to train it."""
        self.require_known_parameters([base, head])
        pairs = []
        reasons = []
        for setting in self.settings:
            of_base = self.task(base, setting)
            of_head = self.task(head, setting)
            if reason := of_base.skip_reason:
                on_skip(f"{setting.label} is skipped: {reason}")
                reasons.append(reason)
            else:
                pairs.append((of_base, of_head))
        if not pairs:
            raise nothing_to_train(reasons)
        return pairs

    def options_for(self, command: str) -> dict[str, Any]:
        """Return those of its options that another command takes, but for how long that one may go on."""
        return self.options.as_typed({*KEYWORDS[command], "output_dir"} - {"time_budget", "rounds"})

    @property
    def scoring_flags(self) -> list[str]:
        """The flags that add its sets, with files under their names alone."""

        def by_name(value: object) -> object:
            if isinstance(value, list | tuple):
                return list(map(by_name, value)) or None
            return printable(value.name) if isinstance(value, Path) else value

        names = [
            name for name in (*names_under(Topic.SCORES), "keep_case", "encoding") if self.options.has(name)
        ]
        return to_flags({name: by_name(getattr(self.options, name)) for name in names})

    def applicable_scores(self) -> Mapping[str, bool]:
        """Return the name of every score, and whether the corpus is enough to give it."""
        return self.tasks()[0].scorer.applicable

    def named_thresholds(self, task: Task) -> dict[str, float]:
        known = self._thresholds.get(task.setting.name)
        return (
            known.of(task.framework.family)
            if known and task.setting.learns_as_named and not self.target
            else {}
        )
