"""`w2vbench doctor`: which frameworks can run here."""

from argparse import Namespace

from w2vbench.frameworks.contract import Options, UnavailableError
from w2vbench.frameworks.registry import BUILT_IN


def main(arguments: Namespace) -> int:
    options = Options(originalc_binary=arguments.originalc_binary)
    width = max(len(adapter.name) for adapter in BUILT_IN)
    for adapter in BUILT_IN:
        try:
            state = f"ready    {adapter(options).version()}"
        except UnavailableError as error:
            state = f"missing  {error}"
        print(f"{adapter.name:{width}}  {state}")
    return 0
