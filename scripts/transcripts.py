"""Run the commands in the manual's `console` blocks, and put their output there: python scripts/transcripts.py [PAGE…]

Each page runs in a new folder that has the example data and the floret example. A comment such as
`<!-- shown from: leaderboard -->` before a block leaves out what each command prints before that pattern.
"""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from w2vbench.files.cache import cache_root

CHECKOUT = Path(__file__).resolve().parent.parent
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
_BLOCK = re.compile(r"(?:<!-- shown from: (.*?) -->\n)?```console\n((?s:.*?))```")
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)", re.MULTILINE)
_END = "end of a command, with status "
_WIDTH = 100


class Printed(NamedTuple):
    command: str
    output: str
    status: int


def commands_of(text: str) -> list[str]:
    return [command for block in _BLOCK.finditer(text) for command in _COMMAND.findall(block[2])]


def run_all(commands: Sequence[str], folder: Path) -> list[Printed]:
    """Run them in one shell, so that a variable lasts, and `echo $?` gives the status of the one before."""
    for file in (CHECKOUT / "examples/floret").glob("*.*"):
        shutil.copy(file, folder)
    subprocess.run([sys.executable, CHECKOUT / "examples/make_data.py"], cwd=folder, check=True)
    script = "".join(f'{command}\nstatus=$?; echo "{_END}$status"; (exit $status)\n' for command in commands)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
    done = subprocess.run(
        ["bash", "-c", f"exec 2>&1\n{script}"], cwd=folder, env=environment, capture_output=True, text=True
    )
    text = done.stdout.replace(f"{folder}/", "").replace(str(cache_root()), "~/.cache/w2vbench")
    parts = re.split(rf"{_END}(\d+)\n", text)
    return [Printed(one, parts[2 * at], int(parts[2 * at + 1])) for at, one in enumerate(commands)]


def failures(printed: Sequence[Printed]) -> list[Printed]:
    """Return the commands that failed, other than those whose status the page goes on to show."""
    following = [*(one.command for one in printed[1:]), ""]
    return [one for one, then in zip(printed, following, strict=True) if one.status and then != "echo $?"]


def shown(printed: Printed, start: str | None) -> Iterator[str]:
    lines = [line.rstrip() for line in printed.output.strip("\n").splitlines()]
    first = next((at for at, line in enumerate(lines) if start and re.search(start, line)), 0)
    yield f"$ {printed.command}"
    yield from ["…"] if first else []
    for line in lines[first:]:
        is_a_command = line.startswith("To train")
        yield (
            line
            if is_a_command
            else textwrap.fill(line, _WIDTH, break_long_words=False, break_on_hyphens=False)
        )


def renew(page: Path) -> None:
    text = page.read_text("utf-8")
    if not (commands := commands_of(text)):
        return
    print(f"running {len(commands)} commands of {page.name}", flush=True)
    with TemporaryDirectory() as folder:
        printed = run_all(commands, Path(folder).resolve())
    if failed := failures(printed):
        sys.exit(f"{page.name}: `{failed[0].command}` exits with {failed[0].status}:\n{failed[0].output}")
    remaining = iter(printed)

    def renewed(block: re.Match[str]) -> str:
        lines = (line for _ in _COMMAND.findall(block[2]) for line in shown(next(remaining), block[1]))
        return block[0][: block.start(2) - block.start()] + "\n".join(lines) + "\n```"

    page.write_text(_BLOCK.sub(renewed, text), "utf-8")


if __name__ == "__main__":
    for page in list(map(Path, sys.argv[1:])) or PAGES:
        renew(page)
