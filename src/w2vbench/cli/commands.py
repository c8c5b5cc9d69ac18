"""Each command but `run`, from its parsed flags to its output and its exit status."""

import gc
import json
import shutil
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from w2vbench.bench import Bench
from w2vbench.commands import history as saved_runs
from w2vbench.commands.bisect import Answer
from w2vbench.commands.check import check as check_side
from w2vbench.commands.diff import diff as compare_models
from w2vbench.commands.evaluate import evaluate as score_vectors
from w2vbench.commands.evaluate import print_scores
from w2vbench.commands.export.nightly import ChangeError
from w2vbench.commands.machine import measure_machine
from w2vbench.corpus.prepared import prepare
from w2vbench.corpus.reading import Reading
from w2vbench.corpus.sources import users_corpus
from w2vbench.files.finding import require_apart, require_unread
from w2vbench.files.writing import atomic_write, starts_with
from w2vbench.flags import as_command
from w2vbench.frameworks.contract import AdapterOptions
from w2vbench.frameworks.registry import BUILT_IN, why_unavailable
from w2vbench.frameworks.sources import Source
from w2vbench.messages import quoted
from w2vbench.options import KEYWORDS, Options, given
from w2vbench.report import findings as findings_text
from w2vbench.report.console import plain_console, print_table, say, status_on_stderr, warn
from w2vbench.report.exports import renderer_for, write_report
from w2vbench.report.overview import Overview
from w2vbench.report.progress import RunProgress, describe_corpus
from w2vbench.report.tables import by_machine
from w2vbench.run.launch import sigterm_as_ctrl_c
from w2vbench.stats.gate import exit_status
from w2vbench.stats.metric import MEAN_SCORE, Limits
from w2vbench.store.history import History
from w2vbench.store.loading import files_of_runs, load_records
from w2vbench.store.output_folder import OUR_MARKDOWN, OutputFolder, files_read
from w2vbench.store.record import Finding

_ALIASES_SHOWN = 10
_OUTCOME_OF_AB = {0: "The change passes.", 1: "The change fails.", 2: "The change could not be judged."}


def ab(arguments: Namespace) -> int:
    if (named := arguments.markdown) and named.is_file() and not starts_with(OUR_MARKDOWN, named):
        sides = [Source.of(side) or side.partition("@")[2] for side in (arguments.base, arguments.head)]
        paths = [side.path if isinstance(side, Source) else Path(side) for side in sides if side]
        require_unread(named, [*paths, *files_read(Options.read(vars(arguments)))], "--markdown")
    with _bench(arguments, "the same command with --resume will go on from the pairs that are done") as bench:
        findings = bench.ab(arguments.base, arguments.head)
    _print_findings(findings, arguments.json)
    for aim, words in findings.next_commands.items():
        bench.progress.say(f"To find {aim}, run: {as_command(words)}")
    markdown = arguments.markdown or bench.open_run.output.ab_markdown
    commands = {aim: as_command(words, is_public=True) for aim, words in findings.next_commands.items()}
    again = as_command(sys.argv[1:], is_public=True)
    with atomic_write(markdown) as file:
        file.write(findings_text.as_markdown(findings, findings.facts, commands, again).encode())
    bench.progress.say(f"Markdown for a pull request is in {markdown}")
    bench.progress.say(_OUTCOME_OF_AB[findings.exit_status])
    return findings.exit_status


def bisect(arguments: Namespace) -> int:
    with _bench(arguments, "the same command will go on from the steps that are done") as bench:
        result = bench.bisect(arguments.good, arguments.bad, arguments.side, metric=arguments.metric)
    _print_result(result, arguments.json)
    return int(result.answer is Answer.UNDECIDED and arguments.fail_on_inconclusive)


def tune(arguments: Namespace) -> int:
    with _bench(arguments, "the same command will go on from the trials that are done") as bench:
        _print_result(bench.tune(), arguments.json)
    return 0


def forecast(arguments: Namespace) -> int:
    with _bench(arguments) as bench:
        _print_result(result := bench.forecast(), arguments.json)
    return int(bool(result.failures))


def export(arguments: Namespace) -> int:
    with _bench(arguments) as bench:
        try:
            _print_result(bench.export(arguments.framework, arguments.output), as_json=False)
        except ChangeError as error:
            print(f"w2vbench: {error}", file=sys.stderr)
            return 1
    return 0


def diff(arguments: Namespace) -> int:
    files = {"--markdown": arguments.markdown, "--html": arguments.html}
    inputs = [arguments.old, arguments.new, *files_read(Options.read(vars(arguments)))]
    for flag, path in files.items():
        if path:
            require_unread(path, inputs, flag)
    difference = compare_models(arguments.old, arguments.new, **given(vars(arguments), KEYWORDS["diff"]))
    _print_result(difference, arguments.json)
    for path, render in (arguments.markdown, difference.as_markdown), (arguments.html, difference.as_html):
        if path:
            with atomic_write(path) as file:
                file.write(render().encode(errors="replace"))
    return difference.exit_status


