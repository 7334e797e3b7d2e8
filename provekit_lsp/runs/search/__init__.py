"""Makes inputs, steers them towards new code, and shrinks those that fail."""
