"""Decode a file into numbered lines, as UTF-8 or in the encoding that the user names."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from w2vbench.files.unpacking import NUMPY, PARQUET, Unpacked, unpack_one
from w2vbench.messages import InputError

Line = tuple[int, str]  # a line, or a block of lines, after the number of the first

LONGEST_LINE = 32 << 20
_BLOCK = 1 << 16
_BLOCK_OF_PROSE = 1 << 12  # few enough words to stay in the CPU's cache while they are counted
_LARGEST_HELD = 250_000_000
_MOST_LINES_HELD = 10_000_000

_UNDECODED_BYTE = re.compile("[\udc00-\udcff]")
_NAME_THE_ENCODING = (
    "name the file's encoding with --encoding (such as cp1252 or utf-16), or save it as UTF-8"
)


def read_lines(path: Path, encoding: str | None = None) -> list[Line]:
    """Read all of a small file, without the lines' endings."""
    with unpack_one(path) as file:
        blocks = held_whole(file.name, decode_blocks(file, encoding))
    return [(number, line.rstrip("\n")) for number, line in lines_in(blocks)]


def held_whole(name: str, blocks: Iterable[Line]) -> list[Line]:
    """Return the blocks of a file that has to fit in memory."""
    held = []
    size = 0
    for number, block in blocks:
        held.append((number, block))
        if (size := size + len(block)) > _LARGEST_HELD or number > _MOST_LINES_HELD:
            raise InputError(
                f"{name} has over {_LARGEST_HELD:,} characters or {_MOST_LINES_HELD:,} lines, "
                "the limit for a file that is held in memory; use a part of it, or for a graph an edge list"
            )
    return held


def lines_in(blocks: Iterable[Line]) -> Iterator[Line]:
    """Yield each line of these blocks, with its ending."""
    return chain.from_iterable(enumerate(io.StringIO(block), number) for number, block in blocks)


def decode_blocks(
    file: Unpacked, encoding: str | None, cut_lines: bool = False, allow_bad: re.Pattern[str] | None = None
) -> Iterator[Line]:
    """Yield blocks of whole lines that end in LF, each with the number of its first. A very long one is cut or refused.

    A bad byte is an error, unless its line matches `allow_bad`. It is then left in as a lone surrogate.
    """
    for mark, kind in (PARQUET, "a Parquet table"), (NUMPY, "a NumPy array"):
        if file.starts_with(mark):
            raise InputError(f"{file.name} is a binary file: {kind}; export its content as text")
    try:
        # A strict decoder would fail a whole buffer ahead of the bad line.
        text = io.TextIOWrapper(file.stream, encoding or "utf-8", errors="surrogateescape")
    except LookupError:
        raise InputError(
            f"unknown --encoding {encoding!r}; write it like cp1252, shift_jis or utf-16-le"
        ) from None
    size, longest = (_BLOCK_OF_PROSE, _BLOCK_OF_PROSE) if cut_lines else (_BLOCK, LONGEST_LINE - _BLOCK)
    number = 1
    try:
        while block := text.read(size) + (rest := text.readline(longest)):
            for at, line in lines_in([(number, block)] if _is_bad(block) else []):
                if _is_bad(line) and not (allow_bad and allow_bad.fullmatch(line)):
                    raise InputError(f"{file.name}, line {at}: {_encoding_problem(line, text.encoding)}")
            next_number = number + block.count("\n")
            if len(rest) == longest and not cut_lines:
                raise InputError(
                    f"{file.name}, line {next_number}: over {LONGEST_LINE >> 20} MiB long; break it into lines"
                )
            # A byte-order mark starts some files, and comes again at each seam of files that were joined.
            yield number, re.sub("(?m)^\ufeff+", "", block) if "\ufeff" in block else block
            number = next_number
    except UnicodeError as error:
        raise InputError(f"{file.name}, after line {number - 1}: {error}; {_NAME_THE_ENCODING}") from error
    finally:
        if not text.closed:
            text.detach()  # or it would close an archive's stream when it is collected


def _is_bad(text: str) -> bool:
    return "\0" in text or (not text.isascii() and bool(_UNDECODED_BYTE.search(text)))


def _encoding_problem(line: str, encoding: str) -> str:
    if "\0" not in line and (byte := _UNDECODED_BYTE.search(line)):
        return f"byte 0x{ord(byte[0]) & 0xFF:02x} is not {encoding.upper()}; {_NAME_THE_ENCODING}"
    return (
        "a NUL byte, so this is a binary file, or UTF-16; for that, give --encoding utf-16, or without a "
        "byte-order mark utf-16-le"
    )
