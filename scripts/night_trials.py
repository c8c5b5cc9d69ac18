"""How often `export --previous` and `diff` are right, on a real log of baskets. It gives docs/retrain.md its figures.

python scripts/night_trials.py LOG.csv BASKET_COLUMN ITEM_COLUMN TIME_COLUMN
"""

import shutil
import sys
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import duckdb

from w2vbench import Bench, ChangeError
from w2vbench.store.record import Finding, Verdict

NIGHTS = 30
TRIES = 20
BAD_NIGHTS = {
    "60% of the baskets shuffled": """
        WITH spoiled AS (FROM log WHERE hash(basket, 1) % 10 < 6)
        SELECT basket, item FROM (SELECT basket FROM spoiled) POSITIONAL JOIN
            (SELECT item FROM spoiled ORDER BY hash(basket, item))
        UNION ALL SELECT basket, item FROM log WHERE hash(basket, 1) % 10 >= 6""",
    "half of the items missing": "FROM log WHERE hash(item) % 2 = 0",
    "all ids in another spelling": "SELECT basket, 'SKU-' || item AS item FROM log",
    "cut to a tenth": "FROM log LIMIT 10%",
}


def bench_on(query: str) -> Bench:
    duckdb.sql(query).write_csv("tonight.csv", header=True)
    return Bench(fname="tonight.csv", group_by="basket", text_column="item", baskets=True, progress=False)


def regressed(findings: Sequence[Finding]) -> list[str]:
    return [f"{one.metric} {one.change:+.3f}" for one in findings if one.verdict is Verdict.REGRESSED]


def replay() -> Path:
    """Export each of the last days from the one before. Return the last export."""
    first, *days = (
        day for (day,) in duckdb.sql("SELECT DISTINCT day FROM log ORDER BY day").fetchall()[-NIGHTS - 1 :]
    )
    last = bench_on(f"FROM log WHERE day <= '{first}'").export("simd", str(first)).folder
    changed = []
    for day in days:
        try:
            night = bench_on(f"FROM log WHERE day <= '{day}'").export("simd", str(day), previous=last)
        except ChangeError as error:
            print(day, "fails:", regressed(error.findings), flush=True)
            continue
        last = night.folder
        changed.append(night.manifest["previous"]["neighbours_changed"])
        print(day, f"{changed[-1]:.1%} of the neighbours changed", flush=True)
    print(f"{NIGHTS - len(changed)} of {NIGHTS} nights failed; a median night changed {median(changed):.1%}")
    return last


def against_a_fresh_training(last: Path) -> None:
    fresh = bench_on("FROM log").export("simd", "fresh").folder
    print(bench_on("FROM unseen").diff(fresh, last, next_item=True), flush=True)


def bad_nights(last: Path) -> None:
    for name, query in BAD_NIGHTS.items():
        try:
            bench_on(query).export("simd", name, previous=last)
            print(f"{name}: PASSES", flush=True)
        except ChangeError as error:
            print(f"{name}: fails by", regressed(error.findings), flush=True)


def seeds_and_epochs() -> None:
    """Count the regressions that `diff` finds between two seeds, and with a fifth of the epochs."""
    bench = bench_on("FROM log")

    def trained(seed: int, epochs: int) -> Path:
        vectors = bench.train("simd", "sg-ns", seed=seed, epochs=epochs, rounds=1).vectors
        return Path(shutil.copy(str(vectors), f"{seed}-{epochs}.txt"))

    full = [trained(seed, 10) for seed in range(1, TRIES + 2)]
    short = [trained(seed, 2) for seed in range(2, TRIES + 2)]
    unseen = bench_on("FROM unseen")
    for name, others in ("another seed", full[1:]), ("a fifth of the epochs", short):
        found = [unseen.diff(old, new, next_item=True) for old, new in zip(full, others, strict=False)]
        print(f"{name}: {sum(not one.ok for one in found)} of {TRIES} regressed", flush=True)


if __name__ == "__main__":
    file, basket, item, time = sys.argv[1:]
    duckdb.execute(
        f'CREATE TABLE everything AS SELECT "{basket}" AS basket, "{item}" AS item, "{time}"::DATE AS day '
        "FROM read_csv(?, all_varchar = true)",
        [file],
    )
    duckdb.sql("CREATE VIEW unseen AS FROM everything WHERE hash(basket) % 5 = 0")
    duckdb.sql("CREATE VIEW log AS FROM everything WHERE hash(basket) % 5 <> 0")
    with TemporaryDirectory() as folder, chdir(folder):
        last_export = replay()
        against_a_fresh_training(last_export)
        bad_nights(last_export)
        seeds_and_epochs()
