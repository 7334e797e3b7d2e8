"""The model's stage. A model only proposes; the solver and runs decide what becomes of it."""
