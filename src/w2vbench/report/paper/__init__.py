"""Tables that stand alone in a paper. They name no flag and give no advice; `latex.py` typesets them."""
