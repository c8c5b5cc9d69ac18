"""The programs that run in the timed child.

They import only the standard library, their own framework and each other (relatively). So any interpreter
that has the framework can run them, and the harness's imports count toward nobody's time or memory.
"""
