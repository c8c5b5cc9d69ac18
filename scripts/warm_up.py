"""Build and warm up the named framework ahead of its first run, which then finds that work in the caches."""

import sys
from tempfile import TemporaryDirectory

from w2vbench import Bench

with TemporaryDirectory() as scratch:
    bench = Bench(frameworks=sys.argv[1:], output_dir=scratch)
    bench.open_run.prepare(bench.plan.tasks()[:1])
