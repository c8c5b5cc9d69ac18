"""The pytest side: flags, hooks and the state of a run. The `conftest.py` of the suite loads it."""
