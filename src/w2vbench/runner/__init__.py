"""Joins corpus, framework, measurement and scoring into a record."""
