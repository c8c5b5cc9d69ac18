"""Decode a file into numbered lines, whichever system saved it."""

import codecs
import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TypeVar

from w2vbench.files.unpacking import PARQUET, Unpacked, unpack_one
from w2vbench.messages import InputError

T = TypeVar("T")
Line = tuple[int, str]  # a line, or a block of lines, after the number of the first

LONGEST_LINE = 32 << 20
_BLOCK = 1 << 16
_BLOCK_OF_PROSE = 1 << 12  # few enough words to stay in the CPU's cache while they are counted
_LARGEST_HELD, _MOST_LINES_HELD = 250_000_000, 10_000_000

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_ENCODING_BY_MARK = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_UNDECODED_BYTE = re.compile("[\udc00-\udcff]")

# Like `surrogateescape`, but for any encoding. A strict decoder would fail a whole buffer ahead of the bad line.
_MARK_BAD_BYTES = "w2vbench-mark"


def _mark_bad_bytes(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return chr(0xDC00 + error.object[error.start]), error.end


codecs.register_error(_MARK_BAD_BYTES, _mark_bad_bytes)


class EncodingError(InputError):
    pass


def _known_encoding(name: str) -> str:
    try:
        return codecs.lookup(io.TextIOWrapper(io.BytesIO(), name).encoding).name
    except LookupError:
        raise InputError(
            f"unknown --encoding {name!r}; write it like cp1252, shift_jis or utf-16-le"
        ) from None


def as_utf8_or(encoding: str | None, read: Callable[[str | None], T]) -> T:
    """Call `read` for UTF-8, and failing that for `encoding`. A file beside a corpus need not share its encoding."""
    _known_encoding(encoding or "utf-8")
    try:
        return read(None)
    except EncodingError:
        if not encoding:
            raise
    return read(encoding)


def read_lines(path: Path, encoding: str | None = None) -> list[Line]:
    """Read all of a small file, without the lines' endings."""

    def read(encoding: str | None) -> list[Line]:
        with unpack_one(path) as file:
            return [
                (number, line.rstrip("\n"))
                for number, line in lines_in(held_whole(file.name, decode_blocks(file, encoding)))
            ]

    return as_utf8_or(encoding, read)


def held_whole(name: str, blocks: Iterable[Line]) -> list[Line]:
    """Return the blocks of a file that has to fit in memory."""
    held, size = [], 0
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
    if file.starts_with(PARQUET):
        raise InputError(f"{file.name} is a binary file: a Parquet table; export its content as text")
    start = file.stream.peek(4)
    marked = (name for mark, name in _ENCODING_BY_MARK.items() if start.startswith(mark))
    named = _known_encoding(encoding or "utf-8")
    unmarked = f"{named}-le" if named in ("utf-16", "utf-32") else named  # as Windows writes them
    text = io.TextIOWrapper(file.stream, next(marked, unmarked), errors=_MARK_BAD_BYTES)
    size, longest = (_BLOCK_OF_PROSE, _BLOCK_OF_PROSE) if cut_lines else (_BLOCK, LONGEST_LINE - _BLOCK)
    number = 1
    try:
        while block := text.read(size) + (rest := text.readline(longest)):
            for at, line in lines_in([(number, block)] if _is_bad(block) else []):
                if _is_bad(line) and not (allow_bad and allow_bad.fullmatch(line)):
                    raise EncodingError(f"{file.name}, line {at}: {_encoding_problem(line, text.encoding)}")
            next_number = number + block.count("\n")
            if len(rest) == longest and not cut_lines:
                raise InputError(
                    f"{file.name}, line {next_number}: over {LONGEST_LINE >> 20} MiB long; break it into lines"
                )
            # Files that were joined have a byte-order mark at each seam.
            yield number, re.sub("(?m)^\ufeff+", "", block) if "\ufeff" in block else block
            number = next_number
    finally:
        if not text.closed:
            text.detach()  # or it would close an archive's stream when it is collected


def _is_bad(text: str) -> bool:
    return "\0" in text or (not text.isascii() and bool(_UNDECODED_BYTE.search(text)))


def _encoding_problem(line: str, encoding: str) -> str:
    if "\0" not in line and (byte := _UNDECODED_BYTE.search(line)):
        return (
            f"byte 0x{ord(byte[0]) & 0xFF:02x} is not {encoding.upper()}; name the file's encoding with --encoding "
            "(such as cp1252), or save it as UTF-8"
        )
    return "a NUL byte, so this is a binary file, or UTF-16 without a byte-order mark (for that, --encoding utf-16)"
