"""--resume: the flags that a run notes when it begins, and the check that it can go on."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from w2vbench.commands.benchmark.gating import GATE_OPTIONS
from w2vbench.masking import MASK
from w2vbench.messages import InputError
from w2vbench.options import KEYWORDS, SUITE_TOPICS, Options, names_under
from w2vbench.plan.task import Task
from w2vbench.run.run import Run
from w2vbench.run.training import blank_record
from w2vbench.store.migrations import migrate_resumed
from w2vbench.store.output_folder import OutputFolder
from w2vbench.store.run_folder import RunFolder, Unfinished

SIDES = "sides"  # frameworks that --frameworks cannot name, such as gensim@4.3.3
# The flags that decide which trainings there are, with pytest's -k and -m.
_RUN_DEFINING_FLAGS = {*names_under(*SUITE_TOPICS), SIDES, "keyword", "markexpr"} - {
    "output_dir",
    "resume",
    *GATE_OPTIONS,
}
_OF_THE_GATE = (*GATE_OPTIONS, "benchmark_compare")
_PATHS = {name for name, field in Options.model_fields.items() if "Path" in str(field.annotation)}
# A resumed training must agree with its finished rounds in these.
_MUST_MATCH_ON_RESUME = {
    "command": "command",
    "contended": "use of -n",
    "framework_version": "framework version",
    "scoring": "scoring",
    "work": "corpus or setting",
    "code_sha256": "trainer's code",
}


def deciding_flags(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the flags that decide the trainings as they were given, but with paths that hold from any folder."""

    def absolute(value: Any) -> Any:
        return (
            list(map(absolute, value))
            if isinstance(value, list)
            else str(Path(value).expanduser().absolute())
        )

    plain = {
        name: to_jsonable_python(values.get(name), fallback=_as_plain) for name in sorted(_RUN_DEFINING_FLAGS)
    }
    given = {
        name: value for name, value in plain.items() if value not in (None, "", []) and value is not False
    }
    return {name: absolute(value) if name in _PATHS else value for name, value in given.items()}


def _as_plain(value: Any) -> object:
    return list(value) if isinstance(value, range) else str(value)


def flags_to_restore(state: Unfinished, typed: Mapping[str, Any]) -> dict[str, Any]:
    """Return the noted flags that are not typed now. Retyped ones already match, and are not masked."""
    restored = {name: value for name, value in state.flags.items() if name not in typed}
    for name, value in restored.items():
        if MASK in str(value):
            raise InputError(
                f"secrets are not saved, so give --{name.replace('_', '-')} again with --resume; it was {value}"
            )
    return restored


def gate_keywords(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keywords that say how a run is judged. They may be changed when it is resumed."""
    given = {name: to_jsonable_python(value) for name in _OF_THE_GATE if (value := values.get(name))}
    if isinstance(baseline := given.get("benchmark_compare"), str) and Path(baseline).is_file():
        given["benchmark_compare"] = str(Path(baseline).absolute())
    return given | ({"limit": Options.read(given).limit} if "limit" in given else {})


def choose_folder(output: OutputFolder, keywords: dict[str, Any]) -> tuple[RunFolder, dict[str, Any]]:
    """Choose the folder of a run in Python. Return it with the keywords, to which a resumed run adds its own."""
    typed = deciding_flags(keywords)
    folder = RunFolder.resumable(output, typed) if keywords.get("resume") else None
    if not (folder and (state := folder.unfinished())):
        return RunFolder.new(output), keywords
    restored = {**(state.gate_flags or {}), **flags_to_restore(state, typed)}
    if pytest_only_flags := restored.keys() - {*KEYWORDS["Bench"], SIDES, *_OF_THE_GATE}:
        folder.release()
        raise InputError(
            f"{folder.path} was begun with pytest's {min(pytest_only_flags).replace('_', '-')}; "
            "resume it with `w2vbench run --resume`"
        )
    return folder, restored | {name: value for name, value in keywords.items() if value is not None}


def require_resumable(run: Run, state: Unfinished, tasks: Mapping[str, Task]) -> None:
    changed = [] if state.machine.hardware() == run.machine.hardware() else ["machine"]
    for name, task in tasks.items():
        first = task.changed(epochs=1) if task.plan.target else task  # a search's first try
        if before := run.resumed.get(name.replace(task.id, first.id)):
            now = run.adopt(blank_record(name, first))
            migrate_resumed(before, now, first)
            changed += (
                words
                for field, words in _MUST_MATCH_ON_RESUME.items()
                if getattr(before, field) != getattr(now, field)
            )
    if changed:
        raise InputError(
            f"cannot resume {run.folder.path}, because its {changed[0]} has changed; run without --resume"
        )
