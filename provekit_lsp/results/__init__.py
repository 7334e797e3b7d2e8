"""What the editor and the command line are given, and the words for it."""
