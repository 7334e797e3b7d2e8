"""The catalogue of rules, and principles."""
