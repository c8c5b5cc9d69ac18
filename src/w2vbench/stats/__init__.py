"""Estimates and verdicts, from records alone. docs/method.md and docs/gate.md explain the statistics."""
