"""From any text to the one form that every framework reads alike."""
