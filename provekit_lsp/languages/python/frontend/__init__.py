"""Trusted: reads Python, and says what its operators and libraries mean."""
