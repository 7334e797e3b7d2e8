"""The user's files: finding them, reading them, and telling which ones to leave alone."""
