"""The machine that we run on: what it is, and how much of it we may use."""
