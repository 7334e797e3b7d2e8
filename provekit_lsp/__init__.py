"""ProveKit: proofs and real counterexamples for ordinary Python and TypeScript."""

__version__ = "0.1.0"
