"""`Bench.profile`: one training of each side under a profiler. Nothing is scored, and nothing is recorded."""

from collections.abc import Sequence
from pathlib import Path

from w2vbench.files.masking import masked
from w2vbench.frameworks.contract import CORPUS_FILE, VECTORS_FILE, Framework, Timeline
from w2vbench.library.run import Run, Side
from w2vbench.materials import Materials
from w2vbench.measure.child import Child, Measurement, SupervisorError, measure
from w2vbench.messages import InputError
from w2vbench.plan import Entry
from w2vbench.profiling.choosing import profiler_for, profiler_named
from w2vbench.profiling.functions import Change, changes_between, functions_of
from w2vbench.profiling.profiler import Profiler, Recording
from w2vbench.profiling.samples import total_s, write_speedscope
from w2vbench.report.profiles import Profile, Profiles
from w2vbench.runner import caveats
from w2vbench.runner.launch import child_environment, log_excerpt, untimed_runner, work_folder
from w2vbench.runner.training import Task

_FEWEST_SAMPLES = 100
_LEAST_SHARE_SEEN = 0.5


class _NoProfileError(Exception):
    """The training failed, or left no samples."""


class ProfiledRuns:
    def __init__(self, run: Run, materials: Materials, profiler: str | None) -> None:
        self._run, self._materials, self._plan = run, materials, materials.plan
        if (count := len(self._plan.settings)) > 1:
            raise InputError(f"these values make {count} trainings; give one of each setting")
        self._chosen = profiler_named(profiler) if profiler else None

    def profile(self, sides: Sequence[Side]) -> Profiles:
        run = self._run
        frameworks = (
            run.two_frameworks(sides[0], sides[1], self._plan)
            if sides[1:]
            else [run.framework(sides[0], self._plan)]
        )
        tasks = list(map(self._task, frameworks))
        run.folder.claim()
        profilers = [self._profiler(task) for task in tasks]
        run.get_ready(tasks)
        if len(tasks) > 1:
            for warning in caveats.between_sides(*(task.framework for task in tasks)):
                run.warn(warning)
        stems = ["base", "head"] if len(tasks) > 1 else [tasks[0].framework.name]
        names = [side.name if isinstance(side, Framework) else masked(str(side)) for side in sides]
        profiles = list(map(self._profile, names, stems, tasks, profilers))
        return Profiles(tasks[0].setting.label, profiles, self._changes(profiles), run.warnings)

    def _task(self, framework: Framework) -> Task:
        plan = self._plan
        entry = Entry(framework, plan.settings[0], plan.corpus.name)
        if entry.skip_reason:
            raise InputError(f"nothing to train: {entry.skip_reason}")
        return self._materials.task(entry)

    def _profiler(self, task: Task) -> Profiler:
        kind = self._chosen or profiler_for(task.framework, task.framework.command(task.job()))
        profiler = kind(untimed_runner(self._run.folder.path, self._run.status.show))
        profiler.require_usable()
        return profiler

    def _profile(self, name: str, stem: str, task: Task, profiler: Profiler) -> Profile:
        folder = self._run.folder.path
        try:
            samples, cpu_s = self._record(name, task, profiler, log := folder / f"{stem}.log")
        except (_NoProfileError, SupervisorError) as error:
            failure = [f"{name} {error}", log_excerpt(log), *task.framework.after_a_crash()]
            return Profile(name, profiler.name, failure="\n".join(failure))
        if total_s(samples) < _LEAST_SHARE_SEEN * cpu_s:
            self._run.warn(
                f"the profile of {name} holds {total_s(samples):.1f} s of its {cpu_s:.1f} s of CPU time: "
                f"{profiler.blind_spot}"
            )
        if len(samples) < _FEWEST_SAMPLES:
            self._run.warn(f"the profile of {name} rests on only {len(samples)} samples; raise --epochs")
        path = folder / f"{stem}.speedscope.json"
        write_speedscope(samples, f"{task.framework.name} {task.setting.label}", path)
        return Profile(name, profiler.name, path, functions_of(samples))

    def _record(self, name: str, task: Task, profiler: Profiler, log: Path) -> Recording:
        job, timeline = task.job(), Timeline(task.framework)
        command = profiler.around(task.framework.command(job))
        environment = child_environment(command, task.framework, job.settings.workers)

        def show(elapsed_s: float, _: float) -> None:
            self._run.status.show(f"{name} under {profiler.name}: {timeline.status}, {elapsed_s:.0f} s")

        with work_folder(self._run.folder.path, {CORPUS_FILE: task.corpus.path, **command.links}) as folder:
            result = measure(
                Child(command.argv, folder, log, environment, task.timeout_s), timeline.read, show
            )
            _require_success(result, folder)
            recording = profiler.read(folder, result.cpu_s)
        if not total_s(recording.samples):
            raise _NoProfileError(
                f"gave {profiler.name} no samples; raise --epochs if it was brief, or choose another --profiler"
            )
        return recording

    def _changes(self, profiles: Sequence[Profile]) -> list[Change]:
        if len(profiles) < 2 or any(one.failure for one in profiles):
            return []
        base, head = profiles
        if base.profiler != head.profiler:
            self._run.warn(
                "the sides had different profilers, so they are not compared; choose one --profiler"
            )
            return []
        return changes_between(base.functions, head.functions)


def _require_success(result: Measurement, folder: Path) -> None:
    if result.timed_out:
        raise _NoProfileError("timed out; raise --train-timeout, since a profiler slows a training down")
    if result.exit_status:
        raise _NoProfileError(result.ending)
    if not (folder / VECTORS_FILE).is_file():
        raise _NoProfileError("exited normally but wrote no vectors")
