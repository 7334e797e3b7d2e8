"""The corpus of before/after pairs through other tools."""
