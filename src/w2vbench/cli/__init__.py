"""The `w2vbench` command."""

from w2vbench.cli.parser import main

__all__ = ["main"]
