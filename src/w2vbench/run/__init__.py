"""Training: the one loop, one round, and the run that they belong to. It prints nothing, and tells a listener."""
