"""Hunts for an input on which a function breaks its contracts, or differs from a reference."""
