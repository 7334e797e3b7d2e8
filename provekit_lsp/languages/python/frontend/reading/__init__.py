"""From a file's text to its functions, its names and what it does with them."""
