"""One module for each command, with its stop rule, its result and its text. They share only train.py."""
