"""From records to tables, notes and the choice, and from those to the terminal and to files."""
