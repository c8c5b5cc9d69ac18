"""Verdicts on a change: from saved runs, or from paired runs made now."""
