"""Estimates and verdicts, from records alone. docs/verdicts.md and docs/regressions.md explain the statistics."""