def machine(arguments: Namespace) -> int:
    with _bench(arguments) as bench, bench.progress:
        records = measure_machine(bench.open_run, bench.plan, arguments.output)
    print_table(plain_console(), by_machine(records))
    say(plain_console(), f"\nWrote {arguments.output}. `w2vbench report` merges a folder of such files.")
    return 0


def profile(arguments: Namespace) -> int:
    with _bench(arguments) as bench:
        profiles = bench.profile(arguments.side, arguments.head, profiler=arguments.profiler)
    profiles.print_to(bench.progress.console if arguments.json else plain_console())
    if arguments.json:
        print(json.dumps(profiles.as_json(), indent=2))
    return 0 if profiles.ok else 1


def check(arguments: Namespace) -> int:
    with RunProgress(status_on_stderr().console) as progress:
        return 0 if check_side(arguments.framework, progress) else 1


def compare(arguments: Namespace) -> int:
    options = Options.read(vars(arguments))
    limits = Limits.parse(options.limit)
    findings = saved_runs.compare(History(arguments.history), arguments.base, arguments.head, limits)
    _print_findings(findings, arguments.json)
    return exit_status(findings, options)


def baseline(arguments: Namespace) -> int:
    history = History(arguments.history)
    if arguments.action == "unpin":
        saved_runs.unpin(history)
    elif arguments.action:
        saved_runs.accept(history, arguments.run, pin=arguments.action == "pin")
    print(*saved_runs.list_runs(history), sep="\n")
    return 0


def report(arguments: Namespace) -> int:
    options = Options.read(vars(arguments))
    renderer_for(arguments.output, options)  # a wrong ending is found before the reading
    limits = Limits.parse(options.limit)
    output = OutputFolder.of(options)
    find = History(output.history).find
    paths = [find(str(run)) if str(run).isdecimal() and not run.exists() else run for run in arguments.runs]
    require_unread(arguments.output, files_of_runs(paths or [options.output_dir]), "--output")
    gc.disable()  # a long history is millions of objects, all in use, which the collector would walk again and again
    try:
        records = load_records(paths or [options.output_dir], warn, options.price_per_hour)
        limits.require_known([MEAN_SCORE, *(name for record in records for name in record.scores)])
        for record in records if limits.given else []:
            record.limits |= limits.given
        write_report(Overview.of_records(records), arguments.output, options)
    finally:
        gc.enable()
    print(f"wrote {arguments.output}", file=sys.stderr)
    return 0


def evaluate(arguments: Namespace) -> int:
    scores = score_vectors(arguments.vectors, **given(vars(arguments), KEYWORDS["evaluate"]))
    if arguments.json:
        print(json.dumps(scores.as_json(), indent=2))
    else:
        print_scores(plain_console(), scores)
    return 0


def corpus(arguments: Namespace) -> int:
    path: Path = arguments.file
    source = users_corpus(path.absolute(), Reading.of(Options.read(vars(arguments))))
    require_apart(arguments.output, path, "--output")
    with status_on_stderr() as status:
        prepared = prepare(path, source.name, 0, status.show, source.reading)
    with prepared.path.open("rb") as text, atomic_write(arguments.output) as file:
        shutil.copyfileobj(text, file)
    print(describe_corpus(prepared))
    for note in prepared.warnings:
        warn(str(note))
    for word, alias in list(prepared.summary.aliases.items())[:_ALIASES_SHOWN]:
        print(f"  {quoted(word)} is written as {alias}")
    return 0


def doctor(arguments: Namespace) -> int:
    options = AdapterOptions.of(Options.read(vars(arguments)))
    width = max(len(adapter.name) for adapter in BUILT_IN)
    for framework in (adapter(options) for adapter in BUILT_IN):
        problem = why_unavailable(framework)
        state = f"missing  {problem}" if problem else f"ready    {framework.version()}"
        print(f"{framework.name:{width}}  {state}")
    return 0


@contextmanager
def _bench(arguments: Namespace, how_to_go_on: str = "") -> Iterator[Bench]:
    """Yield a bench whose keywords are these flags."""
    try:
        with sigterm_as_ctrl_c():
            yield Bench(**given(vars(arguments), KEYWORDS["Bench"]))
    except KeyboardInterrupt:
        print(how_to_go_on, file=sys.stderr)
        raise


def _print_findings(findings: Sequence[Finding], as_json: bool) -> None:
    if as_json:
        print(findings_text.as_json(findings))
        status_on_stderr().say(findings_text.summary(findings))
    else:
        findings_text.print_findings(plain_console(), findings)


def _print_result(result: Any, as_json: bool) -> None:
    """Print its text. With JSON, the text goes to standard error."""
    if as_json:
        status_on_stderr().say(f"\n{result!r}")
        print(json.dumps(result.as_json(), indent=2))
    else:
        say(plain_console(), f"\n{result!r}")
