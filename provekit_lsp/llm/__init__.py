"""The roles of the optional language model. It suggests; it never sets a verdict."""
