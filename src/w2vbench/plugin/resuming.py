"""--resume: find the run to go on with, and take over its flags."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pytest_benchmark.utils import PercentageRegressionCheck, parse_compare_fail

from w2vbench.files.masking import MASK
from w2vbench.library.run import Run
from w2vbench.materials import Materials
from w2vbench.messages import InputError
from w2vbench.options import GateOptions, RunOptions
from w2vbench.plan import Entry
from w2vbench.plugin.saving import THEIR_DEFAULT_STORAGE
from w2vbench.settings import Settings
from w2vbench.store.output_folder import OutputFolder
from w2vbench.store.run_folder import RunFolder, Unfinished

# The flags that say how a run is judged and where it is saved. They may be changed when it is resumed.
_OF_THE_GATE = {
    *(prefix + name for prefix in ("", "w2vbench_") for name in GateOptions.model_fields),
    *(f"benchmark_{name}" for name in ("compare", "compare_fail", "storage", "save", "autosave", "json")),
}
# The flags that decide which trainings there are, with pytest's -k and -m.
_DECIDING = {*RunOptions.model_fields, *Settings.model_fields, "keyword", "markexpr"} - {
    "output_dir",
    *_OF_THE_GATE,
}
_PATHS = {name for name, field in RunOptions.model_fields.items() if "Path" in str(field.annotation)}
# A resumed training must agree with its finished rounds in these.
_SAME_WORK = ("command", "contended", "corpus", "framework_version", "scoring", "settings")


def deciding_flags(flags: Namespace) -> dict[str, Any]:
    """As they were typed, but with paths that hold from any folder."""

    def absolute(value: Any) -> Any:
        return (
            list(map(absolute, value))
            if isinstance(value, list)
            else str(Path(value).expanduser().absolute())
        )

    given = {name: value for name in sorted(_DECIDING) if (value := getattr(flags, name, None))}
    return {name: absolute(value) if name in _PATHS else value for name, value in given.items()}


def gate_flags(flags: Namespace) -> dict[str, Any]:
    """Those that were given, as plain values that hold from any folder."""
    given = {name: value for name in sorted(_OF_THE_GATE) if (value := getattr(flags, name))}
    if (storage := given.pop("benchmark_storage")) != THEIR_DEFAULT_STORAGE:
        given["benchmark_storage"] = str(Path(storage.removeprefix("file://")).absolute())
    if json_file := flags.benchmark_json:
        given["benchmark_json"] = str(Path(json_file).absolute())
    if isinstance(baseline := flags.benchmark_compare, str) and Path(baseline).is_file():
        given["benchmark_compare"] = str(Path(baseline).absolute())
    if checks := flags.benchmark_compare_fail:
        given["benchmark_compare_fail"] = [
            f"{check.field}:{check.threshold}{'%' * isinstance(check, PercentageRegressionCheck)}"
            for check in checks
        ]
    return given


def _restore(flags: Namespace, noted: dict[str, Any]) -> None:
    """One that is typed now agrees with the noted one, and has its secrets too."""
    for name in noted.keys() - deciding_flags(flags).keys():
        if MASK in str(noted[name]):
            raise InputError(
                f"secrets are not saved, so give --{name.replace('_', '-')} again with --resume; it was {noted[name]}"
            )
        setattr(flags, name, noted[name])


def _restore_gate(flags: Namespace, noted: dict[str, Any]) -> None:
    """A flag that is typed now replaces the noted one."""
    typed = gate_flags(flags)
    for name in noted.keys() - typed.keys():
        is_a_check = name == "benchmark_compare_fail"
        setattr(flags, name, list(map(parse_compare_fail, noted[name])) if is_a_check else noted[name])


def choose_folder(flags: Namespace, output: OutputFolder, xdist_input: dict[str, Any] | None) -> RunFolder:
    """A worker joins its controller's run. Flags that a resumed run had need not be typed again."""
    if xdist_input:
        folder = RunFolder(Path(xdist_input["w2vbench_folder"]))
    else:
        resumed = RunFolder.resumable(output, deciding_flags(flags)) if flags.resume else None
        folder = resumed or RunFolder.new(output)
    if flags.resume and (note := folder.note()):
        _restore(flags, note.flags)
        _restore_gate(flags, note.gate_flags or {})
    return folder


def require_resumable(run: Run, note: Unfinished, materials: Materials, entries: Sequence[Entry]) -> None:
    changed = [] if note.machine.hardware() == run.machine.hardware() else ["machine"]
    for entry in (entry for entry in entries if not entry.skip_reason):
        first = entry.changed(epochs=1) if materials.plan.target else entry
        if before := run.resumed.get(first.name):
            now = run.blank_record(first.name, materials.task(first))
            changed += (name for name in _SAME_WORK if getattr(before, name) != getattr(now, name))
    if changed:
        what = {"contended": "use of -n"}.get(changed[0], changed[0].replace("_", " "))
        raise InputError(
            f"cannot resume {run.folder.path}, because its {what} has changed; run without --resume"
        )
