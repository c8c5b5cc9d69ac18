"""Methods other than word2vec, which answer the same questions from the same data."""
