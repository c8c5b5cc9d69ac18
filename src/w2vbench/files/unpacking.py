"""Open a file through its compression and archives. These are told by content, since names lie."""

import bz2
import gzip
import io
import lzma
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any

from w2vbench.files.finding import is_junk, require_file
from w2vbench.messages import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": zstd.open,
}
_ZIP = rb"PK\x03\x04"
PARQUET = rb"PAR1\x15"
NUMPY = rb"\x93NUMPY"
_NOT_TEXT = {
    rb"%PDF-": "a PDF",
    rb"\xd0\xcf\x11\xe0": "an Office document",
    rb"SQLite format 3\0": "an SQLite database",
    rb"\x80[\x02-\x05]": "a Python pickle, which is never loaded since it could run any code",
    # The older layout has no mark. It starts with its settings, of which the loss and the model are small numbers.
    rb"(?s)\xba\x16\x4f\x2f|.{24}[\x01-\x04]\0{3}[\x01-\x03]\0{3}": "a fastText model, whose .vec file is text",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive",
}
_MOST_LAYERS = 4  # an archive can be made to hold itself
_LARGEST_RATIO, _SIZE_AT_ANY_RATIO = 500, 64 << 20  # text is packed to about a fifth
_DAMAGE_ERRORS = (
    EOFError,
    OSError,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    zstd.ZstdError,
)


@dataclass(frozen=True)
class Unpacked:
    """A file, or one member of an archive."""

    name: str  # for messages
    stream: io.BufferedReader
    disk_position: Callable[[], int]
    disk_size: int
    layers: int = 0  # of compression and archives around it

    def share_read(self) -> float:
        return self.disk_position() / (self.disk_size or 1)

    def starts_with(self, pattern: bytes) -> bool:
        return bool(re.match(pattern, self.stream.peek(512)))


def unpack(path: Path) -> Iterator[Unpacked]:
    """Yield the file, or each member of an archive. Each is open until the next is asked for."""
    require_file(path)
    with path.open("rb") as file:
        yield from _unwrap(Unpacked(str(path), file, file.tell, path.stat().st_size))


@contextmanager
def unpack_one(path: Path) -> Iterator[Unpacked]:
    """Open a plain or compressed file, or an archive that must have just one member."""
    members = unpack(path)
    if (first := next(members, None)) is None:
        raise InputError(f"{path} is an empty archive")
    try:
        yield first
    finally:  # a second member is the likelier cause of any error in the first
        if next(members, None):
            raise InputError(
                f"{path} is an archive of several files; unpack it, and name the one that you mean"
            )


def _unwrap(packed: Unpacked) -> Iterator[Unpacked]:
    if packed.layers > _MOST_LAYERS:
        raise InputError(f"{packed.name} is packed over {_MOST_LAYERS} times; unpack it yourself")
    for mark, kind in _NOT_TEXT.items():
        if packed.starts_with(mark):
            raise InputError(f"{packed.name} is a binary file: {kind}; export its content as text")
    decompress = next((opener for mark, opener in _DECOMPRESSORS.items() if packed.starts_with(mark)), None)
    if decompress:
        members: Iterator[tuple[str, Any]] = iter([("", decompress(packed.stream))])
    elif packed.starts_with(_ZIP):
        members = _zip_members(packed)
    elif _is_tar(packed):
        members = _tar_members(packed)
    else:
        yield packed
        return
    with _reporting_damage(packed.name):
        for member, stream in members:
            name = f"{packed.name}/{member}" if member else packed.name
            checked: Any = io.BufferedReader(
                _CheckedStream(name, stream, packed.disk_position), buffer_size=1 << 16
            )
            yield from _unwrap(replace(packed, name=name, stream=checked, layers=packed.layers + 1))


def _zip_members(packed: Unpacked) -> Iterator[tuple[str, Any]]:
    if packed.layers:  # its index is at its end
        raise InputError(f"{packed.name} is a zip inside another packing; unpack the outer one yourself")
    with zipfile.ZipFile(packed.stream) as archive:
        names = archive.namelist()
        if {"[Content_Types].xml", "content.xml"}.intersection(names):
            raise InputError(f"{packed.name} is a binary file: an Office document; save it as text or CSV")
        for name in sorted(names, key=PurePath):
            if not name.endswith("/") and not is_junk(PurePath(name)):
                try:
                    yield name, archive.open(name)
                except RuntimeError as error:  # a password, or a method that Python lacks
                    raise InputError(
                        f"{packed.name} cannot be unpacked ({error}); unpack it yourself"
                    ) from error


def _is_tar(packed: Unpacked) -> bool:
    try:
        return tarfile.TarInfo.frombuf(packed.stream.peek(512)[:512], "utf-8", "replace") is not None
    except tarfile.HeaderError:
        return False


def _tar_members(packed: Unpacked) -> Iterator[tuple[str, Any]]:
    with tarfile.open(fileobj=packed.stream, mode="r|") as archive:
        for member in archive:
            if member.isfile() and not is_junk(PurePath(member.name)):
                yield member.name, archive.extractfile(member)


class _CheckedStream(io.RawIOBase):
    """A stream that reports damage as it is read, so that no reader need know the errors of every archive."""

    def __init__(self, name: str, stream: io.BufferedIOBase, disk_position: Callable[[], int]) -> None:
        self._name = name
        self._stream = stream
        self._disk_position = disk_position
        self._size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _reporting_damage(self._name):
            self._size += (count := self._stream.readinto(buffer))
        if self._size > max(_SIZE_AT_ANY_RATIO, _LARGEST_RATIO * self._disk_position()):
            raise InputError(
                f"{self._name} unpacks to over {_LARGEST_RATIO} times its size; unpack it yourself"
            )
        return count


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE_ERRORS as error:
        raise InputError(f"{name} is damaged or cut short ({error}); fetch or pack it again") from error
