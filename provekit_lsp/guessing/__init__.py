"""Guessers. They only propose: a proof that rests on a guess is `requires`."""
