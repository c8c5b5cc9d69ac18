"""Compare word2vec implementations on training time, peak memory and vector quality."""

__version__ = "0.1.0"
