"""A table of every proof and its status, kept in a CSV file across runs."""
