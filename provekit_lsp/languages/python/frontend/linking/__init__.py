"""What names stand for across the files of a project."""
