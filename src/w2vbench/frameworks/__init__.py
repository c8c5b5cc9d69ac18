"""One adapter per framework: it turns settings into a command, and does nothing else."""
