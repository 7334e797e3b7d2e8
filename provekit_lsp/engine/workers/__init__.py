"""Warm processes that do the parsing and solving, and that a deadline can kill."""
