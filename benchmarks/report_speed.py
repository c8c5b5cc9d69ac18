"""How long a report of 1,000 runs takes, and how large it is: `pytest benchmarks/report_speed.py -s`.

It copies your latest saved run, so run the suite first.
"""

import subprocess
import sys
from datetime import timedelta

import pytest

from w2vbench.store.history import History
from w2vbench.store.saved_run import read_run

RUNS = 1_000


def test_report_of_a_long_history(benchmark, bench, tmp_path):
    if not (saved := History(bench.open_run.output.history).paths()):
        pytest.skip("no run is saved yet")
    latest = read_run(saved[-1])
    for day in range(RUNS):
        earlier = {"started": latest.started - timedelta(days=day), "commit": {"id": f"{day:040x}"}}
        (tmp_path / f"{RUNS - day:04}_ci.json").write_bytes(latest.model_copy(update=earlier).to_json())
    page = tmp_path / "report.html"
    command = [sys.executable, "-m", "w2vbench", "report", tmp_path, "--output", page]

    benchmark.pedantic(subprocess.run, [command], {"check": True}, rounds=3)

    rounds = sum(len(record.rounds) for record in latest.records)
    print(
        f"\n{RUNS:,} runs of {len(latest.records)} benchmarks, {rounds} rounds: {page.stat().st_size / 1e6:.1f} MB"
    )
    assert "<h2>History</h2>" in page.read_text()
