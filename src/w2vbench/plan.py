"""From a run's flags to what it will train. Everything is checked here, before anything trains."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from w2vbench.corpus.prepared import PreparedCorpus
from w2vbench.corpus.sources import CorpusSource, built_in_corpus, users_corpus
from w2vbench.errors import InputError
from w2vbench.files.finding import require_apart
from w2vbench.files.writing import slug
from w2vbench.flags import MOST_EPOCHS
from w2vbench.frameworks.contract import Framework
from w2vbench.frameworks.registry import choose_frameworks, why_unavailable
from w2vbench.machine.resources import usable_cores
from w2vbench.options import RunOptions, given_flags, read_options
from w2vbench.quality.scorer import Scorer
from w2vbench.quality.thresholds import SettingThresholds, parse_minimums, read_thresholds
from w2vbench.runner.training import Task
from w2vbench.settings import NamedSetting, Settings, choose_settings

# The functions in `benchmarks/`.
Test = Literal["test_training", "test_scaling", "test_target"]
_CORPUS_SHARES = (0.25, 0.5)


@dataclass(frozen=True)
class Entry:
    """One framework under one setting."""

    framework: Framework
    setting: NamedSetting
    corpus_name: str
    test: Test = "test_training"
    corpus_share: float = 1

    @property
    def id(self) -> str:
        part = f"-first{self.corpus_share * 100:g}pct" if self.corpus_share < 1 else ""
        return f"{self.framework.name}-{self.setting.label}-{slug(self.corpus_name)}{part}"

    @property
    def name(self) -> str:
        """In pytest and in saved runs."""
        return f"{self.test}[{self.id}]"

    def changed(self, **settings: object) -> "Entry":
        return replace(self, setting=self.setting.changed(**settings))

    @property
    def skip_reason(self) -> str | None:
        name, objectives = self.framework.name, self.framework.objectives
        if problem := why_unavailable(self.framework):
            return f"{name} cannot run: {problem}"
        if self.setting.values.objective in objectives:
            return None
        model, loss = objectives[0].split("-")
        flags = f"--sg {int(model == 'sg')} --negative {0 if loss == 'hs' else 5}"
        return (
            f"{name} has only {', '.join(objectives)}; include it with --settings {objectives[0]}, or {flags}"
        )


@dataclass(frozen=True)
class Plan:
    options: RunOptions
    corpus: CorpusSource
    settings: list[NamedSetting]
    entries: list[Entry]
    minimums: dict[str, float]
    target: dict[str, float]
    epochs_are_given: bool
    thresholds_by_setting: dict[str, SettingThresholds]

    def task(
        self, entry: Entry, corpus: PreparedCorpus, scorer: Scorer, thresholds: dict[str, float]
    ) -> Task:
        seed, timeout_s = self.options.seed, self.options.train_timeout
        return Task(entry.id, entry.framework, entry.setting, corpus, scorer, thresholds, seed, timeout_s)

    def named_thresholds(self, entry: Entry) -> dict[str, float]:
        known = self.thresholds_by_setting.get(entry.setting.name)
        is_as_named = entry.setting.learns_as_named and entry.corpus_share == 1 and not self.target
        return known.of(entry.framework.family) if known and is_as_named else {}

    def most_epochs(self, entry: Entry) -> int:
        """Where the search for a target gives up."""
        return entry.setting.values.epochs if self.epochs_are_given else MOST_EPOCHS


def make_plan(flags: Namespace, benchmarks_folder: Path, scaling: bool = False) -> Plan:
    options, training_flags = read_options(flags), given_flags(flags, Settings)
    if scaling and options.target:
        raise InputError("--target and the scaling suite do not combine; run them one after the other")
    corpus = _choose_corpus(options)
    settings = choose_settings(
        benchmarks_folder / "settings.toml", options.settings, training_flags, usable_cores()
    )
    frameworks = choose_frameworks(options.frameworks, options.add_framework, options.for_frameworks())
    test: Test = "test_target" if options.target else "test_training"
    # Setting by setting, so that the rows of one table are trained close in time and meet the same noise.
    entries = [
        Entry(framework, setting, corpus.name, test) for setting in settings for framework in frameworks
    ]
    if scaling:
        entries += {entry.name: entry for entry in _scaled(entries)}.values()
    thresholds = read_thresholds(benchmarks_folder / "thresholds.toml") if corpus.built_in else {}
    return Plan(
        options,
        corpus,
        settings,
        entries,
        parse_minimums(options.min_quality, "--min-quality"),
        parse_minimums(options.target, "--target"),
        "epochs" in training_flags,
        thresholds.get(corpus.name, {}),
    )


def _scaled(entries: Sequence[Entry]) -> Iterator[Entry]:
    """Each with 1, 2, 4… of its workers, and with all of them on the first parts of the corpus."""
    for entry in (replace(entry, test="test_scaling") for entry in entries):
        workers = entry.setting.values.workers
        yield from (entry.changed(workers=2**power) for power in range((workers - 1).bit_length()))
        yield entry
        yield from (replace(entry, corpus_share=share) for share in _CORPUS_SHARES)


def _choose_corpus(options: RunOptions) -> CorpusSource:
    if options.fname and options.corpus:
        raise InputError("--fname and --corpus each choose the corpus; give only one of them")
    if options.fname:
        corpus = users_corpus(path := options.fname.expanduser().absolute(), options.reading)
        require_apart(options.output.root, path, "--output-dir")
        return corpus
    if flags := replace(options.reading, encoding=None).flags:  # an encoding may be that of a set
        raise InputError(f"{flags[0].partition('=')[0]} says how to read your corpus; name it with --fname")
    return built_in_corpus(options.corpus or "wiki-sample")
