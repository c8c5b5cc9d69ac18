"""All that is known of what earlier releases stored. Each function here gives today's form, when a file is loaded."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ValidationError

from w2vbench.frameworks.contract import CORPUS_FILE, VECTORS_FILE, Contestant
from w2vbench.frameworks.python_trainer import PythonTrainer
from w2vbench.frameworks.registry import BUILT_IN
from w2vbench.masking import (
    FOLDERS,
    allow_listed,
    filled,
    masked_by_name,
    masked_words,
    shown_words,
    without_secrets,
)
from w2vbench.options import KEYWORDS, Options
from w2vbench.repositories.code import hash_of
from w2vbench.settings import Settings
from w2vbench.store.record import MEMORY, NOT_TIMED, Fraction, Record, Round

if TYPE_CHECKING:
    from w2vbench.plan import Plan
    from w2vbench.plan.task import Task

UNKNOWN_GATE = (
    "an older w2vbench began this run and did not note whether it had a gate, so it will become "
    "the baseline unjudged; to judge it, stop and resume with --fail-on-regression"
)
# The hash of the folder of our trainers at 1393575. A new file there changes the hash of every Python trainer, though
# each still learns the same. Delete this once one of them does not.
_RELEASED_TRAINERS = "0653bdb7180fb74a07b57c5a67dfb2922f00f31df31165f6d7163ac1c9369e79"
_NOT_IN_A_TUNINGS_KEY: dict[str, Any] = {
    **dict.fromkeys(
        ("code_sha256", "commit", "confirming_rounds", "method", "parameters", "runtime", "scoring_flags"),
        True,
    ),
    "scoring": {"top_k"},
}
# A bisection's key had these options in this order, and then any others that were given.
_IN_A_BISECTIONS_KEY = """
    same_dependencies limit whole_runs target originalc_binary jvm_heap spark_master spark_partitions spark_conf
    spark_stage output_dir platform price_per_hour group_by order_by date_format next_item keep_case encoding
    word_pairs download_word_pairs analogies analogy_limit classify classify_split tag tag_split columns rounds seed
    train_timeout holdout min_quality text_column separator tokenize plain_text edges walks walk_length frameworks
    add_framework settings corpus fname
"""


_FORMER_FLOORS = {
    "random vectors": "random",
    "the most popular items": "popularity",
    "the nodes' degrees": "degrees",
    "the commonest successors": "successors",
    "the items most often bought together": "cooccurrence",
}


def migrate_record(record: Record) -> Record:
    for scores in _former_floors(record).values():
        for name, score in scores.items():
            record.chance[name] = min(score, record.chance.get(name, score))
    return _with_masked_command(record)


def floors_as_rows(records: Sequence[Record]) -> list[Record]:
    """Make a record of each floor that these trainings hold. Only its scores are known, without intervals."""
    rows = {}
    for record in records:
        for name, scores in _former_floors(record).items():
            only_scores = Round(
                seed=0, wall_s=NOT_TIMED, peak_memory_mib=None, phases_s={}, quality=dict(scores)
            )
            rows[name, record.corpus.id] = row = Record(
                **{
                    field: getattr(record, field)
                    for field in ("settings", "corpus", "scoring", "scoring_flags")
                },
                **dict.fromkeys(("name", "framework", "method", "setting"), name),
                framework_version=None,
                device="cpu",
                command=[],
                ignored=["seed", *Settings.model_fields],
                thresholds={},
                rounds=[only_scores],
            )
            row.origin = record.origin
    return list(rows.values())


def _former_floors(record: Record) -> dict[str, dict[str, float]]:
    """Return the scores of each floor that a record holds from before floors had records of their own."""
    if not (extra := record.model_extra):
        return {}
    try:
        saved = _SavedFloors.model_validate(extra)
    except ValidationError:  # they are keys of a test's own `extra_info`
        return {}
    floors = defaultdict[str, dict[str, float]](dict)
    for score, by_way in (
        {name: {"random vectors": one} for name, one in saved.floors.items()} | saved.counting_floors
    ).items():
        for way in by_way.keys() & _FORMER_FLOORS.keys():
            floors[_FORMER_FLOORS[way]][score] = by_way[way]
    return dict(sorted(floors.items()))


class _SavedFloors(BaseModel):
    floors: dict[str, Fraction]
    counting_floors: dict[str, dict[str, Fraction]]


def _with_masked_command(record: Record) -> Record:
    """Hide the user's words in a command from before records had a hash of their code, which saved them."""
    is_ours = any(re.fullmatch(rf"{one.name}(-\d+)?", record.framework) for one in BUILT_IN)
    if not (record.code_sha256 or is_ours or re.fullmatch("#[0-9a-f]{6}", "".join(record.command[-1:]))):
        values = (CORPUS_FILE, VECTORS_FILE, *range(10), *vars(record.settings).values())
        ours = rf"(?<![^\s=])({'|'.join(re.escape(str(value)) for value in values)})(?!\S)"
        marked = [re.sub(ours, lambda match: filled(match[0]), word) for word in record.command]
        record.command = masked_words(shown_words(allow_listed(record.command, marked)))
    return record


