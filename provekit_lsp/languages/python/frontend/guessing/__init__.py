"""Types for code that declares none. A proof that rests on one is only `requires`."""
