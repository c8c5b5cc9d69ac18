"""From options to tasks: what will be trained, on which text, and how it is scored. All is checked beforehand."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from w2vbench.corpus.checks import text_needed
from w2vbench.corpus.prepared import PreparedCorpus, first_part, prepare
from w2vbench.corpus.reading import Reading
from w2vbench.corpus.sources import CorpusSource, SourceFiles, built_in_corpus, users_corpus, users_graph
from w2vbench.files.columns import chosen_columns
from w2vbench.files.finding import from_here, printable, require_apart, suite_folder, unpacked_name
from w2vbench.files.masking import masked_words
from w2vbench.files.writing import slug
from w2vbench.flags import to_flags
from w2vbench.frameworks.contract import AdapterOptions, Framework, Job
from w2vbench.frameworks.custom import CustomFramework
from w2vbench.frameworks.registry import choose_frameworks, why_unavailable
from w2vbench.machine import usable_cores, usable_memory_bytes
from w2vbench.messages import InputError, Progress, silent, unknown_name
from w2vbench.options import OF_THE_DATA, SOURCES, Options, Topic, given, names_under
from w2vbench.quality.evaluation import Evaluation
from w2vbench.quality.links import Links
from w2vbench.quality.next_item import NDCG, NextItems
from w2vbench.quality.scorer import HELDOUT_FLOOR, Scorer, parse_minimums, read_thresholds
from w2vbench.settings import LogSetting, NamedSetting, Settings, choose_settings
from w2vbench.store.run_folder import OutputFolder

_CORPUS_SHARES = (0.25, 0.5)  # in the scaling suite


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
        """The setting that is trained. On a log this reads the corpus, of which all parts share one sample."""
        if not isinstance(self.planned, LogSetting):
            return self.planned
        whole = self.corpus if self.corpus_share == 1 else self.plan.data.corpus()
        return self.planned.fitted(whole.vocabulary(self.planned.values.min_count).values())

    @property
    def id(self) -> str:
        part = f"-first{self.corpus_share * 100:g}pct" if self.corpus_share < 1 else ""
        return f"{self.framework.name}-{self.planned.label}-{slug(self.plan.source.name)}{part}"

    @property
    def title(self) -> str:
        """What findings call it."""
        return f"{self.framework.name}-{self.planned.label}-{self.plan.source.name}"

    @property
    def export_command(self) -> str:
        """The command that trains this on all the data, with the paths as they are from here."""
        changes = {name: getattr(self.setting.values, name) for name in self.setting.overrides}
        flags = to_flags(_flags_of_the_data(self.plan.options) | {"settings": self.setting.name} | changes)
        framework = self.framework
        side = from_here(framework.path) if isinstance(framework, CustomFramework) else framework.name
        return shlex.join(masked_words(["w2vbench", "export", side, *flags, "--output", "model"]))

    def changed(self, **settings: object) -> Self:
        # A sample that equals the fitted one is no change.
        before = self.setting if "sample" in settings else self.planned
        return replace(self, planned=before.changed(**settings))

    def with_corpus(self, corpus: PreparedCorpus) -> Self:
        return replace(self, given_corpus=corpus, corpus_share=corpus.share)

    @property
    def skip_reason(self) -> str | None:
        name, objectives = self.framework.name, self.framework.objectives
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
        plan, applicable = self.plan, self.scorer.applicable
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


class Plan:
    def __init__(
        self, keywords: Mapping[str, Any], settings_dir: Path | None = None, progress: Progress = silent
    ) -> None:
        """Check the options and settings among these keywords. Nothing is read of the corpus yet."""
        self.options = options = Options.read(keywords)
        self.given_settings = {
            name: value if isinstance(value, list | tuple | range) else [value]
            for name, value in given(keywords, Settings.model_fields).items()
        }
        self._folder, self._progress = Path(settings_dir or suite_folder() / "benchmarks"), progress
        # The working folder may change before the next call.
        paths = given(vars(options), ("fname", "edges"))
        self._keywords = {**keywords, **{name: path.expanduser().absolute() for name, path in paths.items()}}
        self.source, self.is_export = choose_corpus(options), False
        self.data = Data(self.source, options, progress)
        self.settings = choose_settings(
            self._folder / "settings.toml",
            options.settings,
            self.given_settings,
            usable_cores(),
            self.source.is_log,
        )
        self.frameworks = choose_frameworks(
            options.frameworks, options.add_framework, AdapterOptions.of(options)
        )
        self.minimums = parse_minimums(options.min_quality, "--min-quality")
        self.target = parse_minimums(options.target, "--target")
        has_thresholds = self.source.built_in and not options.next_item
        by_corpus = read_thresholds(self._folder / "thresholds.toml") if has_thresholds else {}
        self._thresholds = by_corpus.get(self.source.name, {})

    def changed(self, **keywords: Any) -> "Plan":
        """Lay these keywords over its own. The corpus and the sets are not read again unless they change."""
        replaced = dict.fromkeys(SOURCES) if keywords.keys() & SOURCES else {}  # each replaces the others
        other = Plan(self._keywords | replaced | keywords, self._folder, self._progress)
        if OF_THE_DATA.isdisjoint(keywords):
            other.data = self.data
        return other

    def holding_nothing_out(self) -> "Plan":
        """Return the plan of one round on all the data."""
        plan = self.changed(holdout=0, rounds=1, min_quality=[])
        plan.source, plan.is_export = choose_corpus(plan.options, holds_nothing_out=True), True
        plan.data = Data(plan.source, plan.options, self._progress)
        return plan

    def task(self, framework: Framework, setting: NamedSetting) -> Task:
        return Task(self, framework, setting, self.options.seed, self.options.train_timeout)

    def tasks(self, frameworks: Sequence[Framework] = ()) -> list[Task]:
        """List each of these frameworks, or of the chosen ones, under each setting.

        They go setting by setting, so that the rows of one table are trained close in time.
        """
        return [self.task(one, setting) for setting in self.settings for one in frameworks or self.frameworks]

    def scaling_tasks(self) -> list[Task]:
        """List each task with 1, 2, 4… of its workers, and with all of them on the first parts of the corpus."""
        if self.target:
            raise InputError("--target and the scaling suite do not combine; run them one after the other")
        tasks: list[Task] = []
        for task in self.tasks():
            powers = range((task.planned.values.workers - 1).bit_length())
            tasks += [*(task.changed(workers=2**power) for power in powers), task]
            tasks += (replace(task, corpus_share=share) for share in _CORPUS_SHARES)
        return list({task.id: task for task in tasks}.values())

    def pairs(self, base: Framework, head: Framework, on_skip: Progress = silent) -> list[tuple[Task, Task]]:
        """List the two sides' tasks under each setting that suits both."""
        pairs, reasons = [], []
        for setting in self.settings:
            of_base, of_head = self.task(base, setting), self.task(head, setting)
            if reason := of_base.skip_reason or of_head.skip_reason:
                on_skip(f"{setting.label} is skipped: {reason}")
                reasons.append(reason)
            else:
                pairs.append((of_base, of_head))
        if not pairs:
            raise nothing_to_train(reasons)
        return pairs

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


