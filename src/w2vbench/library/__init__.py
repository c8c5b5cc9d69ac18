"""What `import w2vbench` offers, and the one place that orchestrates trainings. Start at bench.py."""
