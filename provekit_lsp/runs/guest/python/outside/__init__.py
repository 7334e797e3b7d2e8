"""The world outside the project, as a run meets it: stand-ins, and models of frameworks."""
