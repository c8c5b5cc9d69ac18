"""Records and runs with chosen figures, for the code that only reads them."""

from datetime import UTC, datetime, timedelta

from w2vbench.machine import Machine
from w2vbench.settings import Settings
from w2vbench.store.record import CorpusFacts, Record, Round, ScoringRules, Timing
from w2vbench.store.saved_run import SavedRun

MACHINE = Machine(
    cpu_model="Some CPU", architecture="x86_64", vector_instructions=["avx2"], usable_cores=4, memory_gib=15.6,
    cpu_limit_cores=None, memory_limit_gib=None, blas=[], gpus=[], system="Linux 6.1", python_version="3.11.7",
)  # fmt: skip
SETTINGS = Settings(
    epochs=5, size=100, window=5, min_count=5, negative=5, sample=0, sg=1, alpha=0.05, workers=4
)
CORPUS = CorpusFacts(name="text", sha256="ab" * 32, tokens=1_000_000, vocabulary=9_000, holdout=0.02)


def record(times=(10, 10, 10), memory=100, score=0.5, framework="gensim", setting="sg-ns", **changes):
    """`memory` and `score` are one figure for all rounds, or one for each."""
    columns = [each if isinstance(each, list) else [each] * len(times) for each in (memory, score)]
    rounds = [
        Round(
            seed=seed, wall_s=wall, cpu_s=wall, peak_rss_mib=mib, peak_memory_mib=mib, mean_memory_mib=mib,
            other_load_cores=0, quality={"heldout": 0.7, "wordsim353": wordsim, "analogy": None},
            phases_s={"startup": 0.1 * wall, "vocabulary": 0.1 * wall, "training": 0.7 * wall, "saving": 0.1 * wall},
        )
        for seed, (wall, mib, wordsim) in enumerate(zip(times, *columns, strict=True), 1)
    ]  # fmt: skip
    usual = {
        "name": f"test_training[{framework}-{setting}-text]",
        "framework_version": "1.0",
        "device": "cpu",
        "command": ["train", "--fast"],
        "settings": SETTINGS,
        "ignored": [],
        "corpus": CORPUS,
        "scoring": ScoringRules(version=1, analogy_limit=300_000),
        "coverage": {"heldout": 0.9, "wordsim353": 0.8},
        "thresholds": {"heldout": 0.53},
    }
    return Record(framework=framework, setting=setting, rounds=rounds, **usual | changes)


def raced(*records, **changes):
    """As if they had taken turns."""
    for one in records:
        vars(one).update({"timing": Timing.TURNS} | changes)
        for finished in one.rounds:
            finished.heat, finished.turn_s, finished.paced = f"heat{finished.seed}", 0.05, True
    return records


def run(*records, day=0, **changes):
    usual = {
        "platform": "local",
        "machine": MACHINE,
        "commit": {},
        "interrupted": False,
        "warnings": [],
        "skips": [],
    }
    started = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=day)
    return SavedRun(started=started, records=list(records), **usual | changes)


def changed(model, **values):
    return model.model_copy(update=values)
