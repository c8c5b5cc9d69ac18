"""How far races can be trusted, measured on real trainings. It gives docs/method.md its figures.

python scripts/race_trials.py FOLDER [TRIAL...]

Each trial keeps its saved runs under FOLDER.
"""

import math
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, chdir, nullcontext
from itertools import combinations, permutations
from pathlib import Path
from statistics import fmean, median, stdev, variance

from gate_trials import Side, load_that_comes_and_goes

from w2vbench import Bench
from w2vbench.measure.child import take_turns
from w2vbench.report import wording
from w2vbench.report.boards import Board
from w2vbench.report.overview import Overview
from w2vbench.report.scaling import speed_ups
from w2vbench.run.training import RoundId, Training
from w2vbench.stats.comparison import Standing
from w2vbench.stats.ranking import Lead
from w2vbench.store.loading import load_records
from w2vbench.store.record import TIME, Record

FIVE = ["gensim", "originalc", "tensorflow", "dl4j", "spark"]


def run(folder: str, *flags: str) -> Overview:
    """`w2vbench run`, unless this folder has its result already."""
    if not list(Path(folder).glob("history/*/*.json")):
        with Path(f"{folder}.log").open("w") as log:
            command = [
                sys.executable,
                "-m",
                "w2vbench",
                "run",
                "--output-dir",
                folder,
                *flags,
            ]
            subprocess.run(command, stdout=log, check=True)
    return Overview.of_records(load_records([Path(folder)], print))


def log_ratios(base: Record, other: Record) -> list[float]:
    return [
        math.log(theirs.wall_s / ours.wall_s) for ours, theirs in zip(base.rounds, other.rounds, strict=True)
    ]


def mean_and_error(logs: Sequence[float]) -> str:
    return f"{math.expm1(fmean(logs)):+.1%} ± {stdev(logs) / math.sqrt(len(logs)):.1%}"


def show(leads: Iterable[Lead]) -> None:
    for lead in leads:
        print(f"  {lead.benchmark}, {lead.metric}: {lead.leader} {lead.verdict} {lead.other}", end=" ")
        print(wording.gap_with_interval(lead), lead.note or "")


def cost_of_turns() -> None:
    """Copies of a framework race each other with turns of different lengths."""
    *lengths_s, longest_s = 0.0125, 0.05, 0.4
    bench = Bench(frameworks=FIVE, settings="sg-hs", epochs=1, progress=False)
    for task in bench.plan.tasks():
        bench.open_run.prepare([task])
        copies = {turn_s: Training(bench.open_run, task) for turn_s in (*lengths_s, longest_s)}
        base, deadline = copies[longest_s].record, time.monotonic() + 50
        while len(base.rounds) < 3 or time.monotonic() < deadline:
            round_id = RoundId(len(base.rounds) + 1, "", paced=False)
            with ExitStack() as stack:
                take_turns(
                    [stack.enter_context(one.next_round(round_id, turn_s)) for turn_s, one in copies.items()]
                )
        costs = (
            f"{1000 * one:g} ms {mean_and_error(log_ratios(base, copies[one].record))}" for one in lengths_s
        )
        print(f"{task.framework.name}, {len(base.rounds)} rounds, against {1000 * longest_s:g} ms:", *costs)


def repeats() -> None:
    """Six runs in turns and six of whole runs, every second one beside a load."""
    boards: dict[str, list[Board]] = defaultdict(list)
    for number in range(6):
        for method, flags in {"turns": ["--rounds", "4"], "whole": ["--rounds", "2", "--whole-runs"]}.items():
            with load_that_comes_and_goes() if number % 2 else nullcontext():
                overview = run(
                    f"{method}{number}", "--frameworks", *FIVE, "--settings", "sg-hs", "--epochs", "1", *flags
                )
            boards[method] += overview.boards
    for method, runs in boards.items():
        print(method)
        _spreads(runs, first_round=int(method == "turns"))  # the first round in turns is not paced
        _opposites(runs)


def _spreads(runs: Sequence[Board], first_round: int) -> None:
    """Standard deviations of each ratio. The runs with an even number were idle."""
    records = [{record.framework: record for record in board.records} for board in runs]
    for base, other in combinations(FIVE, 2):
        logs = [log_ratios(one[base], one[other])[first_round:] for one in records]
        idle, loaded = (math.sqrt(fmean(map(variance, logs[start::2]))) for start in (0, 1))
        means = list(map(fmean, logs))
        print(
            f"  {other} / {base}: within a run {idle:.1%} idle, {loaded:.1%} loaded; between runs "
            f"{stdev(means[::2]):.1%} idle, {stdev(means):.1%} all;",
            *(f"{math.exp(mean):.2f}" for mean in means),
        )
    for name in FIVE:
        rounds = [finished for one in records[::2] for finished in one[name].rounds]
        seconds, mib = median(one.wall_s for one in rounds), median(one.peak_memory_mib for one in rounds)
        print(f"  {name}, idle: {seconds:.2f} s, {mib:.1f} MiB")


