"""The evaluation of expressions, statements and calls."""
