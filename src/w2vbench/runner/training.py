"""One framework under one setting on one corpus, trained round by round."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from w2vbench.corpus.prepared import PreparedCorpus
from w2vbench.frameworks.contract import CORPUS_FILE, VECTORS_FILE, Framework, Job
from w2vbench.frameworks.timeline import Timeline
from w2vbench.measure.child import Child, Measurement, SupervisorError, measure
from w2vbench.progress import Progress
from w2vbench.quality.scorer import RULES_VERSION, Scorer
from w2vbench.quality.thresholds import shortfalls
from w2vbench.results.output_folder import OutputFolder
from w2vbench.results.record import CorpusFacts, Record, Round, ScoringRules, Status
from w2vbench.runner.judging import TrainingError, collect_vectors, require_clean_exit, require_valid
from w2vbench.runner.launch import child_environment, log_excerpt, work_folder
from w2vbench.settings import NamedSetting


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


class Training:
    def __init__(self, name: str, task: Task, output: OutputFolder, run_folder: Path) -> None:
        self._task, self._output, self._run_folder = task, output, run_folder
        self.record = _blank_record(name, task)

    def run_round(self, progress: Progress) -> Record:
        """Train once more with a new seed. A failure is in the record's status, not an exception."""
        number = len(self.record.rounds) + 1
        log = self._run_folder / f"{self._task.id}-round{number}.log"
        self.record.log = str(log.relative_to(self._output.root))
        try:
            self._train(self._task.job(number), log, progress)
        except TrainingError as error:
            self.record.status = error.status
            self.record.message = f"{self.record.framework} {error}"
        return self.record

    def explain_failure(self) -> str:
        """The record's message, with the end of the log where that may hold the cause."""
        record = self.record
        log = self._output.root / str(record.log)
        ran_wrong = record.status in (Status.CRASHED, Status.TIMED_OUT, Status.BAD_OUTPUT)
        return f"{record.status}: {record.message}\n{log_excerpt(log) if ran_wrong else f'Its log is {log}'}"

    def _train(self, job: Job, log: Path, progress: Progress) -> None:
        task = self._task
        command = task.framework.command(job)
        timeline = Timeline(task.framework)
        with work_folder(self._run_folder, {CORPUS_FILE: task.corpus.path, **command.links}) as folder:
            environment = child_environment(command, task.framework, task.setting.values.workers)
            child = Child(
                command.argv, folder, log, environment, task.timeout_s, task.framework.device == "gpu"
            )
            result = _run(child, timeline, progress)
            require_clean_exit(result, task.timeout_s, self.record)
            if task.framework.saving_starts_with_first_file:
                timeline.starts["saving"] = time.monotonic() - (time.time() - folder.stat().st_mtime)
            finished = _unscored_round(job.seed, result, timeline, task.scorer)
            self.record.rounds.append(finished)
            progress("checking the vectors")
            vectors = collect_vectors(folder / VECTORS_FILE, self._output.vectors(task.id), task.corpus)
        require_valid(vectors, task.scorer.vocabulary, self.record)
        for name, score in task.scorer.score(vectors).items():
            self.record.coverage[name] = score.coverage
            finished.quality[name] = score.value
            if score.sections:
                finished.analogy_sections[name] = {key: part.value for key, part in score.sections.items()}
        if missed := shortfalls(finished.quality, task.thresholds):
            raise TrainingError(
                Status.BELOW_THRESHOLD, f"learned too little with seed {job.seed}: {'; '.join(missed)}"
            )


def _run(child: Child, timeline: Timeline, progress: Progress) -> Measurement:
    def show(elapsed_s: float, memory_mib: float) -> None:
        progress(f"{timeline.status}, {elapsed_s:.0f} s, {memory_mib:.0f} MiB")

    try:
        return measure(child, timeline.read, show)
    except SupervisorError as error:
        raise TrainingError(Status.CRASHED, str(error)) from error


def _unscored_round(seed: int, result: Measurement, timeline: Timeline, scorer: Scorer) -> Round:
    return Round(
        seed=seed,
        wall_s=result.wall_s,
        cpu_s=result.cpu_s,
        peak_rss_mib=result.peak_rss_mib,
        peak_memory_mib=result.peak_memory_mib,
        mean_memory_mib=result.mean_memory_mib,
        gpu=result.gpu,
        peak_gpu_memory_mib=result.peak_gpu_memory_mib,
        other_load_cores=result.other_load_cores,
        phases_s=timeline.durations(result.started, result.wall_s),
        quality=dict.fromkeys(scorer.applicable),
    )


def _blank_record(name: str, task: Task) -> Record:
    framework, corpus = task.framework, task.corpus
    command = framework.command(task.job())
    return Record(
        name=name,
        framework=framework.name,
        framework_version=framework.version(),
        device=framework.device,
        command=command.portable_argv,
        details=dict(command.details),
        setting=task.setting.label,
        settings=task.setting.values,
        ignored=framework.ignored(task.setting.values),
        corpus=CorpusFacts(
            name=corpus.name,
            sha256=corpus.summary.sha256,
            tokens=corpus.summary.tokens,
            vocabulary=len(task.scorer.vocabulary),
            holdout=corpus.holdout,
        ),
        scoring=ScoringRules(version=RULES_VERSION, analogy_limit=task.scorer.evaluation.analogy_limit),
        thresholds=dict(task.thresholds),
    )
