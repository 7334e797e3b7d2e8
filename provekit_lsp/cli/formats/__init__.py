"""The ways to write out a check's results."""
