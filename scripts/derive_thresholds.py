"""Print the tables of benchmarks/thresholds.toml from saved runs with several rounds.

python scripts/derive_thresholds.py RUN.json...
"""

import json
import math
import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean, variance

SCORES = ("heldout", "wordsim353", "simlex999", "analogy")
DEVIATIONS = 5
STEP = 0.005


def main(runs: list[Path]) -> None:
    records_by_table = defaultdict(list)
    for run in runs:
        for benchmark in json.loads(run.read_text())["benchmarks"]:
            record = benchmark["extra_info"]
            setting = record["setting"].partition("+")[0]  # thresholds hold for any number of workers
            records_by_table[f"{record['corpus']['name']}.{setting}"].append(record)
    for table, records in records_by_table.items():
        print(f"\n[{table}]")
        for name in SCORES:
            samples = [[one["quality"][name] for one in record["rounds"]] for record in records]
            mean = min(map(fmean, samples))
            deviation = math.sqrt(fmean(map(variance, samples), weights=[len(one) - 1 for one in samples]))
            # A tenth of the way to chance is always allowed: other machines interleave threads otherwise.
            margin = max(DEVIATIONS * deviation, (mean - (0.5 if name == "heldout" else 0)) / 10)
            threshold = math.floor((mean - margin) / STEP) * STEP
            if threshold > 0:
                print(f"{name} = {threshold:.3f}  # mean {mean:.3f}, standard deviation {deviation:.4f}")


if __name__ == "__main__":
    main([Path(word) for word in sys.argv[1:]])
