"""Compares the repairs that are offered with the fixes of before/after pairs."""
