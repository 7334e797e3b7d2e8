"""Measures what the real command catches, proves and wrongly reports. See docs/accuracy.md."""
