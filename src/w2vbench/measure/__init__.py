"""Run a child process, and say what it cost."""
