"""--resume under pytest: find the run to go on with, and put its flags among pytest's."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from pytest_benchmark.utils import PercentageRegressionCheck, parse_compare_fail

from w2vbench.commands.benchmark.gating import GATE_OPTIONS
from w2vbench.commands.benchmark.resuming import SIDES, deciding_flags, flags_to_restore
from w2vbench.messages import InputError
from w2vbench.plugin.storage import THEIR_DEFAULT_STORAGE
from w2vbench.store.output_folder import OutputFolder
from w2vbench.store.run_folder import RunFolder

# The flags that say how a run is judged and where it is saved. They may be changed when it is resumed.
_GATE_AND_STORAGE_FLAGS = {
    *(prefix + name for prefix in ("", "w2vbench_") for name in GATE_OPTIONS),
    *(f"benchmark_{name}" for name in ("compare", "compare_fail", "storage", "save", "autosave", "json")),
}


def gate_flags(flags: Namespace) -> dict[str, Any]:
    """Return the flags of the gate that were given, as plain values that hold from any folder."""
    given = {name: value for name in sorted(_GATE_AND_STORAGE_FLAGS) if (value := getattr(flags, name))}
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


def _restore_gate(flags: Namespace, noted: dict[str, Any]) -> None:
    """Set the noted flags of the gate, but for those that are typed now."""
    typed = gate_flags(flags)
    for name in noted.keys() - typed.keys():
        is_a_check = name == "benchmark_compare_fail"
        setattr(flags, name, list(map(parse_compare_fail, noted[name])) if is_a_check else noted[name])


def choose_session_folder(
    flags: Namespace, output: OutputFolder, xdist_input: dict[str, Any] | None
) -> RunFolder:
    """Choose the run's folder, and restore the flags of a resumed one. A worker joins its controller's run."""
    if xdist_input:
        folder = RunFolder(Path(xdist_input["w2vbench_folder"]))
    else:
        resumed = RunFolder.resumable(output, deciding_flags(vars(flags))) if flags.resume else None
        folder = resumed or RunFolder.new(output)
    if flags.resume and (state := folder.unfinished()):
        if SIDES in state.flags:
            raise InputError(
                f"{folder.path} was begun in Python with other builds; resume it with Bench.run(resume=True)"
            )
        vars(flags).update(flags_to_restore(state, deciding_flags(vars(flags))))
        _restore_gate(flags, state.gate_flags or {})
    return folder
