"""--resume: find the run to go on with, and take over its flags."""

from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pytest_benchmark.utils import PercentageRegressionCheck, parse_compare_fail

from w2vbench.files.masking import MASK
from w2vbench.messages import InputError
from w2vbench.options import SUITE_TOPICS, Options, names_under
from w2vbench.plan import Task
from w2vbench.plugin.gate import GATE_OPTIONS
from w2vbench.plugin.storage import THEIR_DEFAULT_STORAGE
from w2vbench.run.run import Run
from w2vbench.run.training import blank_record
from w2vbench.store.record import Record
from w2vbench.store.run_folder import OutputFolder, RunFolder, Unfinished

# The flags that say how a run is judged and where it is saved. They may be changed when it is resumed.
_OF_THE_GATE = {
    *(prefix + name for prefix in ("", "w2vbench_") for name in GATE_OPTIONS),
    *(f"benchmark_{name}" for name in ("compare", "compare_fail", "storage", "save", "autosave", "json")),
}
# The flags that decide which trainings there are, with pytest's -k and -m.
_DECIDING = {*names_under(*SUITE_TOPICS), "keyword", "markexpr"} - {"output_dir", "resume", *_OF_THE_GATE}
_PATHS = {name for name, field in Options.model_fields.items() if "Path" in str(field.annotation)}
# A resumed training must agree with its finished rounds in these.
_UNCHANGING = ("command", "contended", "framework_version", "scoring", "work")


def deciding_flags(flags: Namespace) -> dict[str, Any]:
    """Return the flags that decide the trainings as they were typed, but with paths that hold from any folder."""

    def absolute(value: Any) -> Any:
        return (
            list(map(absolute, value))
            if isinstance(value, list)
            else str(Path(value).expanduser().absolute())
        )

    given = {name: value for name in sorted(_DECIDING) if (value := getattr(flags, name, None))}
    return {name: absolute(value) if name in _PATHS else value for name, value in given.items()}


def gate_flags(flags: Namespace) -> dict[str, Any]:
    """Return the flags of the gate that were given, as plain values that hold from any folder."""
    given = {name: value for name in sorted(_OF_THE_GATE) if (value := getattr(flags, name))}
    if (storage := given.pop("benchmark_storage")) != THEIR_DEFAULT_STORAGE:
        given["benchmark_storage"] = str(Path(storage.removeprefix("file://")).absolute())
    if json_file := flags.benchmark_json:
        given["benchmark_json"] = str(Path(json_file).absolute())
    if isinstance(baseline := flags.benchmark_compare, str) and Path(baseline).is_file():
        given["benchmark_compare"] = str(Path(baseline).absolute())
    if checks := flags.benchmark_compare_fail:
        given["benchmark_compare_fail"] = [
            f"{check.field}:{check.threshold}{'%' if isinstance(check, PercentageRegressionCheck) else ''}"
            for check in checks
        ]
    return given


def _restore(flags: Namespace, noted: dict[str, Any]) -> None:
    """Set the noted flags. One that is typed now agrees with the noted one, and has its secrets too."""
    for name in noted.keys() - deciding_flags(flags).keys():
        if MASK in str(noted[name]):
            raise InputError(
                f"secrets are not saved, so give --{name.replace('_', '-')} again with --resume; it was {noted[name]}"
            )
        setattr(flags, name, noted[name])


def _restore_gate(flags: Namespace, noted: dict[str, Any]) -> None:
    """Set the noted flags of the gate, but for those that are typed now."""
    typed = gate_flags(flags)
    for name in noted.keys() - typed.keys():
        is_a_check = name == "benchmark_compare_fail"
        setattr(flags, name, list(map(parse_compare_fail, noted[name])) if is_a_check else noted[name])


def choose_folder(flags: Namespace, output: OutputFolder, xdist_input: dict[str, Any] | None) -> RunFolder:
    """Choose the run's folder, and restore the flags of a resumed one. A worker joins its controller's run."""
    if xdist_input:
        folder = RunFolder(Path(xdist_input["w2vbench_folder"]))
    else:
        resumed = RunFolder.resumable(output, deciding_flags(flags)) if flags.resume else None
        folder = resumed or RunFolder.new(output)
    if flags.resume and (state := folder.unfinished()):
        _restore(flags, state.flags)
        _restore_gate(flags, state.gate_flags or {})
    return folder


def _bring_up_to_date(before: Record, now: Record, task: Task) -> None:
    """Take an earlier release's code to be unchanged, and its command too if it would save the same one today."""
    then = {"command": task.framework.command(task.job()).argv_as_first_saved, "code_sha256": None}
    if before.command == Record.model_validate(now.model_dump() | then).command:
        before.command = now.command
    before.code_sha256 = now.code_sha256


def require_resumable(run: Run, state: Unfinished, tasks: Mapping[str, Task]) -> None:
    changed = [] if state.machine.hardware() == run.machine.hardware() else ["machine"]
    for name, task in tasks.items():
        first = task.changed(epochs=1) if task.plan.target else task  # a search's first try
        if before := run.resumed.get(name.replace(task.id, first.id)):
            now = run.adopt(blank_record(name, first))
            if not before.code_sha256:
                _bring_up_to_date(before, now, first)
            changed += (field for field in _UNCHANGING if getattr(before, field) != getattr(now, field))
            if before.code_sha256 != now.code_sha256:
                changed.append("trainer's code")
    if changed:
        what = {"contended": "use of -n", "work": "corpus or setting"}.get(
            changed[0], changed[0].replace("_", " ")
        )
        raise InputError(
            f"cannot resume {run.folder.path}, because its {what} has changed; run without --resume"
        )
