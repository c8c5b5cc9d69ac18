"""The alternatives' child processes. They import nothing of w2vbench, so that an export can ship them."""
