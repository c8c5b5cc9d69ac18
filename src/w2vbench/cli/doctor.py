"""`w2vbench doctor`: which frameworks can run here."""

from argparse import Namespace

from w2vbench.frameworks.registry import BUILT_IN, why_unavailable
from w2vbench.options import FrameworkOptions


def main(arguments: Namespace) -> int:
    options = FrameworkOptions.read(arguments).for_frameworks()
    width = max(len(adapter.name) for adapter in BUILT_IN)
    for framework in (adapter(options) for adapter in BUILT_IN):
        problem = why_unavailable(framework)
        state = f"missing  {problem}" if problem else f"ready    {framework.version()}"
        print(f"{framework.name:{width}}  {state}")
    return 0
