"""A child's output: written to its log, and passed on line by line as it comes."""

import os
import pty
import re
import threading
import time
import tty
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from w2vbench.files.writing import OWNER_ONLY, writing_to
from w2vbench.masking import MaskingWriter
from w2vbench.messages import CONTROL_CODES

# Takes a line and the `time.monotonic()` of its arrival.
LineListener = Callable[[str, float], None]

_LONGEST_LINE = 4_096
_START_KEPT_BYTES = 1 << 20
_END_KEPT_BYTES = 1 << 20
_DRAIN_S = 5
_FEW_REDRAWS_BYTES = 1_024
_REDRAW_PAUSE_S = 0.1


@contextmanager
def relayed_output(log: Path, on_line: LineListener, secrets: Iterable[str] = ()) -> Iterator[int]:
    """Yield the descriptor to write to. It is a terminal, because C's stdio holds lines back from a pipe."""
    with writing_to(log):
        log.touch(OWNER_ONLY)
        if log.is_file():  # one from an earlier try keeps its mode
            log.chmod(OWNER_ONLY)
        file = log.open("w+b", buffering=0)
    with file:
        reader, writer = pty.openpty()
        tty.setraw(writer)
        masking = MaskingWriter(_CappedLog(file).write, secrets)
        relay = threading.Thread(target=_relay, args=(reader, masking, on_line), daemon=True)
        relay.start()
        try:
            yield writer
        finally:
            os.close(writer)
            relay.join(_DRAIN_S)
            os.close(reader)


class _CappedLog:
    """A log that keeps its start and its end. The end is always on disk, for `tail -f` and for a killed run."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._received = 0

    def write(self, chunk: bytes) -> None:
        file = self._file
        self._received += len(chunk)
        file.write(chunk)
        if file.tell() > _START_KEPT_BYTES + 2 * _END_KEPT_BYTES:
            file.seek(-_END_KEPT_BYTES, os.SEEK_END)
            end = file.read()
            left_out = self._received - _START_KEPT_BYTES - _END_KEPT_BYTES
            file.seek(_START_KEPT_BYTES)
            file.write(f"\n[w2vbench left out {left_out:,} bytes here]\n".encode() + end)
            file.truncate()


def _relay(reader: int, log: MaskingWriter, on_line: LineListener) -> None:
    unfinished = b""
    with suppress(OSError):  # how Linux ends a terminal's stream
        while chunk := os.read(reader, 1 << 16):
            now = time.monotonic()
            with suppress(OSError):  # with a full disk, keep reading: the child must not block
                log.write(chunk)
            *lines, unfinished = re.split(rb"[\r\n]", unfinished[-_LONGEST_LINE:] + chunk)
            for line in filter(None, lines):
                on_line(line.decode(errors="replace"), now)
            # Waking for each redraw of a progress line would cost 1% of a core. A flood is read at once.
            if chunk.startswith(b"\r") and len(chunk) < _FEW_REDRAWS_BYTES:
                time.sleep(_REDRAW_PAUSE_S)
    with suppress(OSError, ValueError):  # the disk is full, or the wait for this thread has ended
        log.flush()


def last_lines(log: Path, count: int = 10) -> list[str]:
    """Return the end of a log, without the control codes that would garble a terminal."""
    if not log.exists():
        return []
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - count * _LONGEST_LINE))
        text = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", file.read().decode(errors="replace"))
    lines = [CONTROL_CODES.sub(" ", line)[:300] for line in text.splitlines() if line.strip()]
    return lines[-count:]
