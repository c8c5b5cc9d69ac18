"""--resume: find the run to go on with, and take over its flags."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from w2vbench.options import RunOptions
from w2vbench.results.output_folder import OutputFolder
from w2vbench.results.run_folder import RunFolder
from w2vbench.settings import Settings

# The flags that decide which trainings there are, with pytest's -k and -m.
_DECIDING = {*RunOptions.model_fields, *Settings.model_fields, "keyword", "markexpr"} - {
    "output_dir",
    "limit",
}
_PATHS = {name for name, field in RunOptions.model_fields.items() if "Path" in str(field.annotation)}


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


def choose_folder(flags: Namespace, output: OutputFolder, xdist_input: dict[str, Any] | None) -> RunFolder:
    """A worker joins its controller's run. Flags that a resumed run had need not be typed again."""
    if xdist_input:
        folder = RunFolder(Path(xdist_input["w2vbench_folder"]))
    else:
        resumed = RunFolder.resumable(output, deciding_flags(flags)) if flags.resume else None
        folder = resumed or RunFolder.new(output)
    if flags.resume and (note := folder.note()):
        vars(flags).update(note.flags)
    return folder
