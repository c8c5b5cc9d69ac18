"""Turn any text, log or graph into the one form that every framework reads alike."""
