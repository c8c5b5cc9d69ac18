"""From a run's flags to what it will train. Everything is checked here, before anything trains."""

from dataclasses import dataclass, replace
from pathlib import Path

from w2vbench.corpus.prepared import PreparedCorpus
from w2vbench.corpus.reading import Reading
from w2vbench.corpus.sources import CorpusSource, built_in_corpus, users_corpus, users_graph
from w2vbench.files.finding import require_apart
from w2vbench.files.writing import slug
from w2vbench.frameworks.contract import Framework
from w2vbench.frameworks.registry import choose_frameworks, why_unavailable
from w2vbench.machine import usable_cores
from w2vbench.messages import InputError
from w2vbench.options import MOST_EPOCHS, RunOptions, given_flags, read_options
from w2vbench.quality.scorer import Scorer, SettingThresholds, parse_minimums, read_thresholds
from w2vbench.runner.training import Task
from w2vbench.settings import NamedSetting, Settings, choose_settings

Test = str  # the name of a function that trains
_CORPUS_SHARES = (0.25, 0.5)


@dataclass(frozen=True)
class Entry:
    """One framework under one setting."""

    framework: Framework
    setting: NamedSetting
    corpus_name: str
    test: Test = ""  # under pytest
    corpus_share: float = 1

    @property
    def id(self) -> str:
        part = f"-first{self.corpus_share * 100:g}pct" if self.corpus_share < 1 else ""
        return f"{self.framework.name}-{self.setting.label}-{slug(self.corpus_name)}{part}"

    @property
    def name(self) -> str:
        """In saved runs."""
        return f"{self.test}[{self.id}]" if self.test else self.id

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

    @property
    def frameworks(self) -> list[Framework]:
        return list(dict.fromkeys(entry.framework for entry in self.entries))

    def task(
        self, entry: Entry, corpus: PreparedCorpus, scorer: Scorer, thresholds: dict[str, float]
    ) -> Task:
        seed, timeout_s = self.options.seed, self.options.train_timeout
        return Task(
            entry.id, entry.framework, entry.setting, corpus, scorer, thresholds, seed, timeout_s, self.target
        )

    def named_thresholds(self, entry: Entry) -> dict[str, float]:
        known = self.thresholds_by_setting.get(entry.setting.name)
        is_as_named = entry.setting.learns_as_named and entry.corpus_share == 1 and not self.target
        return known.of(entry.framework.family) if known and is_as_named else {}

    def most_epochs(self, entry: Entry) -> int:
        """Where the search for a target gives up."""
        return entry.setting.values.epochs if self.epochs_are_given else MOST_EPOCHS


def make_plan(flags: object, benchmarks_folder: Path, scaling: bool = False) -> Plan:
    """`flags` are keywords, or parsed flags."""
    options = read_options(flags)
    training_flags = {
        name: value if isinstance(value, list | tuple | range) else [value]
        for name, value in given_flags(flags, Settings).items()
    }
    corpus = _choose_corpus(options)
    settings = choose_settings(
        benchmarks_folder / "settings.toml", options.settings, training_flags, usable_cores()
    )
    frameworks = choose_frameworks(options.frameworks, options.add_framework, options.for_frameworks())
    entries = [Entry(framework, setting, corpus.name) for setting in settings for framework in frameworks]
    thresholds = (
        read_thresholds(benchmarks_folder / "thresholds.toml")
        if corpus.built_in and not options.next_item
        else {}
    )
    plan = Plan(
        options,
        corpus,
        settings,
        entries,
        parse_minimums(options.min_quality, "--min-quality"),
        parse_minimums(options.target, "--target"),
        "epochs" in training_flags,
        thresholds.get(corpus.name, {}),
    )
    return replace(plan, entries=scaled(plan)) if scaling else plan


def scaled(plan: Plan) -> list[Entry]:
    """Each entry with 1, 2, 4… of its workers, and with all of them on the first parts of the corpus."""
    if plan.target:
        raise InputError("--target and the scaling suite do not combine; run them one after the other")
    entries: list[Entry] = []
    for entry in plan.entries:
        powers = range((entry.setting.values.workers - 1).bit_length())
        entries += [*(entry.changed(workers=2**power) for power in powers), entry]
        entries += (replace(entry, corpus_share=share) for share in _CORPUS_SHARES)
    return list({entry.id: entry for entry in entries}.values())


def _choose_corpus(options: RunOptions) -> CorpusSource:
    if len(given := [f"--{name}" for name in ("fname", "edges", "corpus") if getattr(options, name)]) > 1:
        raise InputError(f"{given[0]} and {given[1]} each choose the corpus; give only one of them")
    if not options.edges and (of_walks := {"walks", "walk_length"} & options.model_fields_set):
        raise InputError(f"--{min(of_walks).replace('_', '-')} is for a graph; name its file with --edges")
    if options.fname:
        corpus = users_corpus(path := options.fname.expanduser().absolute(), options.reading)
        require_apart(options.output.root, path, "--output-dir")
        return corpus
    # An encoding may be that of a set.
    if flags := replace(
        options.reading, encoding=None, next_item=bool(options.next_item and options.edges)
    ).flags:
        raise InputError(f"{flags[0].partition('=')[0]} says how to read your corpus; name it with --fname")
    if options.edges:
        path = options.edges.expanduser().absolute()
        return users_graph(path, options.walks, options.walk_length, options.encoding, options.edge_columns)
    return replace(
        built_in_corpus(options.corpus or "wiki-sample"), reading=Reading(next_item=options.next_item)
    )
