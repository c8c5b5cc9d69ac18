"""Open a user's file, whatever it is packed with and whichever system saved it."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from w2vbench.errors import InputError

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_ENCODING_BY_MARK = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


def require_file(path: Path) -> None:
    try:
        if not path.exists():
            raise InputError(f"{path} does not exist; check the path")
        if not path.is_file():
            raise InputError(f"{path} is {'a folder' if path.is_dir() else 'a stream'}; name a file")
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror})") from error


@contextmanager
def open_unpacked(path: Path) -> Iterator[io.BufferedReader]:
    """Yield the file's bytes. Compression is recognised by content, since names lie."""
    require_file(path)
    with ExitStack() as stack:
        try:
            stream: Any = stack.enter_context(_unpack(path, stack))
            yield io.BufferedReader(stream, buffer_size=1 << 16)
        except (EOFError, OSError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is damaged or cut short ({error}); fetch or pack it again") from error


def _unpack(path: Path, stack: ExitStack) -> IO[bytes] | io.BufferedIOBase:
    with path.open("rb") as file:
        magic = file.read(10)
    if magic.startswith(b"\x1f\x8b"):
        return gzip.open(path)
    if re.match(rb"BZh\d(1AY&SY|\x17rE8P\x90)", magic):
        return bz2.open(path)
    if magic.startswith(b"\xfd7zXZ\0"):
        return lzma.open(path)
    if magic.startswith(b"PK\x03\x04"):
        return _only_member(path, stack.enter_context(zipfile.ZipFile(path)))
    return path.open("rb")


def _only_member(path: Path, archive: zipfile.ZipFile) -> IO[bytes]:
    members = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX/" not in name]
    if len(members) != 1:
        raise InputError(f"{path} is an archive of {len(members)} files; unpack it and name one text file")
    try:
        return archive.open(members[0])
    except RuntimeError as error:  # a password, or a method that Python lacks
        raise InputError(f"{path} cannot be unpacked ({error}); unpack it yourself") from error


def read_lines(path: Path, longest: int = -1) -> Iterator[tuple[int, str]]:
    """Yield each line with its number and its ending. A line over `longest` characters comes in pieces."""
    with open_unpacked(path) as stream:
        start = stream.peek(4)
        encoding = next((name for mark, name in _ENCODING_BY_MARK.items() if start.startswith(mark)), "utf-8")
        # Escaping bad bytes lets us name their line: a strict decoder fails a whole buffer ahead of it.
        text = io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="")
        number = 1
        try:
            while line := text.readline(longest):
                _require_text(line, path, number)
                yield number, line.lstrip("\ufeff")  # joined files have a mark at each seam
                number += line.endswith(("\n", "\r"))
        except UnicodeError as error:
            raise InputError(f"{path} is not valid {encoding.upper()}; save it as UTF-8") from error


def _require_text(line: str, path: Path, number: int) -> None:
    if "\0" in line:
        raise InputError(
            f"{path}, line {number}: a NUL byte, so this is a binary file or UTF-16 without a byte-order "
            "mark; save it as UTF-8 text"
        )
    if not line.isascii() and (byte := _UNDECODED_BYTE.search(line)):
        raise InputError(
            f"{path}, line {number}: byte 0x{ord(byte[0]) & 0xFF:02x} is not UTF-8; convert the file, "
            "for example with `iconv -f cp1252 -t utf-8`"
        )
