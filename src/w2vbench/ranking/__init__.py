"""Who leads, by how much and how surely, from records alone. docs/verdicts.md explains the statistics."""
