"""One round of one training: start its child, measure it, check its answers and score them."""

import hashlib
import math
import shlex
import shutil
import signal
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from w2vbench.files.writing import WriteError, writing_to
from w2vbench.frameworks.contract import Contestant, Timeline
from w2vbench.frameworks.sources import Source
from w2vbench.masking import MASK
from w2vbench.measure.child import (
    Measurement,
    Running,
    SupervisorError,
    supervised,
)
from w2vbench.measure.load import share_of_a_core
from w2vbench.measure.yardstick import write_times_ns
from w2vbench.plan.task import Task
from w2vbench.quality.answers import Answers
from w2vbench.quality.neighbours import Search
from w2vbench.quality.next_item import NextItems
from w2vbench.quality.score import Score, packed
from w2vbench.quality.scorer import RULES_VERSION, shortfalls
from w2vbench.run.answers import TrainingError, chosen_parameters, prediction_of, valid_answers
from w2vbench.run.checks import size_warning
from w2vbench.run.launch import child_of, log_excerpt
from w2vbench.run.run import Run
from w2vbench.store.journal import OUTPUT_ADVICE
from w2vbench.store.record import CorpusFacts, Prediction, Record, Round, ScoringRules, Status

_LEAST_CPU_SHARE = 0.5
_BRIEF_WAIT_S = 0.25
_FULL_DISK_BYTES = 1 << 20
_HIGH_ALPHA = 0.1
_LEAVE_NO_VECTORS = (Status.CRASHED, Status.TIMED_OUT, Status.BAD_OUTPUT)
# How often this process has used each vector file, so that no result's vectors are replaced under it.
_USES: Counter[Path] = Counter()


class RoundId(NamedTuple):
    """One round of a race, as all who train in it share it."""

    number: int
    id: str
    paced: bool  # turns are dealt so that all end together


class Training:
    def __init__(
        self, run: Run, task: Task, name: str = "", file_stem: str = "", record: Record | None = None
    ) -> None:
        """Start a task's record under this name, or go on with this `record` or the one in a resumed run's journal.

        Its logs and vectors are named after its id, or after `file_stem`.
        """
        self.run = run
        self.task = task
        run.build(task)  # a search makes up settings as it goes, and a kernel may be compiled for each
        self._stem = file_stem or _unused_stem(run, task.id)
        name = name or run.unused_name(task.id)
        self.record = run.adopt(record or run.resumed.get(name) or blank_record(name, task))
        if task.plan.minimums.get("heldout", 1) <= 0:  # a waiver is saved even where no score applies
            self.record.thresholds = self.record.thresholds | {"heldout": 0}
        self.waits_too_much_for_turns = self._is_too_large = False
        self.answers: Answers | None = None  # kept only for an export, since they are large

    @property
    def last_round(self) -> int:
        rounds = self.record.rounds
        return rounds[-1].seed - self.task.first_seed + 1 if rounds else 0

    @property
    def vectors(self) -> Path | None:
        """The file of its last round."""
        path = self.run.output.vectors(self._stem)
        may_have_some = self.record.is_word2vec or path.exists()
        return path if may_have_some and self.record.status not in _LEAVE_NO_VECTORS else None

    def delete_vectors(self) -> None:
        self.run.output.vectors(self._stem).unlink(missing_ok=True)

    @contextmanager
    def next_round(self, round_id: RoundId, turn_s: float = math.inf) -> Iterator[Running]:
        """Yield a child with the round's seed, to be given turns until it ends. Then judge it.

        A failure is in the record's status, not an exception.
        """
        run = self.run
        task = self.task
        framework = self.task.framework
        job = task.job(round_id.number)
        timeline = Timeline(framework)
        log = run.folder.path / f"{self._stem}-round{round_id.number}.log"
        self.record.log = str(log.relative_to(run.output.root))
        tell = partial(run.progress.round_goes_on, self.record, round_id.number)

        def show(elapsed_s: float, memory_mib: float) -> None:
            tell(f"{timeline.status}, {elapsed_s:.0f} s, {memory_mib:.0f} MiB")
            if not self._is_too_large and (
                note := size_warning(elapsed_s, timeline.share_done, task.plan.options.rounds, memory_mib)
            ):
                self._is_too_large = True
                run.warn(replace(note, text=f"{task.id} {note.text}"))

        with child_of(task, framework.command(job), log) as child:
            child = replace(child, turn_s=turn_s, on_gpu=framework.device == "gpu")
            with supervised(child, timeline.read, show) as running:
                yield running
            if not (child.folder.exists() and log.exists()):
                raise WriteError(f"{run.folder.path} was deleted during the run; start the run again")
            if framework.saving_starts_with_first_file:
                timeline.starts["saving"] = time.monotonic() - (time.time() - child.folder.stat().st_mtime)
            try:
                result = running.result()
                require_clean_exit(result, task.timeout_s, job.settings.alpha)
                self.waits_too_much_for_turns = result.slept_through_pause or (
                    round_id.number == 1 and _mostly_waits(result)
                )
                tell("checking the vectors")
                timeline.starts = {
                    phase: running.clock.reading_at(at) for phase, at in timeline.starts.items()
                }
                finished = Round(
                    **{name: value for name, value in vars(result).items() if name in Round.model_fields},
                    **write_times_ns(),
                    seed=job.seed,
                    phases_s=timeline.durations(0, result.wall_s),
                    quality={} if task.plan.is_export else dict.fromkeys(task.scorer.applicable),
                    heat=round_id.id,
                    paced=round_id.paced,
                    turn_s=turn_s if turn_s < math.inf else None,
                )
                self.record.rounds.append(finished)
                with writing_to(run.output.root, OUTPUT_ADVICE):
                    answers = valid_answers(child.folder, task, run.output.vectors(self._stem))
                finished.chosen = chosen_parameters(child.folder, task)
                if task.plan.is_export:  # it is scored by the export, on other questions
                    self.answers = answers
                else:
                    self._score(answers, finished)
            except SupervisorError as error:
                self._fail(Status.CRASHED, error)
            except TrainingError as error:
                if shutil.disk_usage(child.folder).free < _FULL_DISK_BYTES:  # the framework is not to blame
                    raise WriteError(f"the disk of {run.output.root} is full; {OUTPUT_ADVICE}") from error
                self._fail(error.status, error)

    def explain_failure(self) -> str:
        """Return the record's message, with the end of the log where that may hold the cause."""
        record = self.record
        log = self.run.output.root / str(record.log)
        if record.status not in _LEAVE_NO_VECTORS:
            return f"{record.status}: {record.message}\nIts log is {log}"
        command = f"It ran in a fresh folder, as: {shlex.join(record.command)}"
        if MASK in command:
            command += f"\nHere and in the log, {MASK} stands for words of yours that may be secret."
        advice = self.task.framework.after_a_crash() if record.status is Status.CRASHED else []
        return "\n".join([f"{record.status}: {record.message}", log_excerpt(log), command, *advice])

    def _score(self, answers: Answers, finished: Round) -> None:
        record = self.record
        task = self.task
        if answers.vectors:
            finished.vectors_sha256 = hashlib.sha256(answers.vectors.matrix.tobytes()).hexdigest()[:12]
        scores = task.scorer.score_answers(answers, task.framework.keeps_vocabulary)
        _note_scores(finished, scores)
        record.coverage |= {name: score.coverage for name, score in scores.items()}
        record.chance |= {name: score.floor for name, score in scores.items() if score.floor is not None}
        finished.analogy_sections = {
            name: {key: part.value for key, part in score.sections.items()}
            for name, score in scores.items()
            if score.sections
        }
        if task.meets_other_methods and (next_items := task.scorer.evaluation.next_items):
            self._score_lists(next_items, answers, finished)
        if missed := shortfalls(finished.quality, task.thresholds):
            raise TrainingError(
                Status.BELOW_THRESHOLD, f"learned too little with seed {finished.seed}: {'; '.join(missed)}"
            )

    def _score_lists(self, next_items: NextItems, answers: Answers, finished: Round) -> None:
        """Note how much of the catalogue its lists reach, and what word2vec's own prediction scores."""
        if answers.lists is not None:
            finished.reach = next_items.reach(answers.lists)
        elif answers.vectors:
            finished.reach = next_items.reach(Search.by_cosine(answers.vectors))
        if search := prediction_of(answers, self.task):
            finished.prediction = Prediction(
                quality={}, intervals={}, influences={}, reach=next_items.reach(search)
            )
            _note_scores(finished.prediction, next_items.score_search(search))

    def _fail(self, status: Status, error: Exception) -> None:
        self.record.status = status
        self.record.message = f"{self.record.framework} {error}"


