"""`w2vbench corpus prepare`: the text exactly as frameworks get it."""

import shutil
import sys
from argparse import Namespace
from pathlib import Path

from w2vbench.corpus.prepared import prepare
from w2vbench.errors import InputError
from w2vbench.files.reading import require_file
from w2vbench.files.writing import atomic_write
from w2vbench.report.console import StatusLine, plain_console
from w2vbench.report.wording import preparation

_ALIASES_SHOWN = 10


def main(arguments: Namespace) -> int:
    source: Path = arguments.file
    output: Path = arguments.output
    require_file(source)
    if output.exists() and output.samefile(source):
        raise InputError(f"--output {output} is the corpus itself; name a new file")
    status = StatusLine(plain_console(sys.stderr))
    try:
        corpus = prepare(source, source.name, share_held=0, progress=status.show)
    finally:
        status.clear()
    with corpus.path.open("rb") as prepared, atomic_write(output) as file:
        shutil.copyfileobj(prepared, file)
    print(preparation(corpus))
    for word, alias in list(corpus.summary.aliases.items())[:_ALIASES_SHOWN]:
        print(f"  {word!r:.60} is written as {alias}")
    return 0
