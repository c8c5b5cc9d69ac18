"""The one reader of tables. Corpora, logs, edge lists, evaluation sets and vectors all go through `reader.py`."""
