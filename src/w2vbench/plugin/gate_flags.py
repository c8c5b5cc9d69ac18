"""--benchmark-compare and the flags of the gate, carried out by us: pytest-benchmark's own check sees only time."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from w2vbench.commands.benchmark.gating import GATE_OPTIONS, GateFlags


def read_gate_flags(flags: Namespace) -> GateFlags | None:
    """Read them in a user's own tests, where ours have a prefix."""
    return GateFlags.of(_values(flags, ["w2vbench_"]))


def take_over_gate_flags(flags: Namespace) -> GateFlags | None:
    """Read them for our own suite. This must come before pytest-benchmark configures itself."""
    gate_flags = GateFlags.of(_values(flags, ["", "w2vbench_"]) | {"target": flags.target})
    flags.benchmark_compare = []
    flags.benchmark_compare_fail = None
    return gate_flags


def _values(flags: Namespace, prefixes: Sequence[str]) -> dict[str, Any]:
    # Where a test module loads the plugin, older releases of pytest do not set the flags' defaults.
    given = {name: [getattr(flags, prefix + name, None) for prefix in prefixes] for name in GATE_OPTIONS}
    limit = [word for words in given.pop("limit") for word in words or []]
    theirs = {name: getattr(flags, name) for name in ("benchmark_compare", "benchmark_compare_fail")}
    return {"limit": limit, **theirs, **{name: any(values) for name, values in given.items()}}


def hand_back(flags: GateFlags, theirs: Any, names: set[str]) -> None:
    """Let pytest-benchmark judge these ordinary benchmarks, against the latest run that has any of them."""
    theirs.compare_fail = flags.timing_checks
    for path, saved in theirs.storage.load(*filter(None, [flags.run_name])):
        if found := {one["fullname"]: one for one in saved["benchmarks"] if one["fullname"] in names}:
            theirs.compared_mapping = {path: found}
