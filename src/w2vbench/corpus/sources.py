"""Where a corpus comes from: the user's file, or one of the built-in ones."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from w2vbench.corpus import planted
from w2vbench.corpus.reading import Reading
from w2vbench.files.cache import cached_folder, download
from w2vbench.files.finding import files_in, gensim_data, printable, unpacked_name
from w2vbench.messages import InputError, Progress, unknown_name
from w2vbench.repositories.code import sha256_of

if TYPE_CHECKING:
    from w2vbench.corpus.graphs import HeldLinks

_BUILT_IN = ("wiki-sample", "planted", "text8")
TEXT8_MIRRORS = {
    "https://mattmahoney.net/dc/text8.zip": (
        "sha256:a6640522afe85d1963ad56c05b0ede0a0c000dddc9671758a6cc09b7a38e5232"
    ),
    "https://github.com/piskvorky/gensim-data/releases/download/text8/text8.gz": (
        "md5:68799af40b6bda07dfa47a32612e5364"
    ),
}
_WIKI_DUMP = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
_PLANTED_TOKENS = 200_000


@dataclass(frozen=True)
class SourceFiles:
    text: Path
    analogies: tuple[Path, ...] = ()
    word_pairs: tuple[Path, ...] = ()
    links: "HeldLinks | None" = None
    node_ids: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class CorpusSource:
    """A chosen corpus. Choosing is instant; `fetch` does the downloading or generating."""

    name: str
    fetch: Callable[[Progress], SourceFiles]
    built_in: bool = True
    reading: Reading = field(default_factory=Reading)
    made_with: tuple[str, ...] = ()  # the flags of a text that we make from the user's file
    is_log: bool = False  # its tokens are items or nodes, not words


def users_corpus(path: Path, reading: Reading) -> CorpusSource:
    files_in(path)
    return CorpusSource(
        printable(path.name),
        lambda _: SourceFiles(path),
        built_in=False,
        reading=reading,
        is_log=reading.is_log,
    )


def users_graph(
    path: Path, walks: int, length: int, reading: Reading, columns: Sequence[str]
) -> CorpusSource:
    files = files_in(path)
    flags = [f"--walks={walks}", f"--walk-length={length}", *reading.flags]
    flags += [f"--columns={unpacked_name(path.name).stem}={','.join(columns)}"] if columns else []

    def fetch(progress: Progress) -> SourceFiles:
        from w2vbench.corpus import graph_files, graphs

        def build(folder: Path) -> None:
            graph = graph_files.read_graph(path, reading, columns, changes := Counter[str](), progress)
            graphs.write_walks(graph, changes, walks, length, not reading.holds_nothing_out, progress, folder)

        contents = [
            (sha256_of(one), unpacked_name(one.name).suffix, str(one.relative_to(path))) for one in files
        ]
        key = hashlib.sha256(ascii([contents, flags, reading]).encode()).hexdigest()[:32]
        folder = cached_folder(f"sources/walks-{key}-v{graphs.RULES_VERSION}", build, progress)
        links = graphs.HeldLinks.model_validate_json((folder / graphs.LINKS).read_bytes())
        ids = json.loads((folder / graphs.IDS).read_text())
        return SourceFiles(
            folder / graphs.WALKS, links=None if reading.holds_nothing_out else links, node_ids=ids
        )

    return CorpusSource(
        printable(path.name), fetch, False, Reading(plain_text=True), tuple(flags), is_log=True
    )


def is_built_in(name: str) -> bool:
    return name.partition(":")[0] in _BUILT_IN


def built_in_corpus(name: str) -> CorpusSource:
    if name == "wiki-sample":
        return CorpusSource(name, lambda _: SourceFiles(gensim_data(_WIKI_DUMP)))
    if name == "text8":
        return CorpusSource(name, _text8)
    if name.partition(":")[0] != "planted":
        if os.path.exists(name):  # noqa: PTH110 (unlike Path's, it does not raise)
            raise InputError(f"--corpus takes the name of a built-in corpus; for a file, use --fname {name}")
        raise unknown_name("corpus", name, _BUILT_IN)
    if not (match := re.fullmatch(r"planted(?::([1-9]\d*)([km]?)(?::(\d{1,9}))?)?", name)):
        raise InputError(f"cannot read --corpus {name}; write planted[:TOKENS[:SEED]], such as planted:5m:7")
    tokens = int(match[1] or _PLANTED_TOKENS) * {"k": 1_000, "m": 1_000_000}.get(match[2], 1)
    return CorpusSource(name, partial(_planted, tokens, int(match[3] or 0)))


def _planted(tokens: int, seed: int, progress: Progress) -> SourceFiles:
    build = partial(planted.write_planted, tokens=tokens, seed=seed, progress=progress)
    folder = cached_folder(f"sources/planted-{tokens}-{seed}", build, progress)
    return SourceFiles(folder / planted.TEXT, (folder / planted.ANALOGIES,), (folder / planted.WORD_PAIRS,))


def _text8(progress: Progress) -> SourceFiles:
    folder = cached_folder(
        "sources/text8", lambda new: download(new / "text8", TEXT8_MIRRORS, "--fname", progress), progress
    )
    return SourceFiles(folder / "text8")
