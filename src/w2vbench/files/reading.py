"""Decode a file into numbered lines, whichever system saved it."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from w2vbench.files.unpacking import Unpacked, unpack_one
from w2vbench.messages import InputError

T = TypeVar("T")
Line = tuple[int, str]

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
            return [(number, line.rstrip("\r\n")) for number, line in decode_lines(file, encoding)]

    return as_utf8_or(encoding, read)


def decode_lines(
    file: Unpacked, encoding: str | None, longest: int = -1, allow_bad: re.Pattern[str] | None = None
) -> Iterator[Line]:
    """Yield each line with its ending. A line over `longest` characters comes in pieces.

    A bad byte is an error, unless its line matches `allow_bad`. It is then left in as a lone surrogate.
    """
    start = file.stream.peek(4)
    marked = (name for mark, name in _ENCODING_BY_MARK.items() if start.startswith(mark))
    named = _known_encoding(encoding or "utf-8")
    unmarked = f"{named}-le" if named in ("utf-16", "utf-32") else named  # as Windows writes them
    text = io.TextIOWrapper(file.stream, next(marked, unmarked), errors=_MARK_BAD_BYTES, newline="")
    number, previous = 1, ""
    try:
        while line := text.readline(longest):
            is_bad = "\0" in line or (not line.isascii() and _UNDECODED_BYTE.search(line))
            if is_bad and not (allow_bad and allow_bad.fullmatch(line)):
                raise EncodingError(f"{file.name}, line {number}: {_encoding_problem(line, text.encoding)}")
            if line != "\n" or not previous.endswith("\r"):  # a piece may end inside a CRLF
                yield number, line.lstrip("\ufeff")  # joined files have a mark at each seam
                number += line.endswith(("\n", "\r"))
            previous = line
    finally:
        if not text.closed:
            text.detach()  # or it would close an archive's stream when it is collected


def _encoding_problem(line: str, encoding: str) -> str:
    if "\0" not in line and (byte := _UNDECODED_BYTE.search(line)):
        return (
            f"byte 0x{ord(byte[0]) & 0xFF:02x} is not {encoding.upper()}; name the file's encoding with --encoding "
            "(such as cp1252), or save it as UTF-8"
        )
    return "a NUL byte, so this is a binary file, or UTF-16 without a byte-order mark (for that, --encoding utf-16)"
