"""Builds of one side at several commits, raced against each other."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from typing import Literal
from zlib import crc32

from w2vbench.files.git import short
from w2vbench.files.writing import WriteError
from w2vbench.frameworks.contract import Framework
from w2vbench.frameworks.sides import Builds, DependenciesClashError, on_same_dependencies
from w2vbench.frameworks.sources import Source
from w2vbench.gate.pairs import Rules, add_rounds
from w2vbench.library.run import Run
from w2vbench.materials import Materials
from w2vbench.messages import InputError
from w2vbench.plan import Entry
from w2vbench.runner.race import Race
from w2vbench.runner.training import Training
from w2vbench.settings import NamedSetting
from w2vbench.store.record import Record, Status

_SEEDS = 1_000_000


class CommitFailedError(InputError):
    def __init__(self, commit: str, stage: Literal["build", "train"], cause: object) -> None:
        super().__init__(f"the search needs commit {short(commit)}, which does not {stage}: {cause}")
        self.commit, self.stage, self.cause = commit, stage, cause


class CommitRaces:
    def __init__(self, run: Run, materials: Materials, source: Source, good: str, bad: str) -> None:
        self._run, self._materials, self._source, self._ends = run, materials, source, (good, bad)

    @property
    def share_dependencies(self) -> bool:
        return bool(self._end_builds.pins)

    def suitable(self, settings: Sequence[NamedSetting]) -> list[NamedSetting]:
        """Those that both ends can train."""
        reasons = [
            self._entry(self._end_builds.base, one).skip_reason
            or self._entry(self._end_builds.head, one).skip_reason
            for one in settings
        ]
        if all(reasons):
            raise InputError(f"nothing to train: {reasons[0]}")
        return [one for one, reason in zip(settings, reasons, strict=True) if not reason]

    def race(
        self,
        commits: Sequence[str],
        setting: NamedSetting,
        is_clear: Callable[[list[Record]], bool],
    ) -> list[Record]:
        """Add rounds until they are clear or the budget is spent. A commit that fails raises."""
        options = self._materials.plan.options
        # Each race has its own seeds, so that those that misled a step do not mislead the check of its answer too.
        seed = options.seed + crc32("".join(commits).encode()) % _SEEDS
        trainings = [self._training(commit, setting, seed) for commit in commits]
        self._run.get_ready([one.task for one in trainings])
        records, names = [one.record for one in trainings], ", ".join(map(short, commits))
        race = Race(trainings, options.why_whole_runs)
        add_rounds(
            race,
            Rules.of(options),
            lambda: is_clear(records),
            lambda text: self._run.status.show(f"{names}, {text}"),
        )
        for one in trainings:
            self._run.output.vectors(one.task.id).unlink(missing_ok=True)
        for commit, one in zip(commits, trainings, strict=True):
            if one.record.status is not Status.OK:
                raise CommitFailedError(commit, "train", one.explain_failure())
        return records

    def _training(self, commit: str, setting: NamedSetting, seed: int) -> Training:
        good, bad, pins = self._end_builds
        framework = dict(zip(self._ends, (good, bad), strict=True)).get(commit) or self._build(commit, pins)
        entry = self._entry(framework, setting)
        if entry.skip_reason:
            raise CommitFailedError(commit, "train", entry.skip_reason)
        # Without thresholds, so that a loss of quality is measured rather than skipped.
        task = replace(
            self._materials.task(entry), id=f"bisect-{short(commit)}", thresholds={}, first_seed=seed
        )
        with _blamed_on(commit):
            self._run.get_ready([task])
        return self._run.new_training(f"{framework.name}-{setting.label}-{task.corpus.name}", task)

    def _entry(self, framework: Framework, setting: NamedSetting) -> Entry:
        return Entry(framework, setting, self._materials.plan.corpus.name)

    @cached_property
    def _end_builds(self) -> Builds:
        good, bad = (partial(self._build, commit) for commit in self._ends)
        try:
            return on_same_dependencies(good, bad)
        except DependenciesClashError:
            self._run.warn(
                "no one set of dependencies suits both ends, so each commit gets those that it asks for"
            )
            return Builds(good(""), bad(""), "")

    def _build(self, commit: str, pins: str) -> Framework:
        with _blamed_on(commit):
            return self._run.framework(str(self._source.at(commit)), self._materials.plan, pins)


@contextmanager
def _blamed_on(commit: str) -> Iterator[None]:
    try:
        yield
    except WriteError:  # which is no fault of the commit's
        raise
    except InputError as error:
        raise CommitFailedError(commit, "build", error) from None