class Data:
    """A plan's prepared corpus, evaluation sets and scorers. Each is made once, and outside the timing."""

    def __init__(self, source: CorpusSource, options: Options, progress: Progress) -> None:
        self._source, self._options, self._progress = source, options, progress
        self._corpora: dict[float, PreparedCorpus] = {}
        self._scorers: dict[tuple[Path, int, int | None], Scorer] = {}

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

    @cached_property
    def evaluation(self) -> Evaluation:
        options, files = self._options, self._files
        of_corpus = Options(word_pairs=list(files.word_pairs), analogies=list(files.analogies))
        columns = [word for word in options.columns if word.partition("=")[0] != _edges_stem(options)]
        evaluation = Evaluation.standard(options.analogy_limit).with_files(of_corpus)
        evaluation = evaluation.with_files(options.model_copy(update={"columns": columns}), self._progress)
        return evaluation.with_held_out(Links(**dict(files.links))) if files.links else evaluation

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
        return replace(prepared, made_with=source.made_with)

    def _scorer(self, corpus: PreparedCorpus, min_count: int) -> Scorer:
        evaluation = self.evaluation
        if questions := corpus.summary.last_items:
            self._progress("counting which items follow which")
            next_items = NextItems.with_baselines(
                questions, corpus.lines(), list(corpus.summary.counts), self._options.top_k
            )
            evaluation = evaluation.with_held_out(next_items, NDCG)
        # A miniature holds nothing out, and is asked what the whole is.
        held_out = (self.corpus() if corpus.part_of and not corpus.holdout else corpus).held_out()
        return Scorer(evaluation, corpus.vocabulary(min_count), held_out)


