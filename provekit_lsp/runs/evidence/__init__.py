"""Tests the solver's answers against the code itself, by running it."""
