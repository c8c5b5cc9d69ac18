"""Print the tables of benchmarks/thresholds.toml from saved runs with several rounds.

First empty that file, so that the old thresholds cut no training short. Then, with ALL for the five named settings:

w2vbench run --frameworks gensim originalc --settings ALL --rounds 4 --workers 2 --output-dir spread
w2vbench run --frameworks gensim originalc --settings ALL --rounds 1 --workers 64 --output-dir spread
w2vbench run --frameworks dl4j --settings sg-ns cbow-ns cbow-hs classic --rounds 1 --workers 2 --output-dir spread
w2vbench run --frameworks spark --settings sg-hs --rounds 1 --workers 64 --output-dir spread
python scripts/derive_thresholds.py spread/history/*/*.json

Four seeds give only a rough spread, so a threshold can move by 0.005 in heldout, and by 0.125 on word pairs.
"""

import json
import math
import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean, variance

SCORES = ("heldout", "wordsim353", "simlex999", "analogy")
REFERENCES = (
    "gensim",
    "originalc",
)  # any other framework in the runs gets its own thresholds, where they are lower
DEVIATIONS = 5
STEP = 0.005


def main(runs: list[Path]) -> None:
    tables = defaultdict(lambda: defaultdict(list))
    for run in runs:
        for benchmark in json.loads(run.read_text())["benchmarks"]:
            record = benchmark["extra_info"]
            setting = record["setting"].partition("+")[0]  # thresholds hold for any number of workers
            prefix = "" if record["framework"] in REFERENCES else f"frameworks.{record['framework']}."
            tables[f"{record['corpus']['name']}.{setting}"][prefix].append(record)
    for table, records_by_prefix in tables.items():
        print(f"\n[{table}]")
        for prefix, records in sorted(records_by_prefix.items()):
            for name in SCORES:
                references = records_by_prefix[""]
                threshold, reason = derive(name, records, references)
                if threshold < derive(name, references, references)[0] if prefix else threshold > 0:
                    print(f"{prefix}{name} = {threshold:.3f}  # {reason}")


def derive(name: str, records: list[dict], references: list[dict]) -> tuple[float, str]:
    def samples(records: list[dict]) -> list[list[float]]:
        return [[one["quality"][name] for one in record["rounds"]] for record in records]

    mean = min(map(fmean, samples(records)))
    repeated = [sample for sample in samples(references) if len(sample) > 1]
    deviation = math.sqrt(fmean(map(variance, repeated), weights=[len(one) - 1 for one in repeated]))
    # A tenth of the way to chance is always allowed: other machines interleave threads otherwise.
    margin = max(DEVIATIONS * deviation, (mean - (0.5 if name == "heldout" else 0)) / 10)
    threshold = max(0, math.floor((mean - margin) / STEP) * STEP)
    return threshold, f"mean {mean:.3f}, standard deviation {deviation:.4f}"


if __name__ == "__main__":
    main([Path(word) for word in sys.argv[1:]])
