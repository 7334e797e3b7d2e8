"""What is installed and where: a project's sources, and one import resolver a language."""
