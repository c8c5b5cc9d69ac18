"""Translates between pytest and the library. `w2vbench.testing` and the suite's `conftest.py` load it."""
