"""The code that a trainer runs: its git repository, and the hashes of its files."""