def _flags_of_the_data(options: Options) -> dict[str, object]:
    """Return the given options that say what is trained on and by which build, and where its scores are kept."""
    topics = Topic.READING, Topic.LOG, Topic.GRAPH, Topic.FRAMEWORK
    flags: dict[str, object] = {}
    for name in *SOURCES, "holdout", *names_under(*topics), "output_dir":
        if (value := getattr(options, name)) != Options.model_fields[name].default:
            flags[name] = from_here(value) if isinstance(value, Path) else value
    of_edges = [word for word in options.columns if word.partition("=")[0] == _edges_stem(options)]
    return flags | {"columns": of_edges or None}


def nothing_to_train(reasons: Iterable[str]) -> InputError:
    return InputError(f"nothing to train: {'; '.join(dict.fromkeys(reasons))}")


def only_task(tasks: Sequence[Task]) -> Task:
    if len(tasks) > 1:
        raise InputError(f"these values make {len(tasks)} trainings; give one of each setting")
    return tasks[0]


def choose_corpus(options: Options, holds_nothing_out: bool = False) -> CorpusSource:
    if len(named := [f"--{name}" for name in SOURCES if getattr(options, name)]) > 1:
        raise InputError(f"{named[0]} and {named[1]} each choose the corpus; give only one of them")
    of_walks = [*filter(options.has, ["walk_length", "walks"]), *(["bipartite"] if options.bipartite else [])]
    if of_walks and not options.edges:
        raise InputError(f"--{of_walks[0].replace('_', '-')} is for a graph; name its file with --edges")
    if options.has("top_k") and not options.next_item:
        raise InputError("--top-k is the length of the list that --next-item is scored on; add that")
    reading = Reading.of(options)
    if holds_nothing_out:
        reading = replace(reading, split_time=None, holds_nothing_out=True)
    if options.fname:
        corpus = users_corpus(path := options.fname.expanduser().absolute(), reading)
        require_apart(OutputFolder.of(options).root, path, "--output-dir")
        return corpus
    # An encoding may be that of a set.
    allowed = ("--encoding", *(["--where", "--missing", "--bipartite"] if options.edges else ["--next-item"]))
    if flags := [flag for flag in reading.flags if not flag.startswith(allowed)]:
        raise InputError(f"{flags[0].partition('=')[0]} says how to read your corpus; name it with --fname")
    if options.edges:
        columns = chosen_columns(options.columns).get(_edges_stem(options), [])
        path = options.edges.expanduser().absolute()
        return users_graph(path, options.walks, options.walk_length, reading, columns)
    return replace(built_in_corpus(options.corpus or "wiki-sample"), reading=replace(reading, encoding=None))


def _edges_stem(options: Options) -> str:
    return unpacked_name(options.edges.name).stem if options.edges else ""
