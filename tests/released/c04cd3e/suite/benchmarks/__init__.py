"""The benchmark suite. Start at test_training.py."""
