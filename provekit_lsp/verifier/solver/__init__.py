"""Terms to SMT-LIB to verdicts, invariants and witnesses."""
