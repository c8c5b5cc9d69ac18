"""One framework under one setting on one corpus, trained round by round."""

import hashlib
import math
import shlex
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from w2vbench.corpus.prepared import PreparedCorpus
from w2vbench.files.writing import WriteError, writing_to
from w2vbench.frameworks.contract import CORPUS_FILE, VECTORS_FILE, Framework, Job, Timeline
from w2vbench.measure.child import (
    Child,
    Measurement,
    Running,
    SupervisorError,
    SuspendedError,
    supervised,
    take_turns,
)
from w2vbench.measure.load import share_of_a_core
from w2vbench.messages import Progress, silent
from w2vbench.quality.score import packed
from w2vbench.quality.scorer import RULES_VERSION, Scorer
from w2vbench.runner.judging import (
    TrainingError,
    collect_vectors,
    require_clean_exit,
    require_quality,
    require_valid,
)
from w2vbench.runner.launch import child_environment, log_excerpt, work_folder
from w2vbench.settings import NamedSetting
from w2vbench.store.output_folder import OUTPUT_REMEDY, OutputFolder
from w2vbench.store.record import CorpusFacts, Record, Round, ScoringRules, Status

_LEAST_CPU_SHARE, _BRIEF_WAIT_S = 0.5, 0.25
_FULL_DISK_BYTES = 1 << 20


@dataclass(frozen=True)
class Task:
    """Everything that decides a training's result."""

    id: str
    framework: Framework
    setting: NamedSetting
    corpus: PreparedCorpus
    scorer: Scorer
    thresholds: Mapping[str, float]
    first_seed: int
    timeout_s: float | None
    target: Mapping[str, float] = field(default_factory=dict)  # if it is a try of a search

    def job(self, round_number: int = 1) -> Job:
        summary = self.corpus.summary
        return Job(
            settings=self.setting.values,
            seed=self.first_seed + round_number - 1,
            corpus=self.corpus.path,
            corpus_sha256=summary.sha256,
            distinct_words=len(summary.counts),
            vocabulary_size=len(self.scorer.vocabulary),
        )


@dataclass(frozen=True)
class Heat:
    """One round of a race, as all who train in it share it."""

    number: int
    id: str
    paced: bool


