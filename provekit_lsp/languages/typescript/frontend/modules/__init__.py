"""What a file declares, exports and uses, and what its names stand for."""
