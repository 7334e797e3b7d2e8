"""Checking one file, inside a worker."""
