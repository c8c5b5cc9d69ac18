"""`machine`: race the frameworks under the fixed recipe, and write this machine's result as one small file."""

import os
from datetime import UTC, datetime
from pathlib import Path

from w2vbench.files.writing import atomic_write
from w2vbench.messages import InputError
from w2vbench.plan import Plan
from w2vbench.run.race import Budget, everyone, race
from w2vbench.run.run import Run
from w2vbench.run.training import Training
from w2vbench.store.machine_file import CORPUS, RECIPE, ROUNDS, SETTING, VALUES, MachineFile, Measured
from w2vbench.store.record import Record


def measure_machine(run: Run, plan: Plan, output: Path) -> list[Record]:
    """Write the file, and return its records as a report will read them."""
    if os.path.lexists(output) or output.suffix != ".json":
        raise InputError(f"--output {output} must be a new file that ends in .json")
    values = VALUES.model_dump(exclude_unset=True)
    plan = plan.changed(corpus=CORPUS.name, holdout=CORPUS.holdout, settings=SETTING, rounds=ROUNDS, **values)
    planned = plan.tasks()
    tasks = run.trainable(planned)
    for task in planned:
        if task.skip_reason and (plan.options.frameworks or task.framework.built_from):
            run.warn(task.skip_reason)
    if (sha256 := tasks[0].corpus.summary.sha256) != CORPUS.sha256:
        raise InputError(
            f"this gensim gives another {CORPUS.name} than recipe {RECIPE} has; install gensim 4.4.0"
        )
    run.prepare(tasks)
    trainings = [Training(run, task) for task in tasks]
    with run.progress.listing_rounds(len(trainings) * ROUNDS):
        race(trainings, everyone, Budget(ROUNDS))
    for one in trainings:
        one.delete_vectors()
        if not one.record.is_valid:
            run.warn(f"{one.record.framework} is left out of the file. {one.explain_failure()}")
    if not (valid := [Measured.of(one.record) for one in trainings if one.record.is_valid]):
        raise InputError("no training was valid, so no file is written")
    file = MachineFile(
        recipe=RECIPE,
        data_sha256=sha256,
        label=plan.options.platform,
        measured_on=datetime.now(UTC).date(),
        price_per_hour=plan.options.price_per_hour,
        machine=run.machine.model_copy(update={"image": None}),  # which may name a private registry
        trainings=valid,
    )
    with atomic_write(output) as stream:
        stream.write(file.model_dump_json(indent=1).encode() + b"\n")
    return file.records(output.stem)
