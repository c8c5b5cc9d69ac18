"""A race of two, as it looks on a terminal of 80 columns."""

import os
import pty
import re
from contextlib import suppress

import pytest

from tests.user import finish

pytestmark = pytest.mark.slow


def test_a_race_of_two_fits_one_screen(user, require, monkeypatch):
    require("originalc")
    for name, value in {"COLUMNS": "80", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    reader, writer = pty.openpty()
    flags = "--corpus planted:100k --settings sg-hs --size 16 --workers 1 --frameworks simd originalc"
    process, written = user.start("run", *flags.split(), stdout=writer), b""
    os.close(writer)
    with suppress(OSError):  # how Linux ends a terminal's stream
        while chunk := os.read(reader, 1 << 16):
            written += chunk
    assert finish(process).status == 0, written.decode()

    # The status line is erased before anything else is printed.
    text = re.sub(r"(?s)\x1b\[\?25l.*?\x1b\[\?25h(\r\x1b\[1A\x1b\[2K)?", "", written.decode())
    text = re.sub(r"\x1b\[[\d;]*m", "", text)
    # Other tests run beside this one, and may or may not set off the warnings of a busy machine.
    lines = re.sub(
        r"(?s)warning: the machine was busy.*?run again\s*\n|other programs slowed[^\n]*\n", "", text
    ).splitlines()
    assert sum(max(1, -(-len(line) // 80)) for line in lines) <= 30, "\n".join(lines)
    assert [line for line in lines if len(line) > 80] == [line for line in lines if "w2vbench export" in line]
    assert (
        sum(line.startswith(("simd ", "originalc ")) for line in lines if re.search(r" \d+\.\d\d ", line))
        == 2
    )
    assert "originalc ignores --seed" in lines
    assert sum(line.startswith("Use ") for line in lines) == 1