def require_clean_exit(result: Measurement, timeout_s: float | None, alpha: float) -> None:
    if result.timed_out:
        raise TrainingError(Status.TIMED_OUT, f"timed out after {timeout_s:g} s; raise --train-timeout")
    # The C tool indexes a table by a dot product, so NaN ends it before it can write any vectors.
    if result.exit_status == -signal.SIGSEGV and alpha > _HIGH_ALPHA:
        advice = f"it may have diverged, so try an --alpha lower than {alpha:g}"
        raise TrainingError(Status.CRASHED, f"{result.ending}; {advice}")
    if result.exit_status:
        raise TrainingError(Status.CRASHED, result.ending)
    if result.peak_gpu_memory_mib == 0:
        raise TrainingError(
            Status.CRASHED,
            f"took no memory on the {result.gpu}, so it ran on the CPU or on another GPU; "
            "put the one that it uses first in CUDA_VISIBLE_DEVICES",
        )


def _unused_stem(run: Run, stem: str) -> str:
    _USES.update([path := run.output.vectors(stem)])
    return f"{stem}-{_USES[path]}" if _USES[path] > 1 else stem


def _mostly_waits(result: Measurement) -> bool:
    is_idle = result.cpu_s < _LEAST_CPU_SHARE * share_of_a_core() * result.wall_s
    return is_idle and result.wall_s - result.cpu_s > _BRIEF_WAIT_S


@lru_cache
def _commit_of(framework: Contestant) -> str | None:
    source = Source.of(framework.source() or "")
    return source.clean_commit() if source else None


def blank_record(name: str, task: Task) -> Record:
    framework = task.framework
    corpus = task.corpus
    evaluation = task.scorer.evaluation
    command = framework.command(task.job())
    return Record(
        name=name,
        framework=framework.name,
        method=framework.method,
        framework_version=framework.version(),
        dependencies=framework.dependencies(),
        runtime=framework.runtime(),
        device=framework.device,
        command=command.portable_argv,
        code_sha256=framework.code_sha256(),
        commit=_commit_of(framework),
        details=dict(command.details),
        parameters=dict(framework.parameters),
        setting=task.setting_label,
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
            version=RULES_VERSION,
            analogy_limit=evaluation.analogy_limit,
            sets=task.scorer.fingerprints,
            top_k=task.plan.options.top_k,
        ),
        scoring_flags=task.plan.scoring_flags,
        thresholds=task.thresholds,
        target=task.plan.target,
    )


def _note_scores(finished: Round | Prediction, scores: Mapping[str, Score]) -> None:
    for name, score in scores.items():
        finished.quality[name] = score.value
        if score.interval:
            finished.intervals[name] = score.interval
        if score.influences:
            finished.influences[name] = packed(score.influences)
