"""The few operations that library models are written with. docs/architecture.md lists them."""
