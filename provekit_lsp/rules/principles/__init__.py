"""Principles: rules that are data files, with a query, a claim and a teaching example."""
