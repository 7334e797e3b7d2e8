"""Loads, instruments and runs the Python code of a project."""