class Training:
    def __init__(
        self, name: str, task: Task, output: OutputFolder, run_folder: Path, say: Progress = silent
    ) -> None:
        self.task, self._output, self._run_folder, self.say = task, output, run_folder, say
        self.record = blank_record(name, task)
        self.waits_too_much_for_turns = False

    def run_round(self, progress: Progress, heat: Heat | None = None) -> Record:
        while True:
            try:
                with self.next_round(progress, heat=heat) as running:
                    take_turns([running])
            except SuspendedError as why:
                self.say(f"{why}, so its round starts again")
            else:
                return self.record

    @contextmanager
    def next_round(
        self, progress: Progress, turn_s: float = math.inf, heat: Heat | None = None
    ) -> Iterator[Running]:
        """Yield a child with a new seed, to be given turns until it ends. Then judge it.

        A failure is in the record's status, not an exception.
        """
        task, number = self.task, heat.number if heat else len(self.record.rounds) + 1
        job = task.job(number)
        command, timeline = task.framework.command(job), Timeline(task.framework)
        environment = child_environment(command, task.framework, job.settings.workers)
        log = self._run_folder / f"{task.id}-round{number}.log"
        self.record.log = str(log.relative_to(self._output.root))

        def show(elapsed_s: float, memory_mib: float) -> None:
            progress(f"{timeline.status}, {elapsed_s:.0f} s, {memory_mib:.0f} MiB")

        with work_folder(self._run_folder, {CORPUS_FILE: task.corpus.path, **command.links}) as folder:
            child = Child(
                command.argv,
                folder,
                log,
                environment,
                task.timeout_s,
                self.record.device == "gpu",
                turn_s,
                task.framework.can_be_paused,
            )
            with supervised(child, timeline.read, show) as running:
                yield running
            if not (folder.exists() and log.exists()):
                raise WriteError(f"{self._run_folder} was deleted during the run; start the run again")
            if task.framework.saving_starts_with_first_file:
                timeline.starts["saving"] = time.monotonic() - (time.time() - folder.stat().st_mtime)
            try:
                result = running.result()
                require_clean_exit(result, task.timeout_s, self.record)
                self.waits_too_much_for_turns = result.slept_through_pause or (
                    number == 1 and _mostly_waits(result)
                )
                progress("checking the vectors")
                timeline.starts = {
                    phase: running.clock.reading_at(at) for phase, at in timeline.starts.items()
                }
                finished = _unscored_round(job.seed, result, timeline, task.scorer)
                finished.turn_s = turn_s if turn_s < math.inf else None
                if heat:
                    finished.heat, finished.paced = heat.id, heat.paced
                with writing_to(self._output.root, OUTPUT_REMEDY):
                    self._judge(finished, folder / VECTORS_FILE)
            except SupervisorError as error:
                self._fail(Status.CRASHED, error)
            except TrainingError as error:
                if shutil.disk_usage(folder).free < _FULL_DISK_BYTES:  # which is no fault of the framework's
                    raise WriteError(f"the disk of {self._output.root} is full; {OUTPUT_REMEDY}") from error
                self._fail(error.status, error)

    def explain_failure(self) -> str:
        """The record's message, with the end of the log where that may hold the cause."""
        record = self.record
        log = self._output.root / str(record.log)
        if record.status not in (Status.CRASHED, Status.TIMED_OUT, Status.BAD_OUTPUT):
            return f"{record.status}: {record.message}\nIts log is {log}"
        command = f"It ran in a fresh folder, as: {shlex.join(record.command)}"
        advice = self.task.framework.after_a_crash() if record.status is Status.CRASHED else []
        return "\n".join([f"{record.status}: {record.message}", log_excerpt(log), command, *advice])

    def _judge(self, finished: Round, written: Path) -> None:
        task = self.task
        self.record.rounds.append(finished)
        vectors = collect_vectors(written, self._output.vectors(task.id), task.corpus)
        require_valid(vectors, task.scorer.vocabulary, self.record)
        finished.vectors_sha256 = hashlib.sha256(vectors.matrix.tobytes()).hexdigest()[:12]
        for name, score in task.scorer.score(vectors).items():
            self.record.coverage[name] = score.coverage
            finished.quality[name] = score.value
            if score.interval:
                finished.intervals[name] = score.interval
            if score.influences:
                finished.influences[name] = packed(score.influences)
            if score.floor is not None:
                self.record.floors[name] = score.floor
            if score.counting_floors:
                self.record.counting_floors[name] = dict(score.counting_floors)
            if score.sections:
                finished.analogy_sections[name] = {key: part.value for key, part in score.sections.items()}
        require_quality(finished, task.thresholds)

    def _fail(self, status: Status, error: Exception) -> None:
        self.record.status, self.record.message = status, f"{self.record.framework} {error}"


def _mostly_waits(result: Measurement) -> bool:
    is_idle = result.cpu_s < _LEAST_CPU_SHARE * share_of_a_core() * result.wall_s
    return is_idle and result.wall_s - result.cpu_s > _BRIEF_WAIT_S


def _unscored_round(seed: int, result: Measurement, timeline: Timeline, scorer: Scorer) -> Round:
    return Round(
        seed=seed,
        wall_s=result.wall_s,
        cpu_s=result.cpu_s,
        peak_rss_mib=result.peak_rss_mib,
        peak_memory_mib=result.peak_memory_mib,
        shared_files_mib=result.shared_files_mib,
        mean_memory_mib=result.mean_memory_mib,
        memory_over_time_mib=result.memory_over_time_mib,
        gpu=result.gpu,
        peak_gpu_memory_mib=result.peak_gpu_memory_mib,
        other_load_cores=result.other_load_cores,
        phases_s=timeline.durations(0, result.wall_s),
        quality=dict.fromkeys(scorer.applicable),
    )


def blank_record(name: str, task: Task) -> Record:
    framework, corpus, evaluation = task.framework, task.corpus, task.scorer.evaluation
    command = framework.command(task.job())
    return Record(
        name=name,
        framework=framework.name,
        framework_version=framework.version(),
        dependencies=framework.dependencies(),
        device=framework.device,
        command=command.portable_argv,
        details=dict(command.details),
        setting=task.setting.label,
        settings=task.setting.values,
        ignored=framework.ignored(task.setting.values),
        fixed_ns_exponent=framework.fixed_ns_exponent,
        corpus=CorpusFacts(
            name=corpus.name,
            sha256=corpus.summary.sha256,
            tokens=corpus.summary.tokens,
            vocabulary=len(task.scorer.vocabulary),
            holdout=corpus.holdout,
            reading=corpus.flags,
            part_of=corpus.part_of,
        ),
        scoring=ScoringRules(
            version=RULES_VERSION, analogy_limit=evaluation.analogy_limit, sets=task.scorer.fingerprints
        ),
        thresholds=dict(task.thresholds),
        target=dict(task.target),
    )
