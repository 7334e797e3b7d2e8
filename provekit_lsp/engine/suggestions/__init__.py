"""Claims that follow from plain words and names, with no model."""
