"""Symbolic execution: lowered code to a frozen `Procedure`."""
