"""`w2vbench doctor`: which frameworks can run here."""

from argparse import Namespace

from w2vbench.frameworks.contract import AdapterOptions
from w2vbench.frameworks.registry import BUILT_IN, why_unavailable
from w2vbench.machine.gpus import gpu_names


def main(arguments: Namespace) -> int:
    options = AdapterOptions(has_gpu=bool(gpu_names()), originalc_binary=arguments.originalc_binary)
    width = max(len(adapter.name) for adapter in BUILT_IN)
    for framework in (adapter(options) for adapter in BUILT_IN):
        problem = why_unavailable(framework)
        state = f"missing  {problem}" if problem else f"ready    {framework.version()}"
        print(f"{framework.name:{width}}  {state}")
    return 0
