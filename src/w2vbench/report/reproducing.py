"""The commands that train a saved record again."""

import shlex
from dataclasses import dataclass

from w2vbench.alternatives.registry import ALTERNATIVES
from w2vbench.corpus import planted
from w2vbench.corpus.sources import is_built_in
from w2vbench.flags import LEFT_OUT, as_command, to_flags
from w2vbench.frameworks.originalc import OWN_BUILD, OriginalC
from w2vbench.frameworks.registry import BY_NAME
from w2vbench.options import ANALOGY_LIMIT, TOP_K
from w2vbench.quality.links import LINK_AUC
from w2vbench.quality.next_item import HIT_RATE
from w2vbench.report import wording
from w2vbench.settings import OBJECTIVES
from w2vbench.store.record import Record

_SETS_OF_A_CORPUS = (HIT_RATE, LINK_AUC, *planted.SETS)
_HASH_DIGITS = 12


def work_flags(record: Record) -> list[str]:
    """Return the flags for its corpus, settings and scoring.

    Paths are not saved, so files go by their names. The hash refuses another file of the corpus's name.
    """
    corpus = record.corpus
    limit = record.scoring.analogy_limit
    own_file = "edges" if LINK_AUC in record.scoring.sets else "fname"
    source = (
        {"corpus": corpus.name}
        if is_built_in(corpus.name)
        else {own_file: corpus.name, "corpus_sha256": corpus.sha256 and corpus.sha256[:_HASH_DIGITS]}
    )
    values = {
        **source,
        "settings": record.named_setting if record.named_setting in (*OBJECTIVES, "classic") else None,
        **record.settings.stated,
        "holdout": corpus.holdout,
        "analogy_limit": None
        if limit == ANALOGY_LIMIT or "--analogy-limit" in record.scoring_flags
        else limit,
        "top_k": None if record.scoring.top_k == TOP_K else record.scoring.top_k,
        "min_quality": "heldout=0" if record.is_learning_waived else None,
    }
    return [*to_flags(values | _framework_options(record)), *corpus.reading, *record.scoring_flags]


def _framework_options(record: Record) -> dict[str, object]:
    """Return the options that chose its build and its resources. A program's path and a cluster are not saved."""
    is_own_build = record.framework == OriginalC.name and (record.framework_version or "").startswith(
        OWN_BUILD
    )
    return {
        "originalc_binary": LEFT_OUT if is_own_build else None,
        "jvm_heap": record.details.get("heap"),
        "spark_partitions": record.details.get("partitions"),
        "spark_master": LEFT_OUT if "cluster" in record.details else None,
    }


@dataclass(frozen=True)
class Reproduction:
    """A record's entry under Reproduce."""

    record: Record
    where: str

    @property
    def label(self) -> str:
        record = self.record
        who = record.framework + self.where + (f" in {record.own_test}" if record.own_test else "")
        return f"{who}: {record.setting} on {record.corpus.name}, from run {record.origin.name}"

    @property
    def rerun_command(self) -> str | None:
        record = self.record
        if record.is_from_2017 or record.corpus.part_of or not record.command:
            return None
        own_file = None if record.framework in BY_NAME else f"{record.framework}.toml"
        framework = to_flags({"add_framework": own_file, "frameworks": record.framework})
        if record.method in ALTERNATIVES:
            framework = [*to_flags({"alternatives": record.framework}), "-m", "alternative"]
        rounds = {"seed": record.rounds[0].seed, "rounds": len(record.rounds)} if record.rounds else {}
        others = to_flags(rounds | {"price_per_hour": record.origin.price_per_hour})
        return as_command(["run", *framework, *work_flags(record), *others])

    @property
    def sets_without_flags(self) -> str:
        """The user's sets that the command lacks, since earlier releases did not save their flags."""
        sets = [] if self.record.scoring_flags else self.record.scoring.sets
        return wording.distinct(name for name in sets if name not in _SETS_OF_A_CORPUS)

    @property
    def timed_command(self) -> str:
        # The 2017 tool saved a line for the shell, so its words are quoted already.
        return (" ".join if self.record.is_from_2017 else shlex.join)(self.record.command)

    @property
    def about_the_command(self) -> str | None:
        adapter = BY_NAME.get(self.record.framework)
        return adapter.about_its_command if adapter else None
