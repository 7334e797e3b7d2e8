"""What a project may set, and what only the user may."""