def migrate_resumed(before: Record, now: Record, task: "Task") -> None:
    """Take the code of a record without a hash to be unchanged, and its command too if it was saved the same."""
    if not before.code_sha256:
        then = {"command": _command_as_first_saved(task), "code_sha256": None}
        if before.command == migrate_record(Record.model_validate(now.model_dump() | then)).command:
            before.command = now.command
        before.code_sha256 = now.code_sha256
    elif before.code_sha256 == _former_code_hash(task.framework):
        before.code_sha256 = now.code_sha256


def _former_code_hash(framework: Contestant) -> str | None:
    if isinstance(framework, PythonTrainer) and not framework.built_from:
        return hash_of(framework.code_beside(_RELEASED_TRAINERS))
    return framework.code_sha256()


def counts_shared_memory(record: Record) -> bool:
    """Tell whether its peaks include the pages that other programs map too, which early runs left out."""
    return all(one.shared_files_mib is not None for one in record.rounds)


def comparable_peaks(records: Sequence[Record]) -> list[list[float]]:
    """Return each record's peaks of memory. Shared pages cannot be added to an early run, so all then lose theirs."""
    if all(map(counts_shared_memory, records)):
        return [record.figures(MEMORY) for record in records]
    return [
        [peak - (one.shared_files_mib or 0) for one in record.rounds if (peak := one.peak_memory_mib)]
        for record in records
    ]


def migrate_flags(flags: dict[str, Any]) -> dict[str, Any]:
    """Make a list of --order-by, which took one column."""
    return flags | {"order_by": [flags["order_by"]]} if isinstance(flags.get("order_by"), str) else flags


def former_inputs(frameworks: Sequence[Contestant]) -> str:
    """Return the hash that a tuning noted of its inputs, which was that of its code alone."""
    return hash_of(map(_former_code_hash, frameworks))


def former_tuning_keys(
    starts: Sequence["Task"], blanks: Sequence[Record], hardware: Mapping[str, object]
) -> Iterator[str]:
    """Yield the texts by whose hash a killed tuning was found. `blanks` are the starts' records without rounds."""
    plan = starts[0].plan
    options = starts[0].plan.options
    limits = f"TuneOptions(max_train_time={options.max_train_time}, max_memory={options.max_memory})"
    as_first_saved = [
        blank.model_copy(update={"command": _command_as_first_saved(task)})
        for blank, task in zip(blanks, starts, strict=True)
    ]
    for records in as_first_saved, blanks:
        dumps = (record.model_dump_json(exclude=_NOT_IN_A_TUNINGS_KEY) for record in records)
        work = [dump.replace('"chance":{}', '"floors":{},"counting_floors":{}') for dump in dumps]
        yield f"[{work!a}, {sorted(plan.given_settings)}, {limits}, {options.seed}, {hardware!a}]"


def former_bisection_keys(
    plan: "Plan", search: Sequence[object], hardware: Mapping[str, object]
) -> Iterator[str]:
    """Yield the same for a bisection. `search` has its side's path, its two ends and its metric."""
    options = Options.read({**plan.typed_keywords, "fname": plan.options.fname, "edges": plan.options.edges})
    values = options.model_dump()
    if not options.order_by[1:]:
        values["order_by"] = next(iter(options.order_by), None)
    others = (name for name in options.model_dump(exclude_defaults=True) if name in KEYWORDS["bisect"])
    deciding = {
        name: values[name] for name in (*_IN_A_BISECTIONS_KEY.split(), *others) if name != "time_budget"
    }
    for flags in deciding, without_secrets(deciding):
        yield ascii([*search, flags, plan.settings, hardware])


def _command_as_first_saved(task: "Task") -> list[str]:
    return masked_by_name(FOLDERS.sub("", word) for word in task.framework.command(task.job()).argv)
