"""Results as an editor shows them, kept in place while the text changes."""
