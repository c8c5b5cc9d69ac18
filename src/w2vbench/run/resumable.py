"""How `ab`, `bisect` and `tune` find their folder again after a kill."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from w2vbench.frameworks.contract import Contestant
from w2vbench.masking import without_secrets
from w2vbench.options import OF_THE_DATA, Topic, names_under
from w2vbench.plan import Plan
from w2vbench.repositories.code import hash_of
from w2vbench.run.run import Run
from w2vbench.store.migrations import former_inputs
from w2vbench.store.run_folder import RunFolder

_INPUTS = "inputs"
# A larger budget, or more rounds, only lets the same work go on.
_DECIDING = {
    *OF_THE_DATA,
    *names_under(Topic.FRAMEWORK),
    "seed",
    "train_timeout",
    "whole_runs",
    "same_dependencies",
}


@dataclass(frozen=True)
class Work:
    """What one command was asked to do. Its folder is named by a hash of `key`."""

    command: str
    plan: Plan
    particulars: Sequence[object]  # what decides it besides the plan, such as its sides
    last_file: str  # shows that it has ended
    former_keys: Sequence[str] = ()

    def key(self, run: Run) -> str:
        """Spell all that makes it other work. Options at their defaults are left out, so a new one changes no key."""
        options = self.plan.options.model_dump(mode="json", include=_DECIDING, exclude_defaults=True)
        settings = [(one.label, one.values.stated) for one in self.plan.settings]
        parts = [self.particulars, without_secrets(options), settings, run.machine.hardware()]
        return json.dumps(parts, sort_keys=True, default=str)

    def open(self, run: Run, resume: bool = True) -> Run:
        """Go on with its unfinished run, or start one. What had failed is tried again."""
        key = self.key(run)
        for former in self.former_keys if resume else ():
            RunFolder.change_key(run.output, self.command, former, key, self.last_file)
        folder = RunFolder.of_command(run.output, self.command, key, self.last_file, resume)
        opened = Run(run.options, run.progress, folder)
        opened.resumed = {name: record for name, record in opened.resumed.items() if record.is_valid}
        return opened

    def on_same_inputs(self, opened: Run, frameworks: Sequence[Contestant]) -> Run:
        """Return the opened run, or a new one if the data or a trainer's code has changed since it began."""
        data = self.plan.data
        code = [one.code_sha256() for one in frameworks]
        texts = data.corpus().summary.sha256, sorted(data.evaluation.fingerprints.items())
        inputs = hash_of([texts, *code])
        noted = opened.folder.read_state(_INPUTS, str)
        if noted not in (None, inputs) and noted != former_inputs(frameworks):
            opened.progress.say(
                f"the data or a trainer's code has changed since this {self.command} was cut off, so it starts afresh"
            )
            opened = self.open(opened, resume=False)
        opened.folder.write_state(_INPUTS, inputs, str)
        return opened
