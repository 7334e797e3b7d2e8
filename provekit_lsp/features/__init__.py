"""What is built on the engine, a module or a folder each."""
