"""Applies principles to code, validates them, and keeps count of how they fare."""
