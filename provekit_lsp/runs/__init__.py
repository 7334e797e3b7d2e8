"""Confined runs of the user's code, and the inputs to run it on."""
