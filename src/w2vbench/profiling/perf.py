"""Native programs, through Linux's perf."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

from w2vbench.frameworks.contract import Command
from w2vbench.messages import InputError
from w2vbench.profiling.profiler import Profiler, Recording
from w2vbench.profiling.samples import Frame, Sample

_PERIOD_NS = 10_000_000
_RECORD = [
    *("perf", "record", "--output", "perf.data", "--no-buildid"),
    # A timer on user code, which needs no hardware counter and the least permission.
    *("--event", "cpu-clock:u", "--count", str(_PERIOD_NS)),
    # Optimised code has no frame pointers. The top of the stack holds the nearest callers.
    *("--call-graph", "dwarf,4096"),
    "--",
]
_FRAME = re.compile(r"^\s*[0-9a-f]+ (.+?) \(([/\[].*)\)$", re.MULTILINE)
_REMEDY = (
    "It needs perf events. On a host, allow them with `sudo sysctl kernel.perf_event_paranoid=2`. "
    "Start a container with `--cap-add PERFMON`."
)


class Perf(Profiler):
    name = "perf"
    blind_spot = "perf does not sample the time in the kernel"

    def require_usable(self) -> None:
        if not shutil.which("perf"):
            raise InputError(
                "a native program is profiled with Linux's perf, which is not on the PATH; install it with "
                "`apt-get install linux-perf` (linux-tools-generic on Ubuntu), or choose another --profiler"
            )
        self._try_out([*_RECORD, "true"], _REMEDY)

    def around(self, command: Command) -> Command:
        return replace(command, argv=[*_RECORD, *command.argv])

    def read(self, folder: Path, cpu_s: float) -> Recording:
        script = ["perf", "script", "--input", "perf.data", "--fields", "ip,sym,dso", "--no-inline"]
        stacks = (
            [Frame.readable(symbol, path) for symbol, path in reversed(_FRAME.findall(block))]
            for block in self._printed_by(script, folder).split("\n\n")
        )
        return Recording([Sample(stack, _PERIOD_NS / 1e9) for stack in stacks if stack], cpu_s)
