"""The real arguments of a project's functions, recorded for later checks to start from."""
