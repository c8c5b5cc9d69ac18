"""How near `forecast` comes to real trainings. It gives docs/outside-frameworks.md its table.

python scripts/forecast_trials.py --fname CORPUS --setting sg-hs --epochs 1 --frameworks gensim spark [--part FILE]

Each forecast is followed at once by its real training, since a shared machine drifts. With --part, a second forecast
sees only that file, and is told the size of the whole.
"""

import argparse
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from w2vbench import Bench, Result

WORKERS = (1, 2)


@dataclass(frozen=True)
class Case:
    forecast: dict[str, Any]
    real: Result
    forecast_s: float

    def truth(self, figure: str) -> float:
        return getattr(self.real, figure) or 0

    def error(self, figure: str) -> float:
        return self.forecast[figure] / self.truth(figure) - 1

    def holds(self, figure: str) -> bool:
        stem = figure.partition("_")[0]
        return self.forecast[f"{stem}_low"] <= self.truth(figure) <= self.forecast[f"{stem}_high"]

    def cell(self, figure: str) -> str:
        return f"{self.truth(figure):,.0f}, {self.error(figure):+.0%}{'' if self.holds(figure) else ' ✗'}"


def forecast(bench: Bench, framework: str, **keywords: Any) -> tuple[dict[str, Any], float]:
    started = time.monotonic()
    [row] = bench.forecast(framework, **keywords).as_json()
    return row, time.monotonic() - started


def summary(cases: list[Case]) -> str:
    figures = [
        f"{figure}: median error {median(errors := [abs(one.error(figure)) for one in cases]):.1%}, "
        f"worst {max(errors):.1%}, {sum(one.holds(figure) for one in cases)} of {len(cases)} intervals hold"
        for figure in ("time_s", "peak_mib")
    ]
    spent, foretold = sum(one.forecast_s for one in cases), sum(one.truth("time_s") for one in cases)
    return "; ".join([*figures, f"the forecasts took {spent:,.0f} s, and the trainings {foretold:,.0f} s"])


def main(
    fname: Path, part: Path | None, setting: str, epochs: int, frameworks: list[str], output: str
) -> None:
    common: dict[str, Any] = {
        "settings": setting,
        "epochs": epochs,
        "holdout": 0,
        "rounds": 1,
        "progress": False,
    }
    benches = {file: Bench(fname=file, output_dir=output, **common) for file in filter(None, [fname, part])}
    tokens = benches[fname].prepare_corpus().summary.tokens
    cases: dict[Path, list[Case]] = {file: [] for file in benches}
    for framework in frameworks:
        for workers in WORKERS:
            forecasts = {
                file: forecast(
                    bench, framework, workers=workers, **({"tokens": tokens} if file == part else {})
                )
                for file, bench in benches.items()
            }
            real = benches[fname].train(framework, setting, workers=workers)
            if not real.is_sound:
                raise SystemExit(real.explanation)
            for file, (row, seconds) in forecasts.items():
                cases[file].append(Case(row, real, seconds))
        for file, some in cases.items():
            cells = [one.cell(figure) for figure in ("time_s", "peak_mib") for one in some[-len(WORKERS) :]]
            print("|", " | ".join([file.name, setting, framework, *cells]), "|", flush=True)
    for file, some in cases.items():
        print(f"{file.name}: {summary(some)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fname", type=Path, required=True)
    parser.add_argument("--part", type=Path)
    parser.add_argument("--setting", required=True)
    parser.add_argument("--epochs", type=int, required=True)
    parser.add_argument("--frameworks", nargs="+", required=True)
    with TemporaryDirectory() as scratch:
        main(**vars(parser.parse_args()), output=scratch)
