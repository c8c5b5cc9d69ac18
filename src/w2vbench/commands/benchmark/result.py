"""What `Bench.run` returns."""

from pathlib import Path

from rich.console import Console

from w2vbench.commands.benchmark import Benchmark
from w2vbench.commands.leaderboard import best_method, by_label
from w2vbench.plan.task import export_commands
from w2vbench.report.console import as_text, say
from w2vbench.report.exports import as_markdown
from w2vbench.report.findings import print_findings
from w2vbench.report.overview import Overview
from w2vbench.report.summary import summarise
from w2vbench.report.terminal import print_choices, print_tables
from w2vbench.store.record import Finding
from w2vbench.store.saved_run import SavedRun


class RunResult:
    """A whole run. `results` and `skips` go by each task's id, such as `gensim-sg-ns-wiki-sample`."""

    def __init__(
        self, benchmark: Benchmark, saved: SavedRun, path: Path, report: Path, verbose: bool
    ) -> None:
        outcomes = {benchmark.tasks[name].id: one for name, one in benchmark.outcomes.items()}
        self.path = path
        self.report = report
        results = {name: one.result for name, one in outcomes.items() if one.result}
        self.results = {
            name: result
            for name, result in results.items()
            if result.record.is_word2vec or result.record.target
        }
        self.skips = {name: one.skip.reason for name, one in outcomes.items() if one.skip}
        self.findings: list[Finding] = [finding for one in saved.records for finding in one.findings]
        self.findings += (finding for one in saved.skips for finding in one.findings)
        self.failures = [failure for one in outcomes.values() for failure in one.failures]
        unjudged = benchmark.gate.unjudged_time if benchmark.gate else None
        self.exit_status = 1 if self.failures else 2 if unjudged else 0  # of `w2vbench run`
        self.failures += [unjudged] if unjudged else []
        self._overview = Overview.of_run(saved)
        summaries = map(summarise, self._overview.searches_and_boards)
        self.choices = {one.title: one.choice.name for one in summaries if one.choice}  # by the table's title
        self.alternatives = by_label(
            self._overview, [results[name] for name in results if name not in self.results]
        )
        self.best_method = best_method(self._overview)
        self._exports = export_commands(benchmark.to_train)
        self._verbose = verbose

    @property
    def ok(self) -> bool:
        return not self.exit_status

    def __repr__(self) -> str:
        return as_text(self._print)

    def _repr_markdown_(self) -> str:
        return as_markdown(self._overview)

    def _print(self, console: Console) -> None:
        print_tables(console, self._overview, self._verbose)
        if self.findings:
            print_findings(console, self.findings)
        for failure in self.failures:
            say(console, failure, "red")
        print_choices(console, self._overview, self._exports)
