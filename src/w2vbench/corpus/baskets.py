"""Baskets: sessions whose items have no order. Their text depends on which baskets there are, and on nothing else."""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from w2vbench.corpus.reading import Block, Facts, Reading
from w2vbench.files.reading import LONGEST_LINE
from w2vbench.messages import InputError, Progress
from w2vbench.tables.database import as_literals, open_database

_SEED = 2017
_BASKETS_AT_ONCE = 256
# Equal baskets are numbered first, so that they too are scattered over the text.
_SHUFFLED = """
    SELECT items FROM read_csv(
        {source}, hive_partitioning = false, auto_detect = false,
        header = false, delim = '\t', quote = '', escape = '', new_line = '\\n',
        max_line_size = {longest}, buffer_size = {longest}, columns = {{items: VARCHAR}}
    )
    ORDER BY md5_number(row_number() OVER (PARTITION BY items) || ' ' || items)
"""


def shuffled_baskets(
    blocks: Iterable[Block], reading: Reading, facts: Facts, progress: Progress
) -> Iterator[Block]:
    """Take each line for a basket. Yield the baskets in a seeded order, each with its items once and shuffled."""
    with open_database(progress) as database:
        database.name = "the log"
        with (path := database.new_file()).open("w", encoding="utf-8", newline="\n") as copy:
            for words in filter(None, map(reading.words, _whole_lines(blocks))):
                items = sorted(set(words))
                facts.changes["repeats within a basket, left out"] += len(words) - len(items)
                copy.write(
                    f" {' '.join(items)}\n"
                )  # the space keeps a first item from passing for a byte-order mark
        progress("shuffling the baskets")
        result = database.connection.execute(
            _SHUFFLED.format(source=as_literals([path]), longest=LONGEST_LINE)
        )
        draw = random.Random(_SEED)
        while some := result.fetchmany(_BASKETS_AT_ONCE):
            baskets = [line.split() for (line,) in some]
            for items in baskets:
                draw.shuffle(items)
            yield "the log", 0, "".join(" ".join(items) + "\n" for items in baskets)


def _whole_lines(blocks: Iterable[Block]) -> Iterator[str]:
    unfinished = ""
    for name, _, block in chain(blocks, [("", 0, "\n")]):
        *lines, unfinished = (unfinished + block).split("\n")
        if len(unfinished) > LONGEST_LINE // 8:
            raise InputError(
                f"{name} has a basket of over {LONGEST_LINE >> 23} MiB; put each basket on a line of its own, or "
                "check --group-by"
            )
        yield from lines


def question_of(name: str, earlier: Sequence[str], later: Sequence[str]) -> tuple[str, str] | None:
    """Choose by seed an item that came into a basket after --split-time, and another item to ask with."""
    items = sorted({*earlier, *later})
    new = sorted(set(later) - set(earlier))
    if not new or len(items) < 2:
        return None
    draw = random.Random(ascii([_SEED, name, items]))
    items.remove(answer := draw.choice(new))
    return draw.choice(items), answer
