"""`w2vbench ab`: verdicts from paired runs, made now."""

import shlex
import signal
import sys
from argparse import Namespace
from dataclasses import dataclass

from w2vbench.cli.next_commands import next_commands
from w2vbench.files.writing import atomic_write
from w2vbench.frameworks.contract import Command
from w2vbench.library.bench import Bench
from w2vbench.options import RunOptions, given_flags
from w2vbench.report.console import StatusLine, plain_console, status_on_stderr
from w2vbench.report.findings import as_json, as_markdown, print_findings, summary
from w2vbench.settings import Settings


def main(arguments: Namespace) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    return Comparison(arguments, status_on_stderr()).run()


@dataclass(frozen=True)
class Comparison:
    arguments: Namespace
    status: StatusLine

    def run(self) -> int:
        arguments = self.arguments
        flags = given_flags(arguments, RunOptions, Settings)
        bench = Bench(progress=self.status, **flags)
        findings = bench.ab(arguments.base, arguments.head)
        if arguments.json:
            print(as_json(findings))
            self.status.say(summary(findings))
        else:
            print_findings(plain_console(), findings)
        commands = next_commands(arguments.base, arguments.head, flags, findings)
        for aim, command in commands.items():
            self.status.say(f"To find {aim}, run: {command}")
        markdown = arguments.markdown or bench.run.output.root / "ab.md"
        command = shlex.join(Command(["w2vbench", *sys.argv[1:]]).portable_argv)
        with atomic_write(markdown) as file:
            file.write(as_markdown(findings, findings.facts, commands, again=command).encode())
        self.status.say(f"Markdown for a pull request is in {markdown}")
        return findings.exit_status
