from functools import partial

from tests.made_up import record, run
from w2vbench.report.console import as_text
from w2vbench.report.terminal import print_run
from w2vbench.store.record import Skip


def lines_about(reasons):
    skips = [
        Skip(name=f"{name}-{setting}", framework=name, setting=setting, reason=f"{name} {reason}")
        for name, reason in reasons.items()
        for setting in ("sg-ns", "cbow-ns")
    ]
    text = as_text(partial(print_run, run=run(record(), skips=skips)))
    return [line for line in text.splitlines() if any(name in line for name in reasons)]


def test_absent_frameworks_take_one_line():
    absent = {name: f"cannot run: no {name}" for name in ("fasttext", "paddle", "paddle-gpu", "pytorch-gpu")}
    assert lines_about(absent | {"spark": "has only sg-hs"}) == [
        "skipped (sg-ns, cbow-ns): spark has only sg-hs",
        "not run: fasttext, paddle and 2 GPU builds; `w2vbench doctor` says why",
    ]


def test_the_line_gives_the_reason_if_there_is_only_one():
    (line,) = lines_about(dict.fromkeys(["spark", "dl4j"], "cannot run: there is no Java"))
    assert line.endswith("spark and dl4j cannot run: there is no Java")
