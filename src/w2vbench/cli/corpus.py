"""`w2vbench corpus prepare`: the text exactly as frameworks get it."""

import shutil
from argparse import Namespace
from pathlib import Path

from w2vbench.corpus.prepared import prepare
from w2vbench.corpus.sources import users_corpus
from w2vbench.files.finding import require_apart
from w2vbench.files.writing import atomic_write
from w2vbench.messages import quoted
from w2vbench.options import ReadingOptions
from w2vbench.report.console import status_on_stderr, warn
from w2vbench.report.wording import preparation

_ALIASES_SHOWN = 10


def main(arguments: Namespace) -> int:
    source: Path = arguments.file
    output: Path = arguments.output
    chosen = users_corpus(source.absolute(), ReadingOptions.read(arguments).reading)
    require_apart(output, source, "--output")
    with status_on_stderr() as status:
        corpus = prepare(source, chosen.name, 0, status.show, chosen.reading)
    with corpus.path.open("rb") as prepared, atomic_write(output) as file:
        shutil.copyfileobj(prepared, file)
    print(preparation(corpus))
    for doubt in corpus.doubts:
        warn(doubt)
    for word, alias in list(corpus.summary.aliases.items())[:_ALIASES_SHOWN]:
        print(f"  {quoted(word)} is written as {alias}")
    return 0