def _opposites(runs: Sequence[Board]) -> None:
    """Of every pair, not only the leader's."""
    ahead, counts = set(), Counter[str]()
    for ranking in (board.ranking for board in runs):
        counts.update(f"{lead.metric} {lead.verdict}" for lead in ranking.verdicts)
        for metric in map(ranking.metric, ranking.deciding_metrics):
            leads = (ranking.lead(*pair, metric) for pair in permutations(ranking.records, 2))
            ahead |= {
                (lead.metric, lead.leader, lead.other) for lead in leads if lead.verdict is Standing.AHEAD
            }
    print(
        f"  opposite verdicts: {[one for one in ahead if (one[0], one[2], one[1]) in ahead]}; {dict(counts)}"
    )


def calibration() -> None:
    """Five copies of the C tool, of which two secretly train for longer. `taskset -c 0` makes it much quicker."""
    work = {"a": 20, "b": 20, "c": 20, "more10": 22, "more25": 25}
    flags = ["--corpus", "planted:50k", "--settings", "cbow-hs", "--size", "16", "--workers", "1"]
    for name, epochs in work.items():
        path = Path(Side("", epochs, 0).file(f"{name}.toml"))
        path.write_text(path.read_text().replace('name = "c"', f'name = "{name}"'))
        flags += ["--add-framework", str(path)]
    counts = Counter[str]()
    for number in range(20):
        (board,) = run(f"race{number}", *flags, "--frameworks", *work, "--time-budget", "170").boards
        leads = {lead.other: lead for lead in board.ranking.leads(TIME)}
        equal = {lead.verdict for name, lead in leads.items() if work[name] == 20}
        is_placed = all(
            name in leads and leads[name].verdict is Standing.AHEAD for name in ("more10", "more25")
        )
        counts.update(
            ahead=Standing.AHEAD in equal,
            level=equal == {Standing.LEVEL},
            placed=is_placed and leads["more10"].change < leads["more25"].change,
        )
        rounds = [len(record.rounds) for record in board.records]
        print(
            f"  {number}: rounds {rounds},",
            *(f"{name} {one.change:+.1%} {one.verdict}" for name, one in leads.items()),
        )
    print(f"of 20 races: {dict(counts)}")


def quality() -> None:
    """Other seeds of gensim, and a fifth of its epochs."""
    flags = ("--frameworks", "gensim", "--settings", "sg-ns", "--rounds", "3")
    (fifth,) = run("fifth", *flags, "--epochs", "10", "2").boards
    show(fifth.ranking.leads(fifth.ranking.main_score.name))
    (other,) = run("seeds", *flags, "--seed", "101", "--platform", "other seeds").boards
    both = Board([*(one for one in fifth.records if one.settings.epochs == 10), *other.records])
    show(both.ranking.leads(*both.scores, both.ranking.main_score.name))


def decides() -> None:
    verdicts = [
        lead for board in run("default", "--time-budget", "1800").boards for lead in board.ranking.verdicts
    ]
    show(verdicts)
    print(dict(Counter(str(lead.verdict) for lead in verdicts)))


def speed_up() -> None:
    flags = (
        "--frameworks",
        "gensim",
        "originalc",
        "--settings",
        "sg-hs",
        "--epochs",
        "2",
        "--workers",
        "1",
        "2",
    )
    for number in range(3):
        (board,) = run(f"workers{number}", *flags, "--rounds", "5").boards
        for _, point in speed_ups(board):
            print(f"  {point.record.framework}: {point.speed_up:.2f}× {point.interval} {point.verdict}")


TRIALS = {
    trial.__name__: trial for trial in (cost_of_turns, repeats, calibration, quality, decides, speed_up)
}

if __name__ == "__main__":
    if len(sys.argv) < 2 or set(sys.argv[2:]) - set(TRIALS):
        raise SystemExit(f"give a folder, and any of these trials: {', '.join(TRIALS)}")
    for chosen in sys.argv[2:] or TRIALS:
        (own := Path(sys.argv[1], chosen)).mkdir(parents=True, exist_ok=True)
        with chdir(own):
            print(f"{chosen}:")
            TRIALS[chosen]()
